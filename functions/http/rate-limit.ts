import { Refusal } from '../refusal.ts';
import { MINUTE } from '../service.ts';

const MOST_KEYS = 100_000;

/** A token bucket per key: a minute's requests at once, then an even rate. It counts only this instance's traffic. */
export class RateLimit {
  /** When each bucket will be full again. A key with no entry has a full bucket. */
  readonly #fullAt = new Map<string, number>();

  constructor(
    private readonly perMinute: number,
    /** Names what a key is, in the refusal. */
    private readonly each: string,
  ) {}

  /** Throws if the request is over the limit. Refused requests are not counted, so a caller that waits gets through. */
  spend(key: string, now: number): void {
    const cost = MINUTE / this.perMinute;
    // Cap the debt at one minute, in case the clock was set back.
    const owed = Math.min(Math.max((this.#fullAt.get(key) ?? now) - now, 0), MINUTE);
    const early = Math.round(owed + cost - MINUTE);
    this.#fullAt.delete(key);
    this.#fullAt.set(key, now + owed + (early > 0 ? 0 : cost));
    if (this.#fullAt.size > MOST_KEYS) this.#fullAt.delete(this.#fullAt.keys().next().value as string);
    if (early <= 0) return;
    const seconds = Math.ceil(early / 1000);
    throw new Refusal(
      'rate-limited',
      `Each ${this.each} may make ${this.perMinute} requests a minute. Nothing was done. Try again in ${seconds} s.`,
      { 'retry-after': String(seconds) },
    );
  }
}
