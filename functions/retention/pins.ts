import type { Backup } from '../../shared/protocol/backups/backup.ts';
import { audit } from '../records/audit.ts';
import { readable, shown } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import { keys, POINTER, partitions } from '../records/keys.ts';
import { readTerms } from '../records/planning/policy.ts';
import { afterDelay } from '../records/retention/terms.ts';
import type { BackupRecord } from '../records/rows.ts';
import { isoTime, type Service } from '../service.ts';
import { update } from '../storage/update.ts';

/** A pin is stored in the backup's own row, so if it races with a write that ends the backup, only one succeeds. */
export async function setPinned(service: Service, caller: Caller, id: string, pinned: boolean): Promise<Backup> {
  const { table, now } = service;
  const terms = await readTerms(service, caller.org);
  const record = await update(table, keys.backup(caller.org, id), async (found): Promise<BackupRecord> => {
    const current = readable(caller, id, found, terms, now());
    if (Boolean(current.pinned) === pinned) return current;
    await audit(service, caller, pinned ? 'pin.set' : 'pin.clear', { backup: id, member: current.member });
    if (!pinned) return { ...current, pinned: undefined, keptUntil: isoTime(afterDelay(terms, now())) };
    await table.create({ partition: partitions.markedBackups(caller.org, 'pinned'), sort: id }, POINTER);
    return { ...current, pinned };
  });
  return shown(record, terms, now());
}
