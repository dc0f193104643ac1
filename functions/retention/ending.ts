import { keys, partitions } from '../records/keys.ts';
import type { BackupRecord, PurgeOrder } from '../records/rows.ts';
import type { Service } from '../service.ts';

/** The row of a backup that is over. Every key to its content was in `sealed`. */
export function ended(record: BackupRecord, how: 'expired' | 'purged'): BackupRecord {
  return { ...record, sealed: '', after: undefined, ended: how };
}

/** Anyone may do this, any number of times. A row that has changed since, as by a pin, is left alone. */
export async function finishPurge({ table }: Service, org: string, order: PurgeOrder): Promise<void> {
  for (const { sort, value, revision } of await table.getMany(partitions.backups(org), Object.keys(order))) {
    if (revision === order[sort]) await table.replace(keys.backup(org, sort), ended(value, 'purged'), revision);
  }
}
