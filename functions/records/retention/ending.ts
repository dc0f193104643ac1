import type { Service } from '../../service.ts';
import { keys, partitions } from '../keys.ts';
import type { BackupRecord, PurgeOrder } from '../rows.ts';

/** Marks a backup's row as ended, and erases `sealed`, which held every key to its content. */
export function ended(record: BackupRecord, how: 'expired' | 'purged'): BackupRecord {
  return { ...record, sealed: '', after: undefined, ended: how };
}

/** Carries out a purge order. Idempotent, so anyone may call it. Skips a row that has changed since, as by a pin. */
export async function finishPurge({ table }: Service, org: string, order: PurgeOrder): Promise<void> {
  for (const { sort, value, revision } of await table.getMany(partitions.backups(org), Object.keys(order))) {
    if (revision === order[sort]) await table.replace(keys.backup(org, sort), ended(value, 'purged'), revision);
  }
}
