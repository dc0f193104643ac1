import type { Gap, GapCode } from '../protocol/planning/gap.ts';
import type { ChangeEntry, Entry, ItemEntry, Loss, UnreadEntry } from './record.ts';

/**
 * A listing is what a step's `list` prints: lines of `FINGERPRINT`, a tab and `KEY`. It lets a client with no drivers
 * tell what a call changed, and what was changed since. docs/guides/http.md has the format.
 */

/** A listing is held in memory. This is about 150,000 files. */
export const MAX_LISTING_BYTES = 32 << 20;

export interface Listing {
  /** An item's `meta` is its fingerprint. */
  items: Map<string, ItemEntry>;
  /** State that was left out, each with all that is below its key. */
  unread: Map<string, UnreadEntry>;
  /** The lines that tell later scripts where the first one looked. */
  pins: string;
  /** What was left out. Whether a gap stops a call also depends on its step. */
  gaps: Gap[];
}

const WHY_UNREAD: Partial<Record<GapCode, string>> = {
  excluded: 'is never captured, by policy',
  rebuildable: 'is left out: the tool that made it can make it again',
};
/** `!CODE:STAMP`. With `?` for the colon, the call is not known to change the state. */
const UNREAD = /^!([a-z-]+)([:?])(.*)/s;

export function parseListing(text: string): Listing {
  const listing = listingOf([]);
  for (const line of text.split('\n')) {
    const tab = line.indexOf('\t');
    if (tab < 0) continue;
    const [print, key] = [line.slice(0, tab), line.slice(tab + 1)];
    const [, code, mark, stamp] = UNREAD.exec(print) ?? [];
    if (print === '#') listing.pins += `${line}\n`;
    else if (code) {
      const gap = code as GapCode;
      listing.unread.set(key, { key, unread: 'key', gap, stamp });
      const message = `${key} ${WHY_UNREAD[gap] ?? 'cannot be read'}`;
      listing.gaps.push({ code: gap, message, blocking: mark === ':' && gap !== 'rebuildable', stamped: true });
    } else {
      const earlier = listing.items.get(key)?.meta as string | undefined;
      const prints = earlier === undefined ? [print] : [...new Set([...earlier.split('\t'), print])].sort();
      listing.items.set(key, { key, meta: prints.join('\t') });
    }
  }
  return listing;
}

/** A listing from its stored entries. */
export function listingOf(entries: Iterable<Entry>): Listing {
  const listing: Listing = { items: new Map(), unread: new Map(), pins: '', gaps: [] };
  for (const entry of entries) {
    if ('unread' in entry) listing.unread.set(entry.key, entry);
    else listing.items.set(entry.key, entry);
  }
  return listing;
}

export function inOrder<One extends { key: string }>(all: Iterable<One>): One[] {
  return [...all].sort((a, b) => (a.key < b.key ? -1 : 1));
}

export function entriesOf({ items, unread }: Listing): Entry[] {
  return inOrder(new Map<string, Entry>([...items, ...unread]).values());
}

/** The keys above a key, nearest first. */
export function* parentsOf(key: string): Generator<string> {
  for (let end = key.lastIndexOf('/'); end > 0; end = key.lastIndexOf('/', end - 1)) yield key.slice(0, end);
}

/** The item under a key, or else the entry that says why it is not known. */
export function entryAt({ items, unread }: Listing, key: string): Entry | undefined {
  const found = items.get(key) ?? unread.get(key);
  if (found || unread.size === 0) return found;
  for (const parent of parentsOf(key)) {
    const above = unread.get(parent);
    if (above) return { ...above, key };
  }
  return undefined;
}

export interface Difference {
  changes: ChangeEntry[];
  /** State that was not saved, and has changed. */
  lost: Loss[];
  /** The rebuildable folders that are gone. */
  rebuild: string[];
}

export function differenceOf(kind: string, before: Listing, after: Listing): Difference {
  const changes: ChangeEntry[] = [];
  for (const key of new Set([...before.items.keys(), ...after.items.keys()])) {
    const [was, is] = [entryAt(before, key), entryAt(after, key)];
    if (was && 'unread' in was) continue;
    if (is && ('unread' in is ? is.gap === 'rebuildable' : is.meta === was?.meta)) continue;
    // Later commits may need the objects that a call added to a repository, so undo leaves them.
    const [, repository] = (!was && /^(.*\/\.git)\/(?:.*\/)?objects\//.exec(key)) || [];
    if (!repository || !before.items.has(repository)) changes.push({ key, before: was, after: is });
  }
  const difference: Difference = { changes: inOrder(changes), lost: [], rebuild: [] };
  for (const { key, gap, stamp } of before.unread.values()) {
    const is = entryAt(after, key);
    if (gap === 'rebuildable') {
      if (!is) difference.rebuild.push(key);
    } else if (!is || !('unread' in is) || (is.gap === gap && is.stamp !== stamp)) {
      difference.lost.push({ kind, label: key, event: is ? 'modified' : 'removed' });
    }
  }
  return difference;
}
