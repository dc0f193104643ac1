import { type Entry, isUnread } from '../../../shared/format/record.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';

const MOST_NAMED = 200;

/** The gaps of one step. Beyond `MOST_NAMED` gaps of one code, the rest are only counted. */
export class Gaps {
  readonly #named: Gap[] = [];
  readonly #counts = new Map<string, { like: Gap; count: number }>();
  #last: Gap | undefined;

  constructor(
    /** A precaution's gaps never stop a call. */
    private readonly precaution: boolean,
    /** Gaps are kept only for the entries that this accepts. */
    private readonly concerns: (entry: Entry) => boolean = () => true,
  ) {}

  add(found: Gap, entry?: Entry): void {
    if (entry && !this.concerns(entry)) return;
    // A folder that is left out is two ranges of keys, its own and its contents', with one gap.
    if (found === this.#last) return;
    this.#last = found;
    const gap: Gap = { ...found, blocking: found.blocking && !this.precaution };
    if (isUnread(entry) && entry.stamp !== undefined) gap.stamped = true;
    const key = `${gap.code} ${gap.blocking} ${gap.stamped}`;
    const count = (this.#counts.get(key)?.count ?? 0) + 1;
    this.#counts.set(key, { like: gap, count });
    if (count <= MOST_NAMED) this.#named.push(gap);
  }

  /** Adds the gaps that `list` returned for an earlier capture. */
  adopt(listed: Gap[]): void {
    this.#named.push(...listed);
  }

  list(): Gap[] {
    const more = [...this.#counts.values()]
      .filter(({ count }) => count > MOST_NAMED)
      .map(({ like, count }) => ({ ...like, message: `${count - MOST_NAMED} more items were left out in this way` }));
    return [...this.#named, ...more];
  }
}
