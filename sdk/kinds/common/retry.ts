import { setTimeout as sleep } from 'node:timers/promises';

const FIRST_PAUSE_MILLISECONDS = 100;
const LONGEST_PAUSE_MILLISECONDS = 2000;

/** How long a driver waits for a server. */
export interface Timeout {
  seconds: number;
  signal: AbortSignal;
}

/** Polls with exponential backoff. Returns whether it was done before the timeout. */
export async function until(isDone: () => Promise<boolean>, { seconds, signal }: Timeout): Promise<boolean> {
  const end = performance.now() + seconds * 1000;
  for (let pause = FIRST_PAUSE_MILLISECONDS; !(await isDone()); pause *= 2) {
    if (performance.now() >= end) return false;
    pause = Math.min(pause, LONGEST_PAUSE_MILLISECONDS);
    await sleep(pause, undefined, { signal });
  }
  return true;
}

/** Retries a request while `passes` finds its error transient. Throws the last error on timeout. */
export async function retried<Result>(
  request: () => Promise<Result>,
  passes: (error: unknown) => boolean,
  timeout: Timeout,
): Promise<Result> {
  let last!: Promise<Result>;
  await until(() => {
    last = request();
    return last.then(
      () => true,
      (error) => !passes(error),
    );
  }, timeout);
  return last;
}
