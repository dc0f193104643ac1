import fs from 'node:fs';
import { errorCode, quietly } from '../../errors.ts';
import type { Descriptor, DiskCalls } from '../system.ts';
import {
  call,
  checked,
  FILE_WRITE_ATTRIBUTES,
  GENERIC_READ,
  lastError,
  SHARE_DELETE,
  SHARE_READ,
  withHandle,
} from './kernel.ts';
import { forKernel, toWindows } from './paths.ts';

/** Windows' attributes are saved as extended attributes, which other systems can hold. Read-only is in the mode. */
const ATTRIBUTES = { 'user.windows.hidden': 0x2, 'user.windows.system': 0x4 };
const SET = Buffer.from('1');
const [FOLDER, NORMAL] = [0x10, 0x80];
const [ATTRIBUTES_AND_TAG, JUNCTION_TAG] = [9, 0xa0000003];
/** Windows counts 100 nanoseconds since 1601. */
const TICKS_BEFORE_1970 = 116_444_736_000_000_000n;

export const windowsCalls: DiskCalls = {
  readXattrs(path) {
    const attributes = Math.max(0, call('GetFileAttributesW', forKernel(path)));
    const names = Object.entries(ATTRIBUTES).flatMap(([name, bit]) => (attributes & bit ? name : []));
    return names.length > 0 ? Object.fromEntries(names.map((name) => [name, SET.toString('base64')])) : undefined;
  },

  readXattr: (path, name) => (name in ATTRIBUTES && windowsCalls.readXattrs(path)?.[name] ? SET : undefined),

  writeXattr(path, name, base64) {
    if (!Object.hasOwn(ATTRIBUTES, name)) throw unsupported('extended attributes', path);
    const [native, bit] = [forKernel(path), ATTRIBUTES[name as keyof typeof ATTRIBUTES]];
    const attributes = call('GetFileAttributesW', native);
    if (attributes < 0) throw lastError('GetFileAttributesW', path);
    const others = attributes & ~(bit | NORMAL);
    checked('SetFileAttributesW', path, native, (base64 === undefined ? others : others | bit) || NORMAL);
  },

  setModified(path, time) {
    const ticks = BigInt64Array.of(time / 100n + TICKS_BEFORE_1970);
    withHandle(forKernel(path), FILE_WRITE_ATTRIBUTES, (handle) =>
      checked('SetFileTime', path, handle, null, null, ticks),
    );
  },

  clone: () => false,
  quickStat: () => undefined,
  isOpenElsewhere: () => undefined,
  openFiles: () => writerOf,

  makeFifo(path) {
    throw unsupported('FIFOs', path);
  },

  linkKind: (path) =>
    withHandle(forKernel(path), 0, (handle) => {
      const found = Buffer.alloc(8);
      checked('GetFileInformationByHandleEx', path, handle, ATTRIBUTES_AND_TAG, found, found.length);
      return found.readUInt32LE(4) === JUNCTION_TAG ? 'junction' : found.readUInt32LE(0) & FOLDER ? 'dir' : undefined;
    }),

  makeLink(target, path, kind) {
    try {
      fs.symlinkSync(toWindows(target) ?? target, forKernel(path), kind);
    } catch (cause) {
      if (errorCode(cause) !== 'EPERM' || kind === 'junction') throw cause;
      throw new Error('Windows lets you make a symbolic link only in Developer Mode or as an administrator', { cause });
    }
    if (!quietly(() => fs.lstatSync(forKernel(path)))) throw unsupported('links on this disk', path);
  },

  sqliteLibrary: 'winsqlite3.dll',
};

/** Windows refuses a reader that shares no writing while any program of any user has the file open to write. */
function writerOf(path: string): Descriptor[] {
  const native = forKernel(path);
  const details: Descriptor['details'] = () => {
    const stats = quietly(() => fs.lstatSync(native, { bigint: true, throwIfNoEntry: false }));
    try {
      if (stats?.isFile()) withHandle(native, GENERIC_READ, () => {}, SHARE_READ | SHARE_DELETE);
    } catch (error) {
      if (stats && errorCode(error) === 'EBUSY')
        return { program: 'a program', access: 'update', inode: stats.ino, named: true };
    }
    return undefined;
  };
  return [{ path, details }];
}

function unsupported(what: string, path: string): Error {
  return Object.assign(new Error(`ENOTSUP: Windows has no ${what}, '${path}'`), { code: 'ENOTSUP' });
}
