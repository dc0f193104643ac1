import type { Gap } from '../../shared/protocol/planning/gap.ts';
import { isDiskFull, messageOf } from './errors.ts';

/** Thrown by a driver to name the gap. Any other error from `resolve` or `read` is the gap `unreachable`. */
export class GapError extends Error {
  override readonly name = 'GapError';

  constructor(
    readonly code: Gap['code'],
    message: string,
  ) {
    super(message);
  }
}

/** Converts an error to a gap. `what` names the affected state. */
export function gapOf(error: unknown, what: string, otherwise: Gap['code']): Gap {
  if (isDiskFull(error)) return { code: 'disk-full', message: `${what}: the disk is full`, blocking: true };
  const code = error instanceof GapError ? error.code : otherwise;
  return { code, message: `${what}: ${messageOf(error)}`, blocking: true };
}
