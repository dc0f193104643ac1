import { hash } from 'node:crypto';
import fs from 'node:fs';
import { MAX_CHUNK_BYTES } from '../../../../shared/format/chunker.ts';
import { child, native, parent } from '../../../system/disk/paths.ts';
import { makeFifo, makeLink, readXattrs, setModified, writeXattr } from '../../../system/disk/syscalls.ts';
import { errorCode } from '../../../system/errors.ts';
import { system } from '../../../system/os/index.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { StoredItem } from '../../driver.ts';
import { UNFINISHED_MODE } from '../disk/meta.ts';

/** How one entry is put on the disk. */

const { O_WRONLY, O_CREAT, O_EXCL, O_NOFOLLOW } = fs.constants;
const SMALLEST_HOLE_BYTES = 64 << 10;
const ZEROS = Buffer.alloc(MAX_CHUNK_BYTES);

/** A note on what could not be restored for an entry, if anything. */
export type Shortfall = string | undefined;

/** A deterministic temporary name, so that rerunning an interrupted undo cleans it up. */
export function stagedPath(path: string): string {
  return child(parent(path), `.unregret-${hash('sha256', path).slice(0, 16)}`);
}

/** Makes the entry beside its place, as another name of `twin` if there is one, for as long as `use` runs. */
export async function withStaged<T>(
  item: StoredItem<FileMeta>,
  use: (staged: string) => Promise<T> | T,
  twin?: string,
): Promise<T> {
  const staged = stagedPath(item.key);
  const make = (): Promise<void> => create(staged, item, twin);
  try {
    await make().catch((error) => {
      if (errorCode(error) !== 'EEXIST') throw error;
      fs.unlinkSync(native(staged));
      return make();
    });
    return await use(staged);
  } finally {
    // Renaming one hard link onto another of the same file does nothing, so the staged name may still exist.
    fs.rmSync(native(staged), { force: true });
  }
}

/** Replaces atomically: writes the entry under a temporary name, then renames it, so a failure keeps the old one. */
export function replace(
  item: StoredItem<FileMeta>,
  ready: (staged: string) => void,
  twin?: string,
): Promise<Shortfall> {
  const rename = (staged: string): Shortfall => {
    const shortfall = twin === undefined ? setAttributes(staged, item.meta) : undefined;
    ready(staged);
    fs.renameSync(native(staged), native(item.key));
    return shortfall;
  };
  return withStaged(item, rename, twin);
}

/** Whether a file that is made in this unfinished folder can have that mode too. macOS and some mounts drop it. */
export function canMarkUnfinished(folder: string): boolean {
  return system.name === 'linux' && (fs.lstatSync(native(folder)).mode & 0o1777) === UNFINISHED_MODE;
}

/** Writes a file directly, saving a rename. Only for a folder that is itself marked unfinished. */
export async function fill(item: StoredItem<FileMeta>): Promise<Shortfall> {
  const descriptor = fs.openSync(native(item.key), O_WRONLY | O_CREAT | O_EXCL, UNFINISHED_MODE);
  try {
    await writeContent(descriptor, item);
    return setAttributes(item.key, item.meta);
  } catch (error) {
    fs.rmSync(native(item.key), { force: true });
    throw error;
  }
}

/** Writes in place, for a file that has hard links, that a program appends to, or that cannot be replaced. */
export async function overwrite(item: StoredItem<FileMeta>, ready: () => void): Promise<Shortfall> {
  for await (const _ of contentOf(item)) {
    // Read all content first, to detect damage before the first byte is written.
  }
  ready();
  unlock(item.key, 0o200);
  const descriptor = fs.openSync(native(item.key), O_WRONLY | O_NOFOLLOW);
  try {
    fs.fchmodSync(descriptor, UNFINISHED_MODE);
  } catch {
    // The file is another user's, so it can't be marked. If this undo is interrupted, the next one sees a conflict.
  }
  fs.ftruncateSync(descriptor);
  await writeContent(descriptor, item);
  return setAttributes(item.key, item.meta);
}

/** The owner comes first, because changing it clears set-user-id bits and capabilities. */
export function setAttributes(path: string, meta: FileMeta, { time = true } = {}): Shortfall {
  const stats = fs.lstatSync(native(path));
  if (stats.isSymbolicLink() !== (meta.type === 'link')) throw new Error('something else is in its place');
  const shortfalls: string[] = [];
  const attempt = (what: string, set: () => void): void => {
    try {
      set();
    } catch (error) {
      if (!['EPERM', 'EINVAL', 'ENOTSUP'].includes(errorCode(error) ?? '')) throw error;
      shortfalls.push(what);
    }
  };
  if (stats.uid !== meta.uid || stats.gid !== meta.gid) {
    attempt(`its owner ${meta.uid}:${meta.gid}`, () => fs.lchownSync(native(path), meta.uid, meta.gid));
  }
  // If the owner was not restored, drop set-user-id and set-group-id, which would apply to the restoring user.
  const mode = shortfalls.length > 0 ? meta.mode & ~0o6000 : meta.mode;
  // Attributes can be read and set only with the owner's rights.
  if (meta.type !== 'link' && (stats.mode & 0o600) !== 0o600) fs.chmodSync(native(path), (mode & 0o777) | 0o600);
  const xattrs = readXattrs(path);
  for (const name of Object.keys({ ...xattrs, ...meta.xattrs })) {
    const value = meta.xattrs?.[name];
    if (xattrs?.[name] !== value) attempt(`its attribute ${name}`, () => writeXattr(path, name, value));
  }
  if (time) setModified(path, BigInt(meta.mtime));
  // Set the mode last, because until then it may mark the entry as unfinished.
  if (meta.type !== 'link') fs.chmodSync(native(path), mode);
  return shortfalls.length > 0 ? `you may not restore ${shortfalls.join(' or ')}` : undefined;
}

/** Gives the owner rights that the entry lacks, for as long as the undo needs them. Returns the mode that it had. */
export function unlock(path: string, rights: number): number | undefined {
  const stats = fs.lstatSync(native(path), { throwIfNoEntry: false });
  if (!stats || stats.isSymbolicLink() || stats.uid !== system.user.uid || (stats.mode & rights) === rights) {
    return undefined;
  }
  fs.chmodSync(native(path), stats.mode | rights);
  return stats.mode;
}

async function create(path: string, item: StoredItem<FileMeta>, twin: string | undefined): Promise<void> {
  if (twin !== undefined) fs.linkSync(native(twin), native(path));
  else if (item.meta.type === 'link') makeLink(item.meta.target ?? '', path, item.meta.linkKind);
  else if (item.meta.type === 'fifo') makeFifo(path);
  else await writeContent(fs.openSync(native(path), O_WRONLY | O_CREAT | O_EXCL, 0o600), item);
}

/** Long runs of zeros stay holes. Closes the descriptor. */
async function writeContent(descriptor: number, item: StoredItem<FileMeta>): Promise<void> {
  try {
    let end = 0;
    for await (const piece of contentOf(item)) {
      if (piece.length >= SMALLEST_HOLE_BYTES && ZEROS.subarray(0, piece.length).equals(piece)) {
        fs.ftruncateSync(descriptor, end + piece.length);
      } else {
        for (let at = 0; at < piece.length; ) at += fs.writeSync(descriptor, piece, at, piece.length - at, end + at);
      }
      end += piece.length;
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

function contentOf({ content }: StoredItem<FileMeta>): AsyncIterable<Uint8Array> {
  if (content === undefined) throw new Error('the backup holds only its mode and owner, not its content');
  return content.open();
}
