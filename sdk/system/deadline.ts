import { GapError } from './gap-error.ts';

const TURN_MILLISECONDS = 20;

/** Runs `work` with a signal that aborts at a time, with the gap `deadline` as its reason. */
export async function withDeadline<T>(at: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new GapError('deadline', 'there was not enough time'));
  const timer = Number.isFinite(at) ? setTimeout(abort, Math.max(0, at - Date.now())) : undefined;
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
  }
}

/** Waits on one promise after another, and gives up at the deadline even if a driver never answers. */
class AbortableWait {
  #reject: (reason: unknown) => void = () => {};
  readonly #abort = (): void => this.#reject(this.signal.reason);

  constructor(private readonly signal: AbortSignal) {
    signal.addEventListener('abort', this.#abort);
  }

  wait<T>(promise: Promise<T> | T): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#reject = reject;
      Promise.resolve(promise).then(resolve, reject);
      if (this.signal.aborted) this.#abort();
    });
  }

  end(): void {
    this.signal.removeEventListener('abort', this.#abort);
  }
}

export async function within<T>(signal: AbortSignal, promise: Promise<T>): Promise<T> {
  const waiting = new AbortableWait(signal);
  try {
    return await waiting.wait(promise);
  } finally {
    waiting.end();
  }
}

/**
 * Passes a stream on until the deadline. Drivers read the disk synchronously, which is several times faster, so it also
 * gives the event loop a turn now and then: for the timer, and for the other agents of a resident process.
 */
export async function* paced<T>(
  source: AsyncIterable<T> | Iterable<T>,
  signal: AbortSignal = new AbortController().signal,
): AsyncIterable<T> {
  const iterator = Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
  const waiting = new AbortableWait(signal);
  try {
    for (let turnEnds = performance.now() + TURN_MILLISECONDS; ; ) {
      const next = await waiting.wait(iterator.next());
      if (next.done) return;
      yield next.value;
      if (performance.now() < turnEnds) continue;
      await new Promise(setImmediate);
      turnEnds = performance.now() + TURN_MILLISECONDS;
    }
  } finally {
    waiting.end();
    const closing = Promise.resolve(iterator.return?.()).catch(() => {});
    if (!signal.aborted) await closing;
  }
}
