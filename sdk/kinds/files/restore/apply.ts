import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { mayBeDatabase } from '../../../system/disk/descriptors.ts';
import { lstat, native, parent } from '../../../system/disk/paths.ts';
import { errorCode } from '../../../system/errors.ts';
import { system } from '../../../system/os/index.ts';
import { ifPresent } from '../../../system/own-files.ts';
import { failed, Unwritten } from '../../common/attempt.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { Outcome, Restoring, StoredItem } from '../../driver.ts';
import { SETTLED_MILLISECONDS } from '../disk/content.ts';
import { type FileChange, isFolder, isUnfinished, sameContent, UNFINISHED_MODE } from '../disk/meta.ts';
import { removeBytecodeOf } from '../rebuildable/bytecode.ts';
import { Depth, depthAt, type FilesScope } from '../scope/scope.ts';
import { isDatabase, keepStrayLog, removeLogs } from '../sqlite/sqlite.ts';
import { HardLinks, inWritingOrder, UNLINKED } from './hard-links.ts';
import { type FolderMove, moveBack, moveInto, openMoves, strandedFolders } from './moves.ts';
import { heldOpen, Obstacles, stillWriting } from './obstacles.ts';
import { restoreOpenDatabase } from './sqlite.ts';
import { canMarkUnfinished, fill, overwrite, replace, type Shortfall, setAttributes, unlock } from './write.ts';

const WORTH_A_STAMP_BYTES = 64 << 20;

type Source = Pick<Restoring<FileMeta, Pick<FilesScope, 'roots'>>, 'scope' | 'saved' | 'gapAt'>;

/**
 * Writes a batch of changes, which come in key order. What is missing comes back before anything is replaced or
 * removed, so that when a backup turns out damaged, a moved file's only good copy is still there.
 */
export async function applyFiles(changes: FileChange[], source: Source): Promise<Outcome[]> {
  const batch = new Batch(changes, source);
  const inScope = changes.filter((change) => batch.admits(change));
  const folders = inScope.filter(({ from, to }) => isFolder(from) || isFolder(to));
  const others = inScope.filter(({ from, to }) => !isFolder(from) && !isFolder(to));
  const leaving = inScope.filter(({ from, to }) => !to || (isFolder(from) && !isFolder(to)));
  const stranded = await strandedFolders(inScope, source);

  for (const change of folders) await batch.attempt(change, () => batch.openFolder(change));
  await batch.moveOpenFiles(others);
  for (const change of inWritingOrder(others).flat()) await batch.attempt(change, () => batch.write(change));
  for (const move of stranded) await batch.moveFolderBack(move);
  const leavingFiles = leaving.filter(({ from }) => !isFolder(from));
  for (const change of leavingFiles) await batch.attempt(change, () => batch.remove(change));
  removeBytecodeOf(leavingFiles, inScope);
  for (const change of leaving.reverse())
    if (isFolder(change.from)) await batch.attempt(change, () => batch.remove(change));
  for (const change of folders.reverse()) {
    if (isFolder(change.to)) await batch.attempt(change, () => batch.closeFolder(change));
  }
  const outcomes = batch.finish();
  // Wait until the files can be stamped. Their two further reads, for the check and the undo's record, then cost one.
  if (changes.some(({ to }) => (to?.content?.size ?? 0) > WORTH_A_STAMP_BYTES))
    await sleep(SETTLED_MILLISECONDS.fine + 1);
  return outcomes;
}

class Batch {
  readonly #outcomes = new Map<string, Outcome>();
  /** Folders that are known to be real ones, with no link above them. */
  readonly #folders = new Set(['/']);
  readonly #madeFolders = new Set<string>();
  /** Extra actions on folders, beyond their own changes. Run at the end, deepest first. */
  readonly #finally = new Map<string, () => void>();
  readonly #lostDigests = new Set<string | undefined>();
  /** The former paths of the rebuildable folders that have been moved back. */
  readonly #movedBack = new Set<string>();
  readonly #links = new HardLinks();
  readonly #obstacles = new Obstacles();
  /** Why an item that was written may read back differently. */
  readonly #excuses = new Map<string, string>();
  readonly #namesByInode = new Map<string | undefined, number>();

  constructor(
    private readonly changes: FileChange[],
    private readonly source: Source,
  ) {
    for (const { to } of changes)
      this.#namesByInode.set(to?.meta.inode, (this.#namesByInode.get(to?.meta.inode) ?? 0) + 1);
  }

