import type { Stored } from '../../../shared/protocol/backups/usage.ts';
import { sha256 } from '../../crypto/digest.ts';
import { HOUR, isoTime } from '../../service.ts';
import type { Partition, Row, Table } from '../../storage/table.ts';
import { update } from '../../storage/update.ts';
import { partitions } from '../keys.ts';
import type { MeterRow } from '../rows.ts';

/** The meter is sharded over several rows, so that concurrent uploads seldom conflict. */
const SHARDS = 16;
const COUNTED = 'counted';

export async function enrolMember(table: Table, org: string, member: string): Promise<void> {
  await table.create({ partition: partitions.storingMembers(org), sort: await sha256(member) }, { version: 1, member });
}

export class Meter {
  private constructor(
    private readonly table: Table,
    private readonly partition: Partition<MeterRow>,
    private readonly rows: Row<MeterRow>[],
  ) {}

  static async read(table: Table, org: string, member?: string): Promise<Meter> {
    const partition = partitions.meter(org, member);
    return new Meter(table, partition, await table.query(partition, { limit: SHARDS + 1 }));
  }

  /** The hour up to which a sweep with this cutoff counts. */
  static hourOf(time: number): number {
    return time - (time % HOUR);
  }

  static async recount(
    table: Table,
    partition: Partition<MeterRow>,
    countedAt: number,
    counted: number,
  ): Promise<void> {
    await update(table, { partition, sort: COUNTED }, (row): MeterRow => {
      return row && (row.countedAt ?? 0) > countedAt ? row : { version: 1, countedAt, counted };
    });
  }

  get stored(): Stored {
    const { counted = 0, countedAt } = this.count;
    const added = this.rows.flatMap(({ value }) => Object.values(this.uncounted(value)));
    const storedBytes = added.reduce((sum, bytes) => sum + bytes, counted);
    return countedAt === undefined ? { storedBytes } : { storedBytes, countedAt: isoTime(countedAt) };
  }

  /**
   * Adds bytes, giving up after three write conflicts. An upload should not fail over a count that a sweep will fix.
   */
  async add(bytes: number, now: number): Promise<void> {
    const hour = Meter.hourOf(now);
    for (let attempt = 0; attempt < 3; attempt++) {
      const key = { partition: this.partition, sort: String(Math.floor(Math.random() * SHARDS)) };
      const row = attempt === 0 ? this.rows.find(({ sort }) => sort === key.sort) : await this.table.get(key);
      const added = this.uncounted(row?.value);
      const value: MeterRow = { version: 1, added: { ...added, [hour]: (added[hour] ?? 0) + bytes } };
      if (await (row ? this.table.replace(key, value, row.revision) : this.table.create(key, value))) return;
    }
  }

  private get count(): Partial<MeterRow> {
    return this.rows.find(({ sort }) => sort === COUNTED)?.value ?? {};
  }

  private uncounted(row: MeterRow | undefined): Record<string, number> {
    const { countedAt = 0 } = this.count;
    return Object.fromEntries(Object.entries(row?.added ?? {}).filter(([hour]) => Number(hour) >= countedAt));
  }
}
