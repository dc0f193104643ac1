import type { Door } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import { END_OF_ARCHIVE, fileHeader, padding, zeros } from '../../common/tar/archive.ts';
import type { StoredItem } from '../../driver.ts';
import { UNPACK } from './tar.ts';

/** A file's content, and the temporary path at which it waits to take its place. */
export interface Staged {
  path: string;
  meta: FileMeta;
  item: StoredItem<FileMeta>;
}

/**
 * Sends files through the door in one archive. Returns an error for each file that did not arrive whole, whose
 * temporary copy must then be discarded.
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
        // Copy the piece: the pipe may hold it after its source has reused the buffer.
        yield Buffer.from(piece);
      }
      // Pad a damaged file, so that the rest of the archive stays aligned.
      yield* zeros(size - sent);
      yield padding(size);
    }
    yield END_OF_ARCHIVE;
  }

  if (files.length === 0) return failures;
  const { status, stderr } = await door.run(['sh', '-c', UNPACK], { input: archive() });
  // Tar does not reliably say which file it could not write, so fail them all.
  if (status !== 0) for (const { item } of files) failures.set(item.key, stderr.trim() || `tar exited with ${status}`);
  return failures;
}

/** Yields at most the size in the header, and calls `failed` if the content is not exactly that size. */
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
