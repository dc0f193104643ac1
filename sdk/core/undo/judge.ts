import { type ChangeEntry, type Entry, type ItemEntry, isUnread, type Overlap } from '../../../shared/format/record.ts';
import type { AnyDriver } from '../../kinds/registry.ts';
import { savedItem } from '../capture/source.ts';

/** Undo's decision about one item. `to` is what it would write; without `to`, it would remove the item. */
export interface Judgement {
  /**
   * `ready`: the call made this change and nobody has built on it. `unsure`: it differs, but that may be later work.
   * `done`: it is as it was. `kept` and `conflict`: it is left alone. `unreadable`: its present state is not known.
   */
  state: 'ready' | 'unsure' | 'done' | 'kept' | 'conflict' | 'unreadable';
  to?: ItemEntry;
  note?: string;
}

/**
 * Why a change may not be the call's. Beside an `Overlap`, it is `unreported` if nobody read the state when the call
 * ended, `ongoing` if only the snapshot around a background call shows it, and `unread` if the item could not be read then.
 * A `restore` is about no call.
 */
export type Doubt = Overlap | 'unreported' | 'ongoing' | 'unread' | 'restore';

/** An item that an undo considers. Its `after` is unread if the state in which the call left it is unknown. */
export interface Claim extends Omit<ChangeEntry, 'overlap'> {
  doubt?: Doubt;
}

const DOUBTS: Record<Doubt, string> = {
  shared: 'another call ran at the same time, and may have changed it',
  theirs: 'another call changed it at the same time',
  outside: 'something else changed it while the call ran',
  early: 'it changed while the call waited for permission',
  moved: 'the call moved it here from a place that was not saved',
  unseen: 'the call was not seen to leave it so, and someone else may have changed it',
  unreported: 'the end of the call was not seen, so it may be later work',
  unread: 'it could not be read after the call, so it may be later work',
  restore: 'it may be later work',
  ongoing: 'the call ran in the background, so it may be later work',
};

/** Decides what undo does with an item. The only place that compares *before*, *after* and *now*. */
export function judge(driver: AnyDriver, claim: Claim, now: Entry | undefined, force: boolean): Judgement {
  const { before: to, after } = claim;
  const same = (a: ItemEntry | undefined, b: ItemEntry | undefined): boolean => sameEntry(driver, a, b);
  const doubt = claim.doubt ?? (isUnread(after) ? 'unread' : undefined);
  const why = doubt && DOUBTS[doubt];

  if (isUnread(now)) return { state: 'unreadable', to, note: 'it cannot be read' };
  if (same(now, to)) return { state: 'done', to };
  if (to && now && driver.unfinished?.(savedItem(now))) return { state: 'ready', to };
  if (doubt === 'theirs' || doubt === 'outside' || (doubt && to === undefined)) return { state: 'kept', to, note: why };

  // Restoring a missing item overwrites nothing. But during a background call, which may last hours, a person may have
  // deleted it.
  const harmless = now?.incidental || (now === undefined && doubt !== 'ongoing');
  const verdict: Judgement = doubt && !harmless ? { state: 'unsure', to, note: why } : { state: 'ready', to };
  const forced: Judgement = { state: 'ready', to, note: 'this overwrites what may be later work' };
  if (isUnread(after) || same(now, after) || now?.incidental) return force && verdict.note ? forced : verdict;
  if (force) return forced;
  const merged = to && after && now && merge(driver, to, after, now);
  if (merged) return same(merged, now) ? { state: 'done', to: now } : { ...verdict, to: merged };
  return { state: 'conflict', to, note: now ? 'it was changed after the call' : 'it was removed after the call' };
}

/** Two items that do not exist are the same. */
export function sameEntry(driver: AnyDriver, a: ItemEntry | undefined, b: ItemEntry | undefined): boolean {
  return a && b ? driver.same(savedItem(a), savedItem(b)) : a === b;
}

function merge(driver: AnyDriver, before: ItemEntry, after: ItemEntry, now: ItemEntry): ItemEntry | undefined {
  const merged = driver.merge?.(savedItem(before), savedItem(after), savedItem(now));
  const withContent = [before, now].find((entry) => savedItem(entry).content?.digest === merged?.content?.digest);
  return merged && withContent && { ...withContent, meta: merged.meta };
}
