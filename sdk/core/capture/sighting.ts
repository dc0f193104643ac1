import {
  type ChangeEntry,
  type Entry,
  type ItemEntry,
  isUnread,
  type Overlap,
  type SavedStep,
} from '../../../shared/format/record.ts';
import { pairs } from './compare.ts';
import { type Source, savedItem } from './source.ts';

/** What a watch adds to the read after a call. */

/** `call`: surely this call. `nobody`: the change is not recorded as this call's at all. */
export type Author = 'call' | 'nobody' | Extract<Overlap, 'outside' | 'unseen'>;

export interface Sighting {
  /** Whether the call surely left a step's state alone. `files` are those in which that state lives. */
  isUntouched(saved: SavedStep, files: string[]): boolean;
  /** Whether a later backup will hold whatever the call's job goes on to change in a step's scope. */
  seesLater(saved: SavedStep): boolean;
  /** Who changed an item, if the watch can tell. */
  authorOf(saved: SavedStep, key: string, removed?: boolean): Author | undefined;
}

/** For each item that a later step of the call shows as changed: what it was when that step was saved. */
export type Successors = Map<string, ItemEntry | undefined>;

/**
 * Steps that were saved one after another may hold the same item. Each then records only the change up to the next, so
 * that undoing them from the newest back retraces the call. `entryAt` looks an item up in the step's own tree.
 */
export async function* upToSuccessors(
  changes: AsyncIterable<ChangeEntry>,
  successors: Successors,
  { driver, scope }: Source,
  entryAt: (key: string) => Promise<Entry | undefined>,
): AsyncIterable<ChangeEntry> {
  const keys = [...successors.keys()].filter((key) => driver.covers?.(scope, key) ?? true).sort();
  const later = keys.map((key) => ({ key }));
  for await (const [key, succeeded, change] of pairs(later, changes)) {
    if (!succeeded) {
      yield change as ChangeEntry;
      continue;
    }
    const [before, after] = [change ? change.before : await entryAt(key), successors.get(key)];
    if (isUnread(before) || (!before && !(change && after))) continue;
    if (!before || !after || !driver.same(savedItem(before), savedItem(after))) yield { key, before, after };
  }
}
