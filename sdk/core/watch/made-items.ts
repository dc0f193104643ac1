import { type Entry, isUnread, type SavedStep } from '../../../shared/format/record.ts';
import { type ReadChunk, readTree } from '../../../shared/format/tree.ts';
import type { RequestEffect } from '../../../shared/protocol/planning/effect.ts';
import type { Driver, Json, Posted } from '../../kinds/driver.ts';
import { namespaceOf, Source } from '../capture/source.ts';
import { type Context, doorFor, driverFor } from '../context.ts';

/** How many of a namespace's steps are looked back at. */
const MOST_STEPS = 200;
const MOST_POSTS = 1000;
const LONGEST_POST = 16 << 10;

interface Earlier {
  saved: SavedStep;
  /** The keys that it saved, and whether that was all that there was. */
  keys(): Promise<{ keys: Set<string>; isWhole: boolean }>;
  /** The keys that had appeared in its scope when a later step first asked. */
  appeared?: Set<string>;
}

/**
 * Tells which items of a step the call itself has made, such as a row that it inserted and is now about to delete. Their
 * removal is no change, so undo must not bring them back.
 */
export class MadeItems {
  readonly #earlier = new Map<string, Earlier[]>();
  /** The call's POSTs that no item has been traced to. */
  readonly #posts = new Set<Posted>();

  constructor(private readonly context: Context) {}

  /** Notes a step that was saved before the call. Its tree is read only if a later step needs it. */
  before(saved: SavedStep, read: ReadChunk): void {
    let keys: ReturnType<Earlier['keys']> | undefined;
    this.#add({ saved, keys: () => (keys ??= keysOf(saved, read)) });
  }

  sent({ method, url, body }: RequestEffect): void {
    if (method === 'POST' && body && body.length <= LONGEST_POST && this.#posts.size < MOST_POSTS)
      this.#posts.add({ url, body, time: Date.now() });
  }

  /** Notes a step that has just been saved, and resolves to those of its keys that the call made. */
  async during(saved: SavedStep, read: ReadChunk, signal: AbortSignal): Promise<string[]> {
    const { step, capture } = saved;
    if (!capture || step.kind === 'files') return [];
    const own = await keysOf(saved, read);
    const driver = await driverFor(this.context, step.kind);
    const made = new Set(await this.#posted(driver, readTree<Entry>(capture.items, read)));
    for (const earlier of this.#earlier.get(namespaceOf(step.kind, step.door)) ?? []) {
      const { step: earlierStep, capture: { scope } = {} } = earlier.saved;
      const covered = [...own.keys].filter((key) => driver.covers?.(scope, key));
      if (covered.length === 0) continue;
      const { keys, isWhole } = await earlier.keys();
      const absent = isWhole ? covered.filter((key) => !keys.has(key)) : [];
      // A precaution reads all that it covers. Another scope may cover more than it read, so it is read again.
      if (absent.length > 0 && !earlierStep.precaution && !earlier.appeared) {
        const door = doorFor(this.context, earlierStep, signal);
        earlier.appeared = new Set();
        for await (const { key } of new Source(driver, scope, door, this.context.account.vault.stamps).items())
          if (!keys.has(key)) earlier.appeared.add(key);
      }
      for (const key of absent) if (earlier.appeared?.has(key) ?? true) made.add(key);
    }
    this.#add({ saved, keys: async () => own });
    return [...made];
  }

  /** The keys that the call's POSTs made. Each made one item, and what lies below it. */
  async #posted({ madeBy }: Driver, entries: AsyncIterable<Entry>): Promise<string[]> {
    const keys: string[] = [];
    if (!madeBy || this.#posts.size === 0) return keys;
    for await (const entry of entries) {
      if (isUnread(entry)) continue;
      const post = [...this.#posts].find((one) => madeBy({ key: entry.key, meta: entry.meta as Json }, one));
      if (post) this.#posts.delete(post);
      if (post || keys.some((key) => entry.key.startsWith(`${key}/`))) keys.push(entry.key);
    }
    return keys;
  }

  #add(earlier: Earlier): void {
    const { step, capture } = earlier.saved;
    const namespace = namespaceOf(step.kind, step.door);
    if (capture) this.#earlier.set(namespace, [...(this.#earlier.get(namespace) ?? []), earlier].slice(-MOST_STEPS));
  }
}

async function keysOf({ capture }: SavedStep, read: ReadChunk): ReturnType<Earlier['keys']> {
  const keys = new Set<string>();
  let isWhole = true;
  for await (const entry of capture ? readTree<Entry>(capture.items, read) : []) {
    if (isUnread(entry)) isWhole = false;
    else keys.add(entry.key);
  }
  return { keys, isWhole };
}
