import fs, { type BigIntStats } from 'node:fs';
import { Chunker } from '../../../../shared/format/chunker.ts';
import { closeFile, inodeOf, mayBeDatabase, openFile } from '../../../system/disk/descriptors.ts';
import { linkTarget, lstat, native } from '../../../system/disk/paths.ts';
import { Spellings } from '../../../system/disk/spelling.ts';
import { isOpenElsewhere } from '../../../system/disk/syscalls.ts';
import { system } from '../../../system/os/index.ts';
import type { Holder } from '../../../system/os/system.ts';
import { hashOf } from '../../../system/primitives.ts';
import { Unwritten } from '../../common/attempt.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import { stampOf } from '../disk/content.ts';
import { Holders } from '../disk/holders.ts';
import type { FileChange, FileItem } from '../disk/meta.ts';
import { isDatabase, lockedImage, namedAfter } from '../sqlite/sqlite.ts';

export function heldOpen(status: 'conflict' | 'kept', program: string, why = 'would lose what it writes'): Unwritten {
  return new Unwritten(status, `${program} has it open, and ${why}. Stop that program, then undo again`);
}

export function stillWriting(program: string): string {
  return `${program} still has the removed file open, and what it writes there is lost. Restart that program`;
}

const changedMeanwhile = (): Error => new Unwritten('conflict', 'it was changed while the undo ran');

/** What exists at a key just before it is written. */
export interface Present {
  stats?: BigIntStats;
  database?: boolean;
  /** A program that would go on writing to the old file if this one were replaced, or any that has a database open. */
  holder?: Holder;
  /** Throws if the entry has changed since it was checked. Call just before replacing or removing it. */
  confirm(): void;
}

/** Finds what a write must not destroy: a change since the item was judged, and programs that have the file open. */
export class Obstacles {
  readonly holders = new Holders();
  /** Files with several names that this undo has written through one of them. */
  readonly #written = new Set<string>();

  noteWritten(stats: BigIntStats | undefined): void {
    if (stats && stats.nlink > 1n) this.#written.add(inodeOf(stats));
  }

  isWritten(stats: BigIntStats | undefined): boolean {
    return stats !== undefined && this.#written.has(inodeOf(stats));
  }

  /** Throws unless the key is vacant, or still holds what was judged. An open database is left to `checkDatabase`. */
  async look({ key, from }: FileChange): Promise<Present> {
    this.#spareOpenJournal(key);
    const stats = lstat(key);
    if (stats === undefined) return { confirm: () => confirmStamp(key, undefined) };
    if (from === undefined) {
      const name = new Spellings().of(key);
      throw new Unwritten('conflict', `${name === key ? 'something else' : name} is in its place`);
    }
    if (!isOfType(stats, from.meta.type)) throw changedMeanwhile();
    if (from.meta.type === 'link' && linkTarget(key) !== from.meta.target) throw changedMeanwhile();
    if (!stats.isFile()) return { stats, confirm: () => {} };
    if (mayBeDatabase(stats.size) && isDatabase(key)) return this.#lookAtDatabase(key, from, stats);

    // A packed ref reads with the time of `packed-refs`, and a loose file in its place is later work too.
    const asJudged =
      String(stats.mtimeNs) === from.meta.mtime && Number(stats.size) === (from.content?.size ?? Number(stats.size));
    if (!asJudged && !this.isWritten(stats)) throw changedMeanwhile();
    return { stats, holder: this.holders.writerOf(key), confirm: () => confirmStamp(key, stats) };
  }

  /** A commit to the log changes neither the size nor the time of a database, so only its content can tell. */
  async checkDatabase(key: string, from: FileItem): Promise<void> {
    let digest = '';
    for await (const chunk of new Chunker().cut(lockedImage(key))) digest += hashOf(chunk);
    if (from.content && digest !== from.content.digest) throw changedMeanwhile();
  }

  /**
   * An empty journal is an item of its own, but keep it while the database is open: the next transaction may be writing
   * it.
   */
  #spareOpenJournal(key: string): void {
    const database = namedAfter(key);
    const stats = database !== undefined && isDatabase(database) ? lstat(database) : undefined;
    const holder = database !== undefined && stats && this.#connection(database, stats);
    if (holder) throw new Unwritten('kept', `it belongs to a database that ${holder.program} has open`);
  }

  async #lookAtDatabase(key: string, from: FileItem, stats: BigIntStats): Promise<Present> {
    const holder = this.#connection(key, stats);
    if (holder) return { stats, database: true, holder, confirm: () => {} };
    const log = lstat(`${key}-wal`);
    if (!this.isWritten(stats)) await this.checkDatabase(key, from);
    const confirm = (): void => {
      if (this.#connection(key, stats)) throw new Unwritten('conflict', 'a program opened it while the undo ran');
      confirmStamp(`${key}-wal`, log);
      confirmStamp(key, stats);
    };
    return { stats, database: true, confirm };
  }

  /** Asks the kernel, which also sees other users' programs. Falls back to the log's index as a sign of one. */
  #connection(key: string, stats: BigIntStats): Holder | undefined {
    const descriptor = openFile(key, stats);
    const open = isOpenElsewhere(descriptor);
    closeFile(descriptor, stats);
    if (open === false) return undefined;
    const unseen = open ?? (Number(stats.uid) !== system.user.uid && fs.existsSync(native(`${key}-shm`)));
    return this.holders.of(key)[0] ?? (unseen ? { program: 'a program', access: 'update' } : undefined);
  }
}

function confirmStamp(path: string, seen: BigIntStats | undefined): void {
  const now = lstat(path);
  // Ignore ctime: adding a hard link changes it, and this undo may have added one.
  const stampWithoutLinking = (stats: BigIntStats): string => stampOf({ ...stats, ctimeNs: 0n });
  if (now && (!seen || stampWithoutLinking(now) !== stampWithoutLinking(seen))) throw changedMeanwhile();
}

function isOfType(stats: BigIntStats, type: FileMeta['type']): boolean {
  if (type === 'file') return stats.isFile();
  return type === 'folder' ? stats.isDirectory() : type === 'link' ? stats.isSymbolicLink() : stats.isFIFO();
}
