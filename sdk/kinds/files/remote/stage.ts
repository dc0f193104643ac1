import type { Door } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import type { StoredItem } from '../../driver.ts';
import type { FileMeta } from '../meta.ts';
import { END_OF_ARCHIVE, fileHeader, padding, zeros } from './archive.ts';
import { UNPACK } from './tar.ts';

/** A file's content, and the temporary path at which it waits to take its place. */
export interface Staged {
  path: string;
  meta: FileMeta;
  item: StoredItem<FileMeta>;
}

/**
 * Sends files through the door in one archive. Returns why, for each one that did not arrive whole; what is at its
 * temporary path must then be thrown away.
 */
export async function stage(files: Staged[], door: Door): Promise<Map<string, string>> {
  const failures = new Map<string, string>();
  async function* archive(): AsyncIterable<Uint8Array> {
    for (const { path, meta, item } of files) {
      const size = item.content?.size ?? 0;
      let sent = 0;
      yield fileHeader(path, meta, size);
      const pieces = checked(item, (error) => failures.set(item.key, messageOf(error)));
      for await (const piece of pieces) {
        sent += piece.length;
        // The pipe may hold a piece for longer than its source does.
        yield Buffer.from(piece);
      }
      // One damaged file must not cost the others their place in the archive.
      yield* zeros(size - sent);
      yield padding(size);
    }
    yield END_OF_ARCHIVE;
  }

  if (files.length === 0) return failures;
  const { status, stderr } = await door.run(['sh', '-c', UNPACK], { input: archive() });
  // Tar does not say reliably which file it could not write, so then none counts.
  if (status !== 0) for (const { item } of files) failures.set(item.key, stderr.trim() || `tar exited with ${status}`);
  return failures;
}

/** Never more than the size that the header promised, and `failed` hears of anything but exactly that. */
async function* checked(
  { content }: StoredItem<FileMeta>,
  failed: (error: unknown) => void,
): AsyncIterable<Uint8Array> {
  try {
    if (content === undefined) throw new Error('the backup holds only its mode and owner, not its content');
    let left = content.size;
    for await (const piece of content.open()) {
      left -= piece.length;
      if (left < 0) break;
      yield piece;
    }
    if (left !== 0) throw new Error('its content in the backup has the wrong size');
  } catch (error) {
    failed(error);
  }
}
