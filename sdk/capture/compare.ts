import { type ChangeEntry, type Entry, isUnread, type UnreadEntry } from '../../shared/format/record.ts';
import { type Source, savedItem } from './source.ts';

/** Whether state that was not read includes this key, which does not come before it. */
export function hides(unread: UnreadEntry | undefined, key: string): boolean {
  if (unread === undefined) return false;
  return unread.unread === 'rest' || (unread.unread === 'prefix' ? key.startsWith(unread.key) : key === unread.key);
}

/**
 * The items in which saved entries and the present state differ. Where nothing was saved, nothing can be said to have
 * changed, but `lost` hears of each such item that is gone. Where the present cannot be read, the change says so in
 * place of its `after`.
 */
export async function* differences(
  saved: AsyncIterable<Entry>,
  source: Source,
  lost?: () => void,
): AsyncIterable<ChangeEntry> {
  const blind: { before?: UnreadEntry; now?: UnreadEntry } = {};
  for await (const [key, before, item] of pairs(saved, source.items())) {
    if (item && 'gap' in item && !hides(blind.now, key)) blind.now = { key, unread: item.prefix ? 'prefix' : 'key' };
    if (isUnread(before)) {
      if (before.unread === 'rest') return;
      if (before.unread === 'key' && item === undefined && !hides(blind.now, key)) lost?.();
      if (!hides(blind.before, key)) blind.before = before;
      continue;
    }
    if (before === undefined && hides(blind.before, key)) continue;

    const unseen: Entry | undefined = hides(blind.now, key) ? { key, unread: 'key' } : undefined;
    const after = item ? (await source.entry(item)).entry : unseen;
    if (isUnread(after)) {
      if (before) yield { key, before, after };
    } else if (!before || !after || !source.driver.same(savedItem(before), savedItem(after))) {
      if (before || !after?.incidental) yield { key, before, after };
    }
  }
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
