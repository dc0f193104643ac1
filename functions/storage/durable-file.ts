import { link, mkdir, open, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { randomId } from '../../shared/protocol/ids.ts';
import { errorCode } from './store-error.ts';

/**
 * Creates a private file all at once: after a crash it is whole or absent. False if it exists, and then it is left as
 * it is. `staging` is a folder on the same file system. If `content` throws, nothing is created.
 */
export async function createFile(
  file: string,
  content: string | Uint8Array | AsyncIterable<Uint8Array>,
  staging: string,
): Promise<boolean> {
  const draft = path.join(staging, `${randomId()}.draft`);
  const handle = await open(draft, 'wx', 0o600);
  try {
    await writeFile(handle, content);
    await handle.sync();
    await createFolder(path.dirname(file));
    // Unlike a rename, a link never replaces what is there.
    const created = await link(draft, file).then(
      () => true,
      (error) => (errorCode(error) === 'EEXIST' ? false : Promise.reject(error)),
    );
    // Sync even if the file existed: its writer may have died before this step, and our caller is about to rely on it.
    await syncFolder(path.dirname(file));
    return created;
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
}

/** Creates a private folder and its parents, so that they outlast a crash. */
export async function createFolder(folder: string): Promise<void> {
  const first = await mkdir(folder, { recursive: true, mode: 0o700 });
  if (first === undefined) return;
  for (let made = folder; made.length >= first.length; made = path.dirname(made)) await syncFolder(path.dirname(made));
}

async function syncFolder(folder: string): Promise<void> {
  // Windows flushes only what is open for writing, and a folder only on NTFS and ReFS.
  if (process.platform === 'win32')
    return open(folder, 'r+')
      .then((handle) => handle.sync().finally(() => handle.close()))
      .catch(() => {});
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

/** For `catch`: turns ENOENT into `undefined`, and rethrows any other error. */
export function ifAbsent(error: unknown): undefined {
  if (errorCode(error) !== 'ENOENT') throw error;
}
