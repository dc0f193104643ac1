import { messageOf } from '../../system/errors.ts';
import type { Outcome } from '../driver.ts';

/** How a write ended. */
export type Ending = Omit<Outcome, 'key'>;

/** Thrown by a write that is held back, with the status that says why. */
export class Unwritten extends Error {
  constructor(
    readonly status: 'conflict' | 'kept' | 'manual',
    message: string,
  ) {
    super(message);
  }
}

export function failed(error: unknown): Ending {
  return { status: error instanceof Unwritten ? error.status : 'failed', detail: messageOf(error) };
}

/** Runs one write. The status is `applied` unless the write throws or returns another. */
export async function attempt(key: string, write: () => Promise<Ending | undefined>): Promise<Outcome> {
  try {
    return { key, status: 'applied', ...(await write()) };
  } catch (error) {
    return { key, ...failed(error) };
  }
}
