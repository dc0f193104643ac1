import { readPackList } from '../records/backups/pack-lists.ts';
import { blobKeys, keys, POINTER, partitions } from '../records/keys.ts';
import { Meter } from '../records/retention/meter.ts';
import type { BackupRecord, PackRecord, VaultProgress, VaultRecord } from '../records/rows.ts';
import { type Position, type Work, walk } from '../records/walk.ts';
import { Refusal } from '../refusal.ts';
import type { Service } from '../service.ts';
import type { Source } from '../storage/page.ts';

/** Batch size that fits easily in the sweep's row. A vault's backups are read once per batch. */
const CANDIDATES_A_BATCH = 5000;

export function startVault(id: string): VaultProgress {
  return { id, packs: {}, candidates: {}, bytes: 0, lastCheck: {} };
}

/**
 * Deletes the packs that no backup uses. A record is committed only within its leases, so a pack whose lease ended
 * before the cutoff gains no user while the backups are read, unless it is leased again; and then its mark fails.
 */
export class VaultSweep {
  constructor(
    private readonly service: Service,
    private readonly org: string,
    private readonly cutoff: number,
    private readonly progress: VaultProgress,
  ) {}

  async *run(vault: VaultRecord): Work {
    const { progress } = this;
    while (!progress.packs.done || progress.check) {
      if (!progress.check) yield* this.gather();
      progress.check ??= {};
      yield* this.spareUsed(progress.check);
      for (const id of Object.keys(progress.candidates)) {
        await this.deleteUnleased(id);
        delete progress.candidates[id];
        yield;
      }
      progress.check = undefined;
    }
    if (vault.purgedAt && Date.parse(vault.purgedAt) < this.cutoff) yield* this.deleteIfEmpty(vault);
  }

  private get backups(): Source<BackupRecord> {
    return { records: partitions.backups(this.org), index: partitions.vaultBackups(this.org, this.progress.id) };
  }

  private gather(): Work {
    const { candidates, id, packs } = this.progress;
    let count = Object.keys(candidates).length;
    const visit = (pack: PackRecord): void => {
      if (this.isLeased(pack)) this.keep(this.countedSize(pack));
      else {
        candidates[pack.id] = this.countedSize(pack);
        count++;
      }
    };
    const source = { records: partitions.packs(this.org, id) };
    return walk(this.service.table, source, packs, visit, () => count >= CANDIDATES_A_BATCH);
  }

  /** A backup keeps its packs until its row is marked, so that only one place decides what has expired. */
  private spareUsed(position: Position): Work {
    const { candidates } = this.progress;
    let count = Object.keys(candidates).length;
    const visit = async (backup: BackupRecord): Promise<void> => {
      for (const id of backup.ended ? [] : await this.packsOf(backup)) {
        const size = candidates[id];
        if (size === undefined) continue;
        this.keep(size);
        delete candidates[id];
        count--;
      }
    };
    return walk(this.service.table, this.backups, position, visit, () => count === 0);
  }

  /** A backup whose list is damaged may use any pack of its vault. */
  private async packsOf({ id, packs, afterPacks = [] }: BackupRecord): Promise<string[]> {
    try {
      return (
        await Promise.all([packs, afterPacks].map((list) => readPackList(this.service, this.org, id, list)))
      ).flat();
    } catch (error) {
      if (error instanceof Refusal) return Object.keys(this.progress.candidates);
      throw error;
    }
  }

  private async deleteUnleased(id: string): Promise<void> {
    const { table, blobs } = this.service;
    const key = keys.pack(this.org, this.progress.id, id);
    let row = await table.get(key);
    if (row && row.value.state !== 'marked' && !this.isLeased(row.value)) {
      await table.replace(key, { ...row.value, state: 'marked' }, row.revision);
      row = await table.get(key);
    }
    if (row?.value.state === 'marked') {
      await blobs.delete(blobKeys.pack(this.org, this.progress.id, id));
      await table.delete(key, row.revision);
    } else if (row) this.keep(this.countedSize(row.value));
  }

  /** Deleting the vault's row also deletes its wrapped key. */
  private async *deleteIfEmpty({ id, member }: VaultRecord): Work {
    const { progress, org } = this;
    const { table } = this.service;
    const visit = (): void => this.keep(0);
    yield* walk(table, this.backups, progress.lastCheck, visit, () => progress.inUse === true);
    if (progress.inUse) return;
    await table.create(keys.purged(org, id), POINTER);
    for (const key of [keys.vault(org, id), { partition: partitions.memberVaults(org, member), sort: id }]) {
      const row = await table.get<unknown>(key);
      if (row) await table.delete(key, row.revision);
    }
  }

  private isLeased({ heldUntil }: PackRecord): boolean {
    return Date.parse(heldUntil) >= this.cutoff;
  }

  /** Packs created from the cutoff's hour on count as 0, because the meters already include them. */
  private countedSize({ createdAt, size }: PackRecord): number {
    return Date.parse(createdAt) < Meter.hourOf(this.cutoff) ? size : 0;
  }

  private keep(bytes: number): void {
    this.progress.bytes += bytes;
    this.progress.inUse = true;
  }
}
