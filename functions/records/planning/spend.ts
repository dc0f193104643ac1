import { addSpend, type DailySpend, NO_SPEND, type Spend } from '../../../shared/protocol/planning/model.ts';
import { isoTime, type Service } from '../../service.ts';
import { update } from '../../storage/update.ts';
import { keys, partitions } from '../keys.ts';
import type { SpendRecord } from '../rows.ts';

/** A day's spend is sharded over several rows, so that concurrent calls seldom write to the same one. */
const SHARDS = [0, 1, 2, 3, 4, 5, 6, 7];
const DAYS_LISTED = 62;

export async function recordSpend(service: Service, org: string, spend: Spend): Promise<void> {
  const key = keys.spend(org, `${today(service)}#${Math.floor(Math.random() * SHARDS.length)}`);
  await update(service.table, key, (sum): SpendRecord => ({ version: 1, ...addSpend(sum ?? NO_SPEND, spend) }));
}

export async function spentToday(service: Service, org: string): Promise<Spend> {
  const sorts = SHARDS.map((shard) => `${today(service)}#${shard}`);
  const rows = await service.table.getMany(partitions.spend(org), sorts);
  return rows.map(({ value }): Spend => value).reduce(addSpend, NO_SPEND);
}

/** The latest days on which a model was asked, newest first. */
export async function listSpend({ table }: Service, org: string): Promise<DailySpend[]> {
  const days = new Map<string, Spend>();
  const range = { descending: true, limit: DAYS_LISTED * SHARDS.length };
  for (const { sort, value } of await table.query(partitions.spend(org), range)) {
    const day = sort.slice(0, 10);
    days.set(day, addSpend(days.get(day) ?? NO_SPEND, value));
  }
  return Array.from(days, ([day, spend]) => ({ day, ...spend })).slice(0, DAYS_LISTED);
}

function today({ now }: Service): string {
  return isoTime(now()).slice(0, 10);
}
