import { setTimeout as sleep } from 'node:timers/promises';
import { ServiceError } from '../../client/index.ts';
import type { Fetch } from '../../client/transport.ts';
import { messageOf } from '../errors.ts';
import { readDisposable, writeDisposable } from '../own-files.ts';

/** How long a request may go unanswered before a health check starts. */
const SUSPICION_MILLISECONDS = 500;
const PROBE_MILLISECONDS = 2000;
/** Retry delays for a refused connection, in case the service is only restarting. */
const PAUSES_MILLISECONDS = [0, 200, 500];
const DOWN_MILLISECONDS = 15_000;
/** If the service's first response recently took this long, the timeout allows twice that latency. */
const SLOW_MILLISECONDS = 1000;

/**
 * Detects an outage quickly, and once, for a command that can work from local data. Gives up only before the service's
 * first response, so it never aborts a slow listing or a transfer.
 */
export class OutageCheck {
  /** When false, requests keep their usual timeouts and retries. */
  enabled = false;
  #heard = false;
  #probe: Promise<ServiceError | undefined> | undefined;

  constructor(
    private readonly url: string,
    private readonly send: Fetch,
    /** Remembers how long the service last took to answer. */
    private readonly latencyFile: string,
  ) {}

  readonly fetch: Fetch = async (request) => {
    if (this.#heard) return this.send(request);
    if (!this.enabled) return this.#timed(request);
    await this.#throwIfDown(this.#probe);
    const answer = this.#timed(request);
    await Promise.race([answer.catch(() => {}), sleep(SUSPICION_MILLISECONDS)]);
    if (this.#heard) return answer;
    this.#probe ??= this.#probeHealth();
    const good = new Promise<void>((resolve) => answer.then(() => this.#heard && resolve()).catch(() => {}));
    await Promise.race([good, this.#throwIfDown(this.#probe)]);
    return answer;
  };

  async #throwIfDown(probe: Promise<ServiceError | undefined> | undefined): Promise<void> {
    const error = await probe;
    if (error && !this.#heard) throw error;
  }

  async #timed(request: Request): Promise<Response> {
    const started = performance.now();
    const response = await this.send(request);
    if (response.status >= 500 || this.#heard) return response;
    this.#heard = true;
    const took = performance.now() - started;
    const latency = took > SLOW_MILLISECONDS ? Math.ceil(took) : 0;
    if (latency !== this.#latency) writeDisposable(this.latencyFile, latency);
    return response;
  }

  get #latency(): number {
    return Math.trunc(Number(readDisposable(this.latencyFile))) || 0;
  }

  async #probeHealth(): Promise<ServiceError | undefined> {
    const signal = AbortSignal.timeout(Math.max(PROBE_MILLISECONDS, 2 * this.#latency));
    let reason = 'it is silent. If it is only slow, `unregret doctor` measures that, and commands then wait for it';
    for (const pause of PAUSES_MILLISECONDS) {
      try {
        await sleep(pause, undefined, { signal });
        const health = `${this.url.replace(/\/+$/, '')}/v1/health`;
        const { status } = await this.#timed(new Request(health, { signal, redirect: 'manual' }));
        reason = `it answers ${status}`;
      } catch (error) {
        if (!signal.aborted) reason = messageOf((error as Error).cause ?? error);
      }
      if (this.#heard) return undefined;
    }
    setTimeout(() => {
      this.#probe = undefined;
    }, DOWN_MILLISECONDS).unref();
    return new ServiceError(0, 'unreachable', `No answer from ${new URL(this.url).origin}: ${reason}.`);
  }
}
