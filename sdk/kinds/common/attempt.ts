import { messageOf } from '../../system/errors.ts';
import type { Outcome } from '../driver.ts';

/** How a write ended. */
export type Ending = Omit<Outcome, 'key'>;

/** Runs one write. The status is `applied` unless the write throws or returns another. */
export async function attempt(key: string, write: () => Promise<Ending | undefined>): Promise<Outcome> {
  try {
    return { key, status: 'applied', ...(await write()) };
  } catch (error) {
    return { key, status: 'failed', detail: messageOf(error) };
  }
}
