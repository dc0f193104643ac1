import fs from 'node:fs';
import { constants, endianness } from 'node:os';
import { getSystemErrorName } from 'node:util';
import koffi from 'koffi';
import { hasRawBytes, nameFromBytes, nameToBytes } from '../../../../shared/format/names.ts';
import { native } from '../../disk/paths.ts';
import { quietly } from '../../errors.ts';
import type { DiskCalls } from '../system.ts';
import { byName, descriptorsByLsof, descriptorsInProc } from './open-files.ts';

const MAC = process.platform === 'darwin';
const AT_FDCWD = MAC ? -2 : -100;
const AT_SYMLINK_NOFOLLOW = MAC ? 0x20 : 0x100;
const AT_NO_AUTOMOUNT = 0x800;
const UTIME_OMIT = MAC ? -2n : (1n << 30n) - 2n;
const [XATTR_NOFOLLOW, CLONE_NOFOLLOW] = [1, 1];
const [F_SETSIG, F_SETLEASE, F_WRLCK, F_UNLCK] = [10, 1024, 1, 2];
const NANOSECONDS = 1_000_000_000n;

type Call = (...args: unknown[]) => number | bigint;

const BYTES = 'const void *';
const NAME = 'const char *';

/** Linux's `struct statx` is the same on every processor, but for the order of bytes. */
const STATX_AT = { ino: 32, size: 40, ctime: 96, mtime: 112 };
const STATX_BASIC = 0x7ff;
const statxBytes = new Uint8Array(256);
const statxFields = new DataView(statxBytes.buffer);

/** The system sets these itself, and does not let them be put back. The last is our own note on a database. */
export const SYSTEM_XATTRS =
  /^(security\.(selinux|ima|evm)|system\.nfs4_acl|com\.apple\.(provenance|macl)|user\.unregret\.counters)$/;

