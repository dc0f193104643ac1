import { UndoneBy } from '../../../shared/format/undone.ts';
import type { History } from './history.ts';
import type { StoredBackup } from './stored.ts';

/** A call that left a job running may have several backups. Returns this one with those not yet undone, newest first. */
export async function withSameCall(history: History, backup: StoredBackup): Promise<StoredBackup[]> {
  const first = backup.header.continues ?? (backup.after?.ongoing ? backup.id : undefined);
  if (first === undefined) return [backup];
  const [undoneBy, found] = [new UndoneBy(), [backup]];
  for await (const other of history.available({ changed: true })) {
    if (other.id < first) break;
    const isOpen = undoneBy.see(other) === undefined;
    if (isOpen && other.id !== backup.id && (other.header.continues ?? other.id) === first) found.push(other);
  }
  return found.sort((a, b) => (a.id < b.id ? 1 : -1));
}
