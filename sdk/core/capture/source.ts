import { Chunker, MIN_CHUNK_BYTES } from '../../../shared/format/chunker.ts';
import type { Hash } from '../../../shared/format/cipher.ts';
import type { Entry, Extent, ItemEntry } from '../../../shared/format/record.ts';
import { collected } from '../../../shared/lists.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { inKeyOrder } from '../../kinds/common/items.ts';
import type { Content, Item, SavedItem, Unread } from '../../kinds/driver.ts';
import type { AnyDriver } from '../../kinds/registry.ts';
import { paced } from '../../system/deadline.ts';
import type { Door } from '../../system/doors/door.ts';
import { GapError, gapOf } from '../../system/gap-error.ts';
import { hashOf } from '../../system/primitives.ts';
import type { Unchanged } from '../../vault/cache/snapshots.ts';
import type { Expecting, Stamps } from '../../vault/cache/stamps.ts';
import { report } from '../../vault/packs/activity.ts';

/** Marks a stamp that the capture made, for an item that its driver did offer. */
export const OWN_STAMP = 'item:';

/** Where a capture puts content. */
export interface ChunkStore extends Expecting {
  holds(hashes: Hash[]): boolean;
  /** Adds a chunk, unless the store already has it. */
  add(hash: Hash, chunk: Uint8Array): void;
}

/** The state in one scope as it is now, read through its driver and turned into entries. */
export class Source {
  readonly #namespace: string;
  #chunker: Chunker | undefined;

  constructor(
    readonly driver: AnyDriver,
    readonly scope: unknown,
    readonly door: Door,
    readonly stamps: Stamps,
  ) {
    this.#namespace = namespaceOf(driver.kind, door.hops);
  }

  /** Identifies the scope that a driver's `vouch` applies to. Excludes the caller's environment. */
  get name(): string {
    return this.#namespace + JSON.stringify(this.scope);
  }

  label(key: string): string {
    return this.driver.describe?.(key, this.scope) ?? key;
  }

  /** What the driver needs for restoring beside the items, if anything. */
  payload(): Source | undefined {
    const { driver, scope, door, stamps } = this;
    const read = driver.payload?.bind(driver);
    return read && new Source({ ...driver, read, ordered: false, describe: undefined }, scope, door, stamps);
  }

  /** Yields items in key order, which trees and comparisons depend on. */
  async *items(vouch?: (unchanged: Unchanged) => void): AsyncIterable<Item | Unread> {
    const items = paced(this.driver.read(this.scope, this.door, vouch), this.door.signal);
    let last: string | undefined;
    for await (const item of this.driver.ordered ? items : inKeyOrder(await collected(items))) {
      if (last !== undefined && item.key <= last) {
        throw new Error(`the ${this.driver.kind} driver gave ${item.key} twice, or out of order`);
      }
      last = item.key;
      yield item;
    }
  }

  /** Measures an item's content, and keeps it if there is a store. Only the deadline makes it throw. */
  async entry(item: Item | Unread, store?: ChunkStore): Promise<{ entry: Entry; gap?: Gap }> {
    const { key } = item;
    if ('gap' in item) return leftOut(item);
    const entry: ItemEntry = { key, meta: item.meta };
    if (item.incidental) entry.incidental = true;
    if (item.content === undefined) return { entry };

    const { stamp } = item.content;
    const known = stamp === undefined ? undefined : this.stamps.recall(this.#namespace + key, stamp, store);
    if (known && (!store || store.holds(known.chunks))) {
      entry.content = known;
      return { entry };
    }
    try {
      const { content, unstable } = await this.#measure(item.content, store);
      entry.content = content;
      if (unstable) return { entry: { ...entry, torn: true }, gap: gapOf(unstable, this.label(key), 'unstable') };
      if (stamp !== undefined) this.stamps.remember(this.#namespace + key, { stamp, content });
      return { entry };
    } catch (error) {
      this.door.signal.throwIfAborted();
      return leftOut({ key, stamp: stampOf(item), gap: gapOf(error, this.label(key), 'unreadable') });
    }
  }

  async #measure(source: Content, store?: ChunkStore): Promise<{ content: Extent; unstable?: GapError }> {
    const content: Extent = { size: 0, chunks: [] };
    const take = (chunks: Iterable<Uint8Array>): void => {
      for (const chunk of chunks) {
        const hash = hashOf(chunk);
        store?.add(hash, chunk);
        content.size += chunk.length;
        content.chunks.push(hash);
        report('Reading', chunk.length);
      }
    };
    this.#chunker ??= new Chunker();
    const chunker = this.#chunker.restart();
    let unstable: GapError | undefined;
    try {
      const pieces = source.open();
      // Pacing would cost a small file more than reading it does.
      if (Symbol.iterator in pieces && (source.size ?? MIN_CHUNK_BYTES) < MIN_CHUNK_BYTES) {
        for (const piece of pieces) take(chunker.add(piece));
      } else for await (const piece of paced(pieces, this.door.signal)) take(chunker.add(piece));
    } catch (error) {
      // Keep what was read of a file that keeps changing, such as a busy log.
      if (error instanceof GapError && error.code === 'unstable') unstable = error;
      else throw error;
    }
    take(chunker.end());
    return { content, unstable };
  }
}

/** A stamp for an item whose content was left out. */
export function stampOf({ meta, content }: Item<unknown>): string {
  return OWN_STAMP + hashOf(JSON.stringify([meta, content?.size])).slice(0, 16);
}

function leftOut({ key, prefix, stamp, gap }: Unread): { entry: Entry; gap: Gap } {
  return { entry: { key, unread: prefix ? 'prefix' : 'key', stamp, gap: gap.code }, gap };
}

/** Equal keys in one namespace are the same item, whichever backup they are in. */
export function namespaceOf(kind: string, hops: readonly unknown[] = []): string {
  return JSON.stringify([kind, ...hops]);
}

export function savedItem({ key, meta, content }: ItemEntry): SavedItem<unknown> {
  return content ? { key, meta, content: { size: content.size, digest: content.chunks.join('') } } : { key, meta };
}
