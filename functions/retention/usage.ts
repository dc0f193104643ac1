import {
  addTally,
  emptyTally,
  type MemberUsage,
  type Usage,
  type UsageRow,
} from '../../shared/protocol/backups/usage.ts';
import type { Page, PageQuery } from '../../shared/protocol/paging.ts';
import { partitions } from '../records/keys.ts';
import { readTerms } from '../records/planning/policy.ts';
import { Meter } from '../records/retention/meter.ts';
import { isLive } from '../records/retention/terms.ts';
import type { BackupRecord } from '../records/rows.ts';
import type { Service } from '../service.ts';
import { readPage } from '../storage/page.ts';

const BACKUPS_A_PAGE = 1000;
/** Each member's meter takes a read of its own. */
const MEMBERS_A_PAGE = 40;

export async function readUsage(service: Service, org: string, cursor?: string): Promise<Usage> {
  const { table } = service;
  const [terms, meter, now] = [await readTerms(service, org), await Meter.read(table, org), service.now()];
  const page = await readPage(table, {
    limit: BACKUPS_A_PAGE,
    cursor,
    records: partitions.backups(org),
    select: (backup) => (isLive(backup, terms, now) ? rowOf(backup) : undefined),
  });
  const rows = new Map<string, UsageRow>();
  for (const { day, member, ...tally } of page.items) {
    const row = rows.get(day + member) ?? { day, member, ...emptyTally() };
    rows.set(day + member, row);
    addTally(row, tally);
  }
  return { ...page, items: [...rows.values()], ...meter.stored };
}

export async function readMemberUsage({ table }: Service, org: string, query: PageQuery): Promise<Page<MemberUsage>> {
  const page = await readPage(table, {
    limit: Math.min(query.limit, MEMBERS_A_PAGE),
    cursor: query.cursor,
    records: partitions.storingMembers(org),
    select: ({ member }) => member,
  });
  const items = page.items.map(async (member) => ({ member, ...(await Meter.read(table, org, member)).stored }));
  return { ...page, items: await Promise.all(items) };
}

function rowOf({ committedAt, member, bytes, tiers, coverage }: BackupRecord): UsageRow {
  const used = Object.fromEntries(tiers.map((tier) => [tier, 1]));
  return { day: committedAt.slice(0, 10), member, backups: 1, bytes, tiers: used, coverage: { [coverage]: 1 } };
}
