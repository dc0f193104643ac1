import { type Entry, type ItemEntry, isUnread } from '../../../shared/format/record.ts';
import { bytesOf } from '../../kinds/common/items.ts';
import type { StoredItem } from '../../kinds/driver.ts';
import { savedItem } from '../capture/source.ts';
import { heldBytes, hold } from './held.ts';
import type { Claim } from './judge.ts';
import type { Change, Part } from './part.ts';

/**
 * The claim as it would be if the later edits to the item's content had come before the call. Undoing that claim keeps
 * them. `undefined` if the edits cannot be told apart from the call's, or a version cannot be read.
 */
export async function rebased(part: Part, change: Change, now: Entry | undefined): Promise<Claim | undefined> {
  const { key, before, after, doubt } = change;
  const { backup, driver } = part;
  if (!driver.rebase || !isWhole(before) || !isWhole(after) || !isWhole(now)) return undefined;
  const found = JSON.stringify(now);
  if (change.rebased?.found === found) return change.rebased.claim;

  const versions = [backup.item(before), backup.item(after), presentItem(part, now)] as const;
  // An older backup lacks the content after its call. The item is then a conflict, as it is after any other failure.
  const result = await driver.rebase([...versions], part.opened).catch(() => undefined);
  const claim = result && {
    key,
    doubt,
    before: { key, meta: result.meta, content: await hold(result.bytes) },
    after: { ...after, content: now.content },
  };
  change.rebased = { found, claim };
  return claim;
}

function isWhole(entry: Entry | undefined): entry is ItemEntry {
  return entry !== undefined && !isUnread(entry) && entry.content !== undefined && !entry.torn;
}

/** In a preview, `now` may be what the undo of a newer call is going to write. */
function presentItem(part: Part, now: ItemEntry): StoredItem<never> {
  const item = part.backup.item(now);
  if (!item.content || (now.content && heldBytes(now.content))) return item;
  const { digest, open: stored } = item.content;
  async function* open(): AsyncIterable<Uint8Array> {
    let bytes: Uint8Array | undefined;
    for await (const found of part.source(part.driver.narrow?.(part.capture.scope, [now.key])).items()) {
      if (found.key === now.key && !('gap' in found) && found.content?.size === now.content?.size)
        bytes = await bytesOf(found.content);
    }
    if (bytes && savedItem({ ...now, content: await hold(bytes) }).content?.digest === digest) yield bytes;
    else yield* stored();
  }
  return { ...item, content: { ...item.content, open } };
}
