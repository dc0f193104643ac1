import { closedBy, refusal } from '../doors/hops.ts';
import type { Policy } from '../protocol/backups/policy.ts';
import type { Gap } from '../protocol/planning/gap.ts';
import type { Step } from '../protocol/planning/step.ts';

/** The gap that takes a step's place when policy closes its door, or no capture may use it. */
export function closedDoor({ door = [], reason, precaution }: Step, { doors }: Policy): Gap | undefined {
  const refused = refusal(door);
  if (refused) return { code: 'unreachable', message: `${reason}, but ${refused}`, blocking: !precaution };
  const closed = door.find((hop) => closedBy(hop, doors));
  if (!closed) return undefined;
  const message = `${reason}, but policy (doors.${closedBy(closed, doors)}) forbids saving through ${closed.via}`;
  return { code: 'excluded', message, blocking: !precaution };
}
