import * as z from 'zod';
import { Member, Time } from '../ids.ts';
import { pageOf } from '../paging.ts';
import { Count } from './backup.ts';

export const Tally = z.object({
  backups: Count,
  bytes: Count.meta({ description: 'Of the state that they hold, before sharing and compression.' }),
  tiers: z.record(z.string(), Count).meta({ description: 'How many used each tier. One may use several.' }),
  coverage: z.record(z.string(), Count),
});
export type Tally = z.infer<typeof Tally>;

/** Live backups that one member committed on one day, in UTC. Rows of different pages add up. */
export const UsageRow = Tally.extend({ day: z.iso.date(), member: Member });
export type UsageRow = z.infer<typeof UsageRow>;

const Stored = z.object({
  storedBytes: Count.meta({ description: 'Of packs in the bucket. This is what a quota limits.' }),
  countedAt: Time.optional().meta({ description: 'A sweep counted the packs that are older than this.' }),
});
export type Stored = z.infer<typeof Stored>;

export const Usage = pageOf(UsageRow).and(Stored).meta({ id: 'Usage' });
export type Usage = z.infer<typeof Usage>;

export const MemberUsage = Stored.extend({ member: Member }).meta({ id: 'MemberUsage' });
export type MemberUsage = z.infer<typeof MemberUsage>;

export const StorageDay = Stored.pick({ storedBytes: true }).extend({ day: z.iso.date() }).meta({ id: 'StorageDay' });
export type StorageDay = z.infer<typeof StorageDay>;

export function emptyTally(): Tally {
  return { backups: 0, bytes: 0, tiers: {}, coverage: {} };
}

export function addTally(sum: Tally, more: Tally): void {
  sum.backups += more.backups;
  sum.bytes += more.bytes;
  for (const counts of ['tiers', 'coverage'] as const) {
    for (const [name, count] of Object.entries(more[counts])) sum[counts][name] = (sum[counts][name] ?? 0) + count;
  }
}
