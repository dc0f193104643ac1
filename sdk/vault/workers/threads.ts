import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { VaultCipher } from '../../../shared/format/cipher.ts';
import { type Job, type Parcel, runJob } from './jobs.ts';

/** The build puts thread.ts here. A program that bundles unregret lacks it, and does the jobs on its own thread. */
const SCRIPT = new URL('./unregret-thread.js', import.meta.url);
/** Number of worker threads. Each costs about 30 MB. */
const THREADS = Math.min(availableParallelism(), 2);
/**
 * A job of more chunks than this is mostly Node's own overhead. On two cores a second thread does not shorten it, and
 * holds about 60 MB of garbage.
 */
const FEW_CHUNKS = 32;
/** Two jobs a thread, so that each always has its next job queued. */
export const JOBS_AT_ONCE = 2 * THREADS;

/** Threads that seal and open chunks, so that a large upload or undo uses two cores and keeps no hook waiting. */
export class Threads {
  readonly #threads: Thread[] = [];

  constructor(private readonly cipher: VaultCipher) {}

  /** Starts a worker. Until then jobs run on the caller's thread, since small jobs finish before a worker starts. */
  start(): void {
    if (this.#threads.length === 0 && existsSync(SCRIPT)) this.#threads.push(new Thread(this.cipher.vaultKey));
  }

  /** Consumes a parcel. If a worker fails to seal, retries on this thread, which also surfaces the full error. */
  async run(job: Job): Promise<Parcel> {
    return (await this.#threadFor(job)?.run(job)) ?? runJob(this.cipher, job);
  }

  stop(): void {
    for (const thread of this.#threads.splice(0)) thread.stop();
  }

  #threadFor(job: Job): Thread | undefined {
    const [first, second] = this.#threads;
    const few = ('parts' in job ? job.parts : job.spans).length <= FEW_CHUNKS;
    if (!first?.backlog || !few || THREADS === 1) return first;
    const other = second ?? new Thread(this.cipher.vaultKey);
    this.#threads[1] = other;
    return other.backlog < first.backlog ? other : first;
  }
}

class Thread {
  #worker: Worker | undefined;
  readonly #waiting: ((parcel?: Parcel) => void)[] = [];

  constructor(key: Uint8Array) {
    const resourceLimits = { maxYoungGenerationSizeMb: 4 };
    try {
      this.#worker = new Worker(SCRIPT, { workerData: Uint8Array.from(key), env: {}, execArgv: [], resourceLimits });
    } catch {
      return; // This process may start no thread, which is like one that has ended.
    }
    this.#worker.on('message', (parcel: Parcel) => this.#waiting.shift()?.(parcel)).on('error', () => {});
    this.#worker.on('exit', () => {
      this.#worker = undefined;
      for (const resolve of this.#waiting.splice(0)) resolve();
    });
  }

  get backlog(): number {
    return this.#waiting.length;
  }

  async run(job: Job): Promise<Parcel | undefined> {
    if (this.#worker === undefined) return undefined;
    this.#worker.postMessage(job, 'parts' in job ? [job.bytes.buffer as ArrayBuffer] : []);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  stop(): void {
    void this.#worker?.terminate();
  }
}