/** Linux's and macOS's. */
export function posixCalls(): DiskCalls {
  const libc = koffi.load(null);
  const utimensat: Call = libc.func('utimensat', 'int', ['int', NAME, 'const int64_t *', 'int']);
  const mkfifo: Call = libc.func('mkfifo', 'int', [NAME, 'int']);
  const fcntl: Call = libc.func('fcntl', 'int', ['int', 'int', 'long']);
  // Node's `COPYFILE_FICLONE` makes an ordinary copy on macOS.
  const clonefile: Call | undefined = MAC ? libc.func('clonefile', 'int', [NAME, NAME, 'uint32_t']) : undefined;
  const chflags: Call | undefined = MAC ? libc.func('chflags', 'int', [NAME, 'uint32_t']) : undefined;
  const statx: Call | undefined =
    endianness() === 'LE' ? quietly(() => libc.func('statx', 'int', ['int', NAME, 'int', 'int', 'void *'])) : undefined;

  /** Linux has an `l` variant of each. macOS has one function, with a position and flags after the same arguments. */
  function xattrCall(name: string, result: string, parameters: string[], linuxTail: number[], macTail: number[]): Call {
    const tail = MAC ? macTail : linuxTail;
    const call: Call = libc.func(MAC ? name : `l${name}`, result, [...parameters, ...tail.map(() => 'int')]);
    return tail.length === 0 ? call : (...args) => call(...args, ...tail);
  }

  const listxattr = xattrCall('listxattr', 'intptr_t', [NAME, 'void *', 'size_t'], [], [XATTR_NOFOLLOW]);
  const getxattr = xattrCall('getxattr', 'intptr_t', [NAME, NAME, 'void *', 'size_t'], [], [0, XATTR_NOFOLLOW]);
  const setxattr = xattrCall('setxattr', 'int', [NAME, NAME, BYTES, 'size_t'], [0], [0, XATTR_NOFOLLOW]);
  const removexattr = xattrCall('removexattr', 'int', [NAME, NAME], [], [XATTR_NOFOLLOW]);

  return {
    readXattrs(path: string) {
      const file = terminated(path);
      // Most files have none, and some file systems cannot have any.
      if (listxattr(file, null, 0) <= 0) return undefined;
      const list = fetched((buffer, size) => listxattr(file, buffer, size), 'listxattr', path);
      const names = nameFromBytes(list)
        .split('\0')
        .filter((name) => name !== '' && !SYSTEM_XATTRS.test(name));
      const valueFor = (name: string): string =>
        fetched((buffer, size) => getxattr(file, terminated(name), buffer, size), 'getxattr', path).toString('base64');
      return names.length > 0 ? Object.fromEntries(names.sort().map((name) => [name, valueFor(name)])) : undefined;
    },

    readXattr(path: string, name: string): Buffer | undefined {
      const value = Buffer.alloc(256);
      const length = Number(getxattr(terminated(path), name, value, value.length));
      return length < 0 ? undefined : value.subarray(0, length);
    },

    writeXattr(path: string, name: string, base64: string | undefined): void {
      const value = Buffer.from(base64 ?? '', 'base64');
      if (base64 === undefined) checked(removexattr(terminated(path), terminated(name)), 'removexattr', path);
      else checked(setxattr(terminated(path), terminated(name), value, value.length), 'setxattr', path);
    },

    setModified(path: string, time: bigint): void {
      const nanoseconds = ((time % NANOSECONDS) + NANOSECONDS) % NANOSECONDS;
      const times = BigInt64Array.of(0n, UTIME_OMIT, (time - nanoseconds) / NANOSECONDS, nanoseconds);
      checked(utimensat(AT_FDCWD, terminated(path), times, AT_SYMLINK_NOFOLLOW), 'utimensat', path);
    },

    quickStat(path: string) {
      if (statx?.(AT_FDCWD, terminated(path), AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC, statxBytes) !== 0)
        return;
      const timeAt = (at: number): bigint =>
        statxFields.getBigInt64(at, true) * NANOSECONDS + BigInt(statxFields.getUint32(at + 8, true));
      const [ino, size] = [statxFields.getBigInt64(STATX_AT.ino, true), statxFields.getBigInt64(STATX_AT.size, true)];
      return { ino, size, mtimeNs: timeAt(STATX_AT.mtime), ctimeNs: timeAt(STATX_AT.ctime) };
    },

    // Linux grants a write lease only on a file with no other descriptor, to its owner, and on a disk that has leases.
    isOpenElsewhere(descriptor: number): boolean | undefined {
      if (process.platform !== 'linux') return undefined;
      // A program that opens the file during the lease sends us a signal, and the default one would end this process.
      if (fcntl(descriptor, F_SETSIG, constants.signals.SIGURG) !== 0) return undefined;
      if (fcntl(descriptor, F_SETLEASE, F_WRLCK) !== 0) return koffi.errno() === constants.errno.EAGAIN || undefined;
      fcntl(descriptor, F_SETLEASE, F_UNLCK);
      return false;
    },

    makeFifo(path: string): void {
      checked(mkfifo(terminated(path), 0o600), 'mkfifo', path);
    },

    openFiles: () => byName(MAC ? descriptorsByLsof : descriptorsInProc),
    clone(from, to) {
      if (clonefile?.(terminated(from), terminated(to), CLONE_NOFOLLOW) !== 0) return false;
      // The clone of a locked file is locked too, and could not be removed.
      chflags?.(terminated(to), 0);
      return true;
    },
    linkKind: () => undefined,
    makeLink: (target, path) => fs.symlinkSync(native(target), native(path)),
    sqliteLibrary: MAC ? '/usr/lib/libsqlite3.dylib' : 'libsqlite3.so.0',
  };
}

function terminated(name: string): Uint8Array | string {
  return hasRawBytes(name) ? nameToBytes(`${name}\0`) : name;
}

/** Asks for the size, then for the bytes. */
function fetched(call: (buffer: Buffer | null, size: number) => number | bigint, name: string, path: string): Buffer {
  const buffer = Buffer.alloc(checked(call(null, 0), name, path));
  return buffer.subarray(0, checked(call(buffer, buffer.length), name, path));
}

function checked(result: number | bigint, name: string, path: string): number {
  if (result >= 0) return Number(result);
  const code = getSystemErrorName(-koffi.errno());
  throw Object.assign(new Error(`${code}: ${name} '${path}'`), { code });
}
