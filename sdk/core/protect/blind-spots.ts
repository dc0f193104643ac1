import { bulleted } from '../../../shared/lists.ts';
import type { Gap, GapCode } from '../../../shared/protocol/gap.ts';
import type { Session } from '../session.ts';

/** Gaps by which state that should have been saved was not. The others are on purpose, or name no state. */
const SHORTFALLS: GapCode[] = [
  'too-large',
  'deadline',
  'disk-full',
  'unreadable',
  'unreachable',
  'unsupported',
  'unapproved',
];

/** Names, once a session, the unsaved state whose loss would not show after a call. */
export function blindSpots(gaps: Gap[], session: Session): string | undefined {
  const blind = gaps.filter(({ code, stamped }) => SHORTFALLS.includes(code) && !stamped);
  // A capture runs out of time at another place in each call.
  const messages = new Map(blind.map(({ code, message }) => [code === 'deadline' ? code : message, message]));
  const lines = session.untold([...messages.keys()]).map((subject) => messages.get(subject) as string);
  if (lines.length === 0) return undefined;
  return bulleted('unregret could not save the following, and cannot tell if a call changes it:', lines);
}