  /** Refuses to write outside the record's scope, whoever wrote the record. */
  admits({ key, to }: FileChange): boolean {
    const isPlain = (to?.key ?? key) === key && system.fromNative(key) === key;
    if (isPlain && depthAt(this.source.scope, key) !== Depth.none) return true;
    this.#outcomes.set(key, { key, status: 'failed', detail: 'it lies outside what the backup was made of' });
    return false;
  }

  async attempt({ key, to }: FileChange, work: () => Promise<Shortfall> | Shortfall): Promise<void> {
    if (this.#outcomes.has(key)) return;
    try {
      await this.#enter(parent(key), to !== undefined);
      const shortfall = await work();
      if (shortfall) this.#outcomes.set(key, { key, status: 'recreated', detail: shortfall, final: true });
    } catch (error) {
      this.#outcomes.set(key, { key, ...failed(error) });
      if (to?.content?.size) this.#lostDigests.add(to.content.digest);
    }
  }

  async openFolder(change: FileChange): Promise<Shortfall> {
    const { key, from } = change;
    if (isFolder(from)) {
      const mode = unlock(key, 0o700);
      if (mode !== undefined) this.#finally.set(key, () => ifPresent(() => fs.chmodSync(native(key), mode)));
    } else {
      if (from) await this.#unlink(change, 'conflict');
      else await this.#obstacles.look(change);
      fs.mkdirSync(native(key), UNFINISHED_MODE);
      if (canMarkUnfinished(key)) this.#madeFolders.add(key);
    }
    return undefined;
  }

  closeFolder({ key, from, to }: FileChange): Shortfall {
    this.#finally.delete(key);
    return to && setAttributes(key, to.meta, { time: !from || !isFolder(from) || isUnfinished(from) });
  }

  async moveOpenFiles(changes: FileChange[]): Promise<void> {
    for (const move of openMoves(changes, this.#obstacles.holders)) {
      const { missing, leaving, program } = move;
      await this.attempt(missing, async () => {
        await this.#enter(parent(leaving.key), false);
        await this.#obstacles.look(missing);
        moveBack(move);
        const detail = `it was moved back, with what ${program} has written since`;
        this.#outcomes.set(missing.key, { key: missing.key, status: 'recreated', detail });
        return missing.to && setAttributes(missing.key, missing.to.meta, { time: false });
      });
    }
  }

  async moveFolderBack(move: FolderMove): Promise<void> {
    const { from, to } = move;
    await this.attempt({ key: parent(from) }, async () => {
      await this.#enter(parent(from), false);
      await this.#enter(parent(to), true);
      moveInto(move);
      this.#excuses.set(to, `it was moved back from ${from}`);
      this.#movedBack.add(from);
      return undefined;
    });
  }

  async write(change: FileChange): Promise<Shortfall> {
    const { key, from } = change;
    const item = change.to as StoredItem<FileMeta>;
    const { inode, mtime } = item.meta;
    if (from && sameContent(from, item) && (from.meta.inode === inode || !item.content)) {
      this.#obstacles.noteWritten(lstat(key));
      return setAttributes(key, item.meta, { time: from.meta.mtime !== mtime });
    }
    const former = this.#obstacles.holders.writerOfFormer(key);
    const logger = from || former ? undefined : this.#obstacles.holders.writerOf(`${key}-wal`);
    if (logger)
      throw new Unwritten('conflict', `${logger.program} has it open under the name it was moved to. Move it back`);
    const isNew = item.meta.type === 'file' && inode === undefined && this.#madeFolders.has(parent(key));
    const shortfall = await (isNew ? fill(item) : this.#writeOver(change, item));
    this.#links.note(item);
    return [former && stillWriting(former.program), shortfall].filter(Boolean).join('. Also, ') || undefined;
  }

  async #writeOver(change: FileChange, item: StoredItem<FileMeta>): Promise<Shortfall> {
    const { key, from } = change;
    const { type, inode, links = 1 } = item.meta;
    this.#spareOnlyCopy(from);
    const { stats, database, holder, confirm } = await this.#obstacles.look(change);
    const linked = stats !== undefined && inode !== undefined && from?.meta.inode === inode;
    if (linked && this.#links.restoredName(item)) return undefined;
    // An in-place write changes every hard link to the file, and links added later are not the call's.
    const mayOverwrite = type === 'file' && stats?.isFile() && (linked || stats.nlink === 1n);
    if (linked) this.#obstacles.noteWritten(stats);

    if (holder && mayOverwrite && database && from) {
      this.#excuses.set(key, `it was put back through SQLite, and ${holder.program} has gone on with it`);
      return restoreOpenDatabase(item, holder.program, () => this.#obstacles.checkDatabase(key, from));
    }
    if (holder && (holder.access !== 'append' || database || !mayOverwrite)) throw heldOpen('conflict', holder.program);
    if (holder) this.#excuses.set(key, `it was put back, and ${holder.program} has added to it since`);

    let setAside: Shortfall;
    const ready = (staged?: string): void => {
      confirm();
      const becomesDatabase = staged !== undefined && mayBeDatabase(item.content?.size ?? 0) && isDatabase(staged);
      if (becomesDatabase && !database) setAside = keepStrayLog(key, staged);
      if (becomesDatabase || database) removeLogs(key);
    };
    if (linked) return overwrite(item, ready);
    if (holder) return (await overwrite(item, ready)) ?? (inode && UNLINKED);
    const hadOthers = inode !== undefined && (this.#namesByInode.get(inode) ?? 0) < links;
    const twin = await this.#links.twinOf(item, hadOthers);
    if (twin && !this.#links.restoredName(item))
      this.#excuses.set(key, `it shares the mode, owner and attributes that ${twin} has now`);
    const shortfall = await replace(item, ready, twin).catch((error) => {
      // A file can be writable in a folder that is not, or be a mount point.
      if (mayOverwrite && ['EACCES', 'EBUSY', 'EPERM'].includes(errorCode(error) ?? '')) return overwrite(item, ready);
      throw error;
    });
    // Git objects are immutable, so their lost hard links don't matter.
    return shortfall ?? setAside ?? (hadOthers && !twin && !item.meta.git ? UNLINKED : undefined);
  }

  async remove(change: FileChange): Promise<Shortfall> {
    const { key, from, to } = change;
    if (!to && this.#wasMovedBack(key) && !lstat(key)) return undefined;
    try {
      if (isFolder(from)) ifPresent(() => fs.rmdirSync(native(key)));
      else await this.#unlink(change, 'kept');
    } catch (error) {
      if (errorCode(error) !== 'ENOTEMPTY') throw error;
      throw new Unwritten(to ? 'conflict' : 'kept', 'the folder still holds other things');
    }
    this.#folders.delete(key);
    this.#finally.delete(key);
    return to && this.write({ key, to });
  }

  finish(): Outcome[] {
    for (const [, settle] of [...this.#finally].sort(([a], [b]) => b.length - a.length)) settle();
    return this.changes.map(({ key }) => {
      const detail = this.#excuses.get(key);
      return this.#outcomes.get(key) ?? (detail ? { key, status: 'recreated', detail } : { key, status: 'applied' });
    });
  }

  async #unlink(change: FileChange, ifHeld: 'conflict' | 'kept'): Promise<void> {
    this.#spareOnlyCopy(change.from);
    const { stats, database, holder, confirm } = await this.#obstacles.look(change);
    if (holder && (database || stats?.nlink === 1n)) throw heldOpen(ifHeld, holder.program);
    confirm();
    if (database) removeLogs(change.key);
    if (stats) fs.unlinkSync(native(change.key));
  }

  #wasMovedBack(path: string): boolean {
    return this.#movedBack.has(path) || (path !== '/' && this.#wasMovedBack(parent(path)));
  }

  #spareOnlyCopy(item: FileChange['from']): void {
    if (item?.content && this.#lostDigests.has(item.content.digest)) {
      throw new Unwritten('kept', 'it has the content of a file that could not be restored');
    }
  }

  /** Checks that a folder is reached through no link, which could lead anywhere, and makes it if it is needed. */
  async #enter(folder: string, make: boolean): Promise<void> {
    if (this.#folders.has(folder)) return;
    await this.#enter(parent(folder), make);
    const stats = fs.lstatSync(native(folder), { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) throw new Unwritten('conflict', `${folder} is no longer a folder`);
    if (stats === undefined) {
      if (!make) return;
      const saved = await this.source.saved(folder);
      fs.mkdirSync(native(folder), isFolder(saved) ? 0o700 : 0o777);
      if (saved && isFolder(saved)) this.#finally.set(folder, () => setAttributes(folder, saved.meta));
    }
    this.#folders.add(folder);
  }
}
