import type { Loss } from '../../../shared/format/record.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Part } from './part.ts';
import type { UndoItem } from './report.ts';
import type { StoredBackup } from './stored.ts';

const NOTES = {
  removed: 'it is gone, and was not saved',
  modified: 'it was changed, and was not saved',
  unsaved: 'the call went ahead without it',
};

/** What an undo cannot bring back, because the call destroyed it or may have, and the backup does not hold it. */
export function lostItems({ id, after, record, isReported }: StoredBackup, parts: Part[], gaps: Gap[]): UndoItem[] {
  const item = (kind: string, label: string, note: string): UndoItem => {
    return { backup: id, kind, key: label, label, action: 'restore', status: 'lost', note };
  };
  const doubt = '; that may be later work';
  const named = after?.lost ?? [];
  const more = (record.after?.lost ?? 0) - named.length;
  const rest: Loss[] = more > 0 ? [{ kind: 'unsaved', label: `${more} more`, event: 'modified' }] : [];
  const cutShort = gaps.filter(({ code, stamped }) => isReported && code === 'deadline' && !stamped);
  const items = [
    ...cutShort.map(({ message }) => item('unsaved', message, 'whether the call changed it is not known')),
    ...parts.flatMap(({ losses }) => losses).map(({ kind, label, event }) => item(kind, label, NOTES[event] + doubt)),
    ...[...named, ...rest].map(({ kind, label, event }) => item(kind, label, NOTES[event] + (isReported ? '' : doubt))),
  ];
  // Deduplicate by label. The after record's entry wins.
  return [...new Map(items.map((one) => [one.label, one])).values()];
}
