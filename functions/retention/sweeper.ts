import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, type Service } from '../service.ts';
import { logSweepFailure, sweepSlice } from './sweep.ts';

/** SQLite blocks the event loop, so slices are short, with a pause to serve waiting requests. */
const REQUESTS_A_SLICE = 100;
const PAUSE_MILLISECONDS = 10;
const FIRST_SWEEP_MILLISECONDS = 5000;

/** Runs sweeps in a Node process, one slice after another. */
export class Sweeper {
  #running: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(private readonly service: Service) {}

  /** Finishes the sweep that is under way or due, if there is one. A failure is logged, and the next call goes on. */
  sweep(): Promise<void> {
    this.#running ??= this.#slices()
      .catch((error) => logSweepFailure(this.service, error))
      .finally(() => {
        this.#running = undefined;
      });
    return this.#running;
  }

  start(wait = FIRST_SWEEP_MILLISECONDS): void {
    if (!this.#stopped) this.#timer = setTimeout(() => this.sweep().then(() => this.start(MINUTE)), wait).unref();
  }

  /** Waits only for the slice that is running. */
  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    await this.#running;
  }

  async #slices(): Promise<void> {
    while (!this.#stopped && (await sweepSlice(this.service, REQUESTS_A_SLICE))) await sleep(PAUSE_MILLISECONDS);
  }
}
