import { mayBeDatabase } from '../../../system/disk/descriptors.ts';
import type { Door } from '../../../system/doors/door.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import { bytesOf } from '../../common/items.ts';
import type { Item, Rebased, StoredItem } from '../../driver.ts';
import type { FileItem } from '../disk/meta.ts';
import { isDatabase } from '../sqlite/sqlite.ts';

/** The largest files that are merged with later work: text by lines, and a SQLite database by rows. */
export const MOST_MERGED_BYTES = { text: 4 << 20, database: 256 << 20 };
const SECOND = 1_000_000_000n;

/** Decides without reading the file, since one that comes through a door can be read only once. */
export function mayNeedMerging(before: FileItem, { key, meta, content }: Item<FileMeta>, door: Door): boolean {
  const size = content?.size;
  if (size === undefined || before.content === undefined || meta.git) return false;
  if (size <= MOST_MERGED_BYTES.text && (meta.mtime !== before.meta.mtime || size !== before.content.size)) return true;
  // A commit to the log changes neither the size nor the time of a database.
  return door.hops.length === 0 && mayBeDatabase(size) && size <= MOST_MERGED_BYTES.database && isDatabase(key);
}

export async function rebaseFile(
  versions: [before: StoredItem<FileMeta>, after: StoredItem<FileMeta>, now: StoredItem<FileMeta>],
  time: number,
): Promise<Rebased<FileMeta> | undefined> {
  if (versions.some(({ meta, content }) => meta.git || !content || content.size > MOST_MERGED_BYTES.text))
    return undefined;
  const [before, after, now] = versions;
  const [{ mergeText }, present] = [await import('./merge-text.ts'), await bytesOf(now.content)];
  const bytes = mergeText(await bytesOf(before.content), await bytesOf(after.content), present);
  if (bytes === undefined) return undefined;
  const { inode, links, mtime } = now.meta;
  // Merged text is new, and build tools must see that. Some disks and doors keep only whole seconds.
  const seconds = Math.max(Math.floor(time / 1000), Number(BigInt(mtime) / SECOND) + 1);
  const written = bytes.equals(present) ? mtime : String(BigInt(seconds) * SECOND);
  return { bytes, meta: { ...before.meta, inode, links, mtime: written } };
}
