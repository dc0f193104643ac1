import { hashOf } from '../../system/primitives.ts';
import type { UndoReport } from './report.ts';

/**
 * A digest of a preview's calls, and of its items that have this status. An answer that comes in a later request holds
 * only if the digest is the same then. Busy files that the undo leaves alone do not count.
 */
export function digestOf({ backups, items }: UndoReport, wanted: 'ready' | 'unsure'): string {
  const written = items.flatMap(({ status, kind, key, action, found }) =>
    status === wanted ? [[kind, key, action, found]] : [],
  );
  return hashOf(JSON.stringify([backups.map(({ id }) => id), written])).slice(0, 32);
}
