import type { BigIntStats } from 'node:fs';
import type net from 'node:net';
import type { Env } from '../doors/door.ts';

/**
 * All that differs by operating system. `test/systems/system.test.ts` checks it wherever it runs.
 *
 * On every system the client's paths start at `/` and have only that separator. On Windows they are Git Bash's:
 * `/c/Users/dev`, and `/unc/server/share` for a share. There the build gives the client `windows/modules.ts` in place
 * of Node's modules, and those translate.
 */
export interface System {
  readonly name: 'linux' | 'darwin' | 'win32';
  /** The owner that this user's files have. Windows reports 0 for every file. */
  readonly user: { uid: number; gid: number };

  /** The client's form of a path that a person, a harness or a program spelled. */
  fromNative(path: string): string;
  /** A path of the client's, spelled for another program. */
  toNative(path: string): string;
  /** A relative path from any system, with the characters replaced that a name cannot hold here. */
  portable(relative: string): string;
  /** Whether a path that a call names is known to lie on this machine's disks, or on the file server of `cwd`. */
  canLookAt(path: string, cwd: string): boolean;
  /** The process's variables, with `HOME` set and the paths that the client reads in its own form. */
  environment(variables: Env): Env;
  /** The folder in which programs keep this user's settings. On Windows, `HOME` differs from one shell to the next. */
  settingsHome(env: Env): string | undefined;
  /** The value that a program would find under this name. */
  variable(env: Env, name: string): string | undefined;
  /** Where the `PATH` has a program. */
  findProgram(name: string, env: Env): string | undefined;
  /** The command that opens a link in the user's browser. */
  opener(env: Env): string[];

  /** The permissions to save for the `mode` of `lstat`. On Windows, the usual ones, less writing if it is read-only. */
  modeOf(mode: number): number;
  /** Closes a new file or folder to other users, where its mode does not. */
  makePrivate(path: string): void;
  /** Makes the names in a folder outlast a crash. */
  syncFolder(folder: string): void;

  /** Listens so that only this user can connect. `file` lies in a private folder, and exists while the server does. */
  listen(server: net.Server, file: string): Promise<void>;
  /** What to give `net.connect` to reach the server of `listen`. */
  addressOf(file: string): string;
  /** Whether one side of such a connection can end while the other goes on. */
  readonly halfCloses: boolean;
}

/** The calls on files that Node lacks. None follows a symbolic link at the end of a path. */
export interface DiskCalls {
  readXattrs(path: string): Xattrs | undefined;
  /** A short value, or `undefined` if there is none, whatever the cause. */
  readXattr(path: string, name: string): Buffer | undefined;
  writeXattr(path: string, name: string, base64: string | undefined): void;
  /** In nanoseconds, which Node's own `utimes` drops. */
  setModified(path: string, time: bigint): void;
  /** A subset of `lstat` in half the time, since it skips Node's object allocation. `undefined` on any failure. */
  quickStat(path: string): Stamping | undefined;
  /** Whether the file is open anywhere but at this descriptor, in any process of any user. `undefined` if unknown. */
  isOpenElsewhere(descriptor: number): boolean | undefined;
  /** The open descriptors of files with this name, as far as this user may know. Call the result for each path. */
  openFiles(): (path: string) => Descriptor[];
  /** Makes a new file that shares the blocks of another, in one step. Only on APFS: elsewhere it gives `false`. */
  clone(from: string, to: string): boolean;
  makeFifo(path: string): void;
  /** What Windows needs to know to make a link again, if it is not one to a file. */
  linkKind(path: string): LinkKind | undefined;
  makeLink(target: string, path: string, kind: LinkKind | undefined): void;
  /** The system's own SQLite library. */
  readonly sqliteLibrary: string;
}

/** Values in base64, by name, in the order of the names. */
export type Xattrs = Record<string, string>;

export type Stamping = Pick<BigIntStats, 'ino' | 'size' | 'mtimeNs' | 'ctimeNs'>;

export type LinkKind = 'junction' | 'dir';

/** A program that has a file open. */
export interface Holder {
  /** Such as `node (process 123)`. */
  program: string;
  /** `append`: it only adds to the file, as to a log. `update`: it reads and writes anywhere, as in a database. */
  access: 'read' | 'append' | 'update';
}

/** A file descriptor that a process holds open. */
export interface Descriptor {
  /** The path as that process sees it, which in a container differs from ours. */
  path: string;
  /** `undefined` once the descriptor is closed. `named` means that the file is known not to be unlinked. */
  details(): (Holder & { inode: bigint; named?: boolean }) | undefined;
}
