import { bulleted } from '../../../shared/lists.ts';
import type { Gap, GapCode } from '../../../shared/protocol/planning/gap.ts';
import { PAUSED } from '../planning/pause.ts';
import type { Session } from '../session.ts';

/** Gap codes for state that should have been saved. The other codes are deliberate, or are not about state. */
const SHORTFALLS: GapCode[] = [
  'too-large',
  'deadline',
  'disk-full',
  'unreadable',
  'unreachable',
  'unsupported',
  'unapproved',
];

/** Names, once a session, a pause, and the unsaved state whose loss would not show after a call. */
export function blindSpots(gaps: Gap[], session: Session): string | undefined {
  const paused = gaps.find(({ code, message }) => code === 'skipped' && message.startsWith(PAUSED))?.message;
  if (paused && session.untold([paused]).length > 0)
    return `unregret: ${paused}, so what calls change cannot be undone. \`unregret resume\` ends the pause.`;
  const blind = gaps.filter(({ code, stamped }) => SHORTFALLS.includes(code) && !stamped);
  // Deduplicate deadline gaps by code, since each capture times out at a different place.
  const messages = new Map(blind.map(({ code, message }) => [code === 'deadline' ? code : message, message]));
  const lines = session.untold([...messages.keys()]).map((subject) => messages.get(subject) as string);
  if (lines.length === 0) return undefined;
  return bulleted('unregret could not save the following, and cannot tell if a call changes it:', lines);
}
