import type { StorageDay } from '../../shared/protocol/backups/usage.ts';
import { keys, partitions } from '../records/keys.ts';
import { Meter } from '../records/retention/meter.ts';
import type { StorageDayRecord } from '../records/rows.ts';
import { isoTime, type Service } from '../service.ts';
import { update } from '../storage/update.ts';

const DAYS_LISTED = 366;

export async function recordStorage(service: Service, org: string): Promise<void> {
  const { day, storedBytes } = await today(service, org);
  await update(service.table, keys.storageDay(org, day), (row): StorageDayRecord => {
    return row?.storedBytes === storedBytes ? row : { version: 1, storedBytes };
  });
}

/** Stored bytes by day, newest first. Today's figure is the current one, and days with no sweep are omitted. */
export async function listStorage(service: Service, org: string): Promise<StorageDay[]> {
  const now = await today(service, org);
  const range = { after: now.day, descending: true, limit: DAYS_LISTED - 1 };
  const rows = await service.table.query(partitions.storageDays(org), range);
  return [now, ...rows.map(({ sort, value }) => ({ day: sort, storedBytes: value.storedBytes }))];
}

async function today({ table, now }: Service, org: string): Promise<StorageDay> {
  return { day: isoTime(now()).slice(0, 10), storedBytes: (await Meter.read(table, org)).stored.storedBytes };
}
