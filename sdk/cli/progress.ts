import { type Activity, activity } from '../vault/packs/activity.ts';

/** Delay before progress is shown, so that quick work shows none. */
const QUIET_MILLISECONDS = 1000;
const REDRAW_MILLISECONDS = 100;
/** Work that has transferred nothing for this long counts as finished. */
const IDLE_MILLISECONDS = 2000;
const ERASE_REST_OF_LINE = '\x1b[K';

/** A terminal line that counts the bytes, calls or items of long work. The cursor stays at its start, so other output overwrites it. */
export class Progress {
  readonly #totals = new Map<Activity['verb'], number>();
  readonly #listener = (message: unknown): void => this.#count(message as Activity);
  #drawAt = 0;
  #drawn = false;
  #idle: NodeJS.Timeout | undefined;

  constructor(
    private readonly write: (text: string) => void,
    private readonly format: (bytes: number) => string,
  ) {
    activity.subscribe(this.#listener);
  }

  /** The next work counts from zero. */
  clear(): void {
    clearTimeout(this.#idle);
    this.#totals.clear();
    if (this.#drawn) this.write(ERASE_REST_OF_LINE);
    this.#drawn = false;
  }

  end(): void {
    activity.unsubscribe(this.#listener);
    this.clear();
  }

  #count({ verb, amount }: Activity): void {
    const now = Date.now();
    if (this.#totals.size === 0) this.#drawAt = now + QUIET_MILLISECONDS;
    const total = (this.#totals.get(verb) ?? 0) + amount;
    this.#totals.set(verb, total);
    if (now < this.#drawAt) return;
    this.#drawAt = now + REDRAW_MILLISECONDS;
    this.#drawn = true;
    this.write(
      `${verb}: ${verb.includes(' ') ? total.toLocaleString('en') : this.format(total)}${ERASE_REST_OF_LINE}\r`,
    );
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.clear(), IDLE_MILLISECONDS).unref();
  }
}
