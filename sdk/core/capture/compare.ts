import { type ChangeEntry, type Entry, isUnread, type UnreadEntry } from '../../../shared/format/record.ts';
import type { Item, Unread } from '../../kinds/driver.ts';
import { type ChunkStore, Source, savedItem } from './source.ts';

/** Whether an unread range includes this key. The key must not sort before the range. */
export function hides(unread: UnreadEntry | undefined, key: string): boolean {
  if (unread === undefined) return false;
  return unread.unread === 'rest' || (unread.unread === 'prefix' ? key.startsWith(unread.key) : key === unread.key);
}

/**
 * Yields the items that differ between the saved entries and the present state. An unsaved entry yields no change, but
 * is passed to `unsaved` with the item now at its key. If the present state cannot be read, the change says so in place
 * of its `after`. `store` gets the present content of the items for which the driver wants that.
 */
export async function* differences(
  saved: AsyncIterable<Entry>,
  source: Source,
  unsaved?: (before: UnreadEntry, now: Item | Unread | undefined) => Promise<void>,
  store?: ChunkStore,
): AsyncIterable<ChangeEntry> {
  const blind: { before?: UnreadEntry; now?: UnreadEntry } = {};
  for await (const [key, before, item] of withSavedReread(pairs(saved, source.items()), source)) {
    if (item && 'gap' in item && !hides(blind.now, key)) blind.now = { key, unread: item.prefix ? 'prefix' : 'key' };
    if (isUnread(before)) {
      if (before.unread === 'rest') return;
      if (item || !hides(blind.now, key)) await unsaved?.(before, item ?? undefined);
      if (!hides(blind.before, key)) blind.before = before;
      continue;
    }
    if (before === undefined && hides(blind.before, key)) continue;
    if (before === undefined && isTooLarge(item)) yield { key, after: { key, unread: 'key' } };
    if (before === undefined && hides(blind.now, key)) continue;

    const unseen: Entry | undefined = item !== null && hides(blind.now, key) ? { key, unread: 'key' } : undefined;
    const saves =
      store && before && item && !('gap' in item) && source.driver.savesAfter?.(savedItem(before), item, source.door);
    const after = item ? (await source.entry(item, saves ? store : undefined)).entry : unseen;
    if (isUnread(after)) {
      if (before) yield { key, before, after };
    } else if (!before || !after || !source.driver.same(savedItem(before), savedItem(after))) {
      if (before || !after?.incidental) yield { key, before, after };
    }
  }
}

/** `null` is an item that was looked for by name, and is not there. */
type Pair = [key: string, before: Entry | undefined, item: Item | Unread | null | undefined];

function isTooLarge(item: Pair[2]): boolean {
  return Boolean(item && 'gap' in item && item.gap.code === 'too-large' && !item.prefix);
}

/**
 * Reads by name each saved item that is now left out: one that has grown past a limit, or that counts as rebuildable,
 * as a patched file does once it is installed again.
 */
async function* withSavedReread(all: AsyncIterable<Pair>, source: Source): AsyncIterable<Pair> {
  const { driver, scope, door, stamps } = source;
  let range: string | undefined;
  let waiting: Entry[] = [];
  async function* reread(): AsyncIterable<Pair> {
    const keys = waiting.map(({ key }) => key);
    const named = new Source(driver, driver.narrow?.(scope, keys), door, stamps);
    for await (const [key, before, item] of pairs(waiting, named.items()))
      if (before) yield [key, before, item ?? null];
    waiting = [];
  }
  for await (const pair of all) {
    const [key, before, item] = pair;
    const leftOut = item && 'gap' in item && item.gap.code === 'rebuildable';
    if (leftOut && item.prefix && !(range && key.startsWith(range))) range = key;
    if (
      before &&
      !isUnread(before) &&
      driver.narrow &&
      (leftOut || isTooLarge(item) || (!item && range && key.startsWith(range)))
    ) {
      waiting.push(before);
      continue;
    }
    if (waiting.length > 0) yield* reread();
    yield pair;
  }
  if (waiting.length > 0) yield* reread();
}

/** Joins two streams that are in key order. */
export async function* pairs<A extends { key: string }, B extends { key: string }>(
  left: AsyncIterable<A> | Iterable<A>,
  right: AsyncIterable<B>,
): AsyncIterable<[key: string, left: A | undefined, right: B | undefined]> {
  const lefts = Symbol.asyncIterator in left ? left[Symbol.asyncIterator]() : left[Symbol.iterator]();
  let next = await lefts.next();
  for await (const item of right) {
    for (; !next.done && next.value.key < item.key; next = await lefts.next()) {
      yield [next.value.key, next.value, undefined];
    }
    const matched = !next.done && next.value.key === item.key;
    yield [item.key, matched ? next.value : undefined, item];
    if (matched) next = await lefts.next();
  }
  for (; !next.done; next = await lefts.next()) yield [next.value.key, next.value, undefined];
}
