import { showsNoChange } from '../../../shared/format/no-change.ts';
import { BackupId, backupIdPrefix } from '../../../shared/protocol/ids.ts';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import type { Context } from '../context.ts';
import { type History, isOutage, NotFound, SHORTEST_ID } from '../undo/history.ts';
import type { BackupRecord, StoredBackup } from '../undo/stored.ts';
import { findCheckpoint } from './checkpoints.ts';
import { timeOf } from './time.ts';

/** A place in the history. The calls since are those whose ids sort at or after `id`. */
export interface Moment {
  id: string;
  /** For messages. */
  name: string;
  /** For a turn or a backup: its first call that changed something, or else its first. */
  first?: StoredBackup;
}

/** Reads a checkpoint's name, a time, or the id of a turn or a backup, or a unique start or end of such an id. */
export async function findMoment(context: Context, history: History, when: string | Date): Promise<Moment> {
  if (when instanceof Date) return atTime(when);
  const checkpoint = await findCheckpoint(context, when);
  if (checkpoint) return { id: checkpoint.id, name: `the checkpoint ${checkpoint.name}` };
  // The end of an id may read as a time, as `120d` does. A time is far likelier.
  const time = timeOf(when);
  if (time) return atTime(time);

  const found = await matching(history, when.trim().toLowerCase());
  const [id, other] = found.keys();
  if (other) throw new NotFound(`${when} could be ${id} or ${other}. Give more of the id.`);
  const record = found.get(id ?? '');
  if (id && record) return { id, name: id, first: await history.open(record) };
  throw new NotFound(
    `"${when}" is no turn, backup or checkpoint here, and no time such as "20m" or "2025-03-31 14:05". ` +
      '`unregret list` shows the turns, and `unregret checkpoint` the checkpoints.',
  );
}

function atTime(time: Date): Moment {
  if (Number.isNaN(time.getTime())) throw new InvalidInput('The time to go back to is an invalid date.');
  return { id: backupIdPrefix(time.getTime()), name: time.toISOString() };
}

/** The turns and backups whose ids match, each with its first record. */
async function matching(history: History, part: string): Promise<Map<string, BackupRecord>> {
  const found = new Map<string, BackupRecord>();
  const isWhole = BackupId.safeParse(part).success;
  try {
    for await (const record of part.length >= SHORTEST_ID ? history.records() : []) {
      if (isWhole && record.id < part) break;
      for (const id of [record.turn, record.id]) {
        if (!id?.startsWith(part) && !id?.endsWith(part)) continue;
        if (!found.has(id) || !showsNoChange(record)) found.set(id, record);
      }
    }
  } catch (error) {
    if (found.size === 0 || !isOutage(error)) throw error;
  }
  return found;
}
