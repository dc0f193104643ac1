import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, ifPresent, messageOf } from '../../account/disk.ts';
import type { Change, Outcome, Restoring, StoredItem } from '../driver.ts';
import { SETTLED_MILLISECONDS } from './content.ts';
import { mayBeDatabase } from './descriptors.ts';
import { HardLinks } from './hard-links.ts';
import { type FileMeta, isUnfinished, sameContent, UNFINISHED_MODE } from './meta.ts';
import { native, parent } from './paths.ts';
import { Depth, depthAt, type FilesScope } from './scope.ts';
import { removeLog } from './sqlite.ts';
import { canMarkUnfinished, fill, overwrite, replace, type Shortfall, setAttributes, unlock } from './write.ts';

const WORTH_A_STAMP_BYTES = 64 << 20;

type FileChange = Change<FileMeta>;
type Source = Pick<Restoring<FileMeta, Pick<FilesScope, 'roots'>>, 'scope' | 'saved'>;

/** Later work is in the way. */
class InTheWay extends Error {
  constructor(
    readonly status: 'conflict' | 'kept',
    message: string,
  ) {
    super(message);
  }
}

const isFolder = (item: { meta: FileMeta } | undefined): boolean => item?.meta.type === 'folder';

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

  for (const change of folders) await batch.attempt(change, () => batch.openFolder(change));
  for (const change of [...others.filter(({ from }) => !from), ...others.filter(({ from }) => from)]) {
    if (change.to) await batch.attempt(change, () => batch.write(change));
  }
  for (const change of leaving.reverse()) await batch.attempt(change, () => batch.remove(change));
  for (const change of folders.reverse()) {
    if (isFolder(change.to)) await batch.attempt(change, () => batch.closeFolder(change));
  }
  const outcomes = batch.finish();
  // The files are read twice more, for the check and for the undo's own record. With stamps, once is enough.
  if (changes.some(({ to }) => (to?.content?.size ?? 0) > WORTH_A_STAMP_BYTES))
    await sleep(SETTLED_MILLISECONDS.fine + 1);
  return outcomes;
}

class Batch {
  readonly #outcomes = new Map<string, Outcome>();
  /** Folders that are known to be real ones, with no link above them. */
  readonly #folders = new Set(['/']);
  readonly #madeFolders = new Set<string>();
  /** What to do to folders at the end, deepest first, beyond what their own changes say. */
  readonly #finally = new Map<string, () => void>();
  readonly #lostDigests = new Set<string | undefined>();
  readonly #links = new HardLinks();
  readonly #namesByInode = new Map<string | undefined, number>();

  constructor(
    private readonly changes: FileChange[],
    private readonly source: Source,
  ) {
    for (const { to } of changes)
      this.#namesByInode.set(to?.meta.inode, (this.#namesByInode.get(to?.meta.inode) ?? 0) + 1);
  }

  /** Whoever wrote the record, nothing is written outside the scope that it shows. */
  admits({ key, to }: FileChange): boolean {
    if (depthAt(this.source.scope, key) !== Depth.none && (to?.key ?? key) === key) return true;
    this.#outcomes.set(key, { key, status: 'failed', detail: 'it lies outside what the backup was made of' });
    return false;
  }

  async attempt({ key, to }: FileChange, work: () => Promise<Shortfall> | Shortfall): Promise<void> {
    if (this.#outcomes.has(key)) return;
    try {
      await this.#enter(parent(key), to !== undefined);
      const shortfall = await work();
      if (shortfall) this.#outcomes.set(key, { key, status: 'recreated', detail: shortfall });
    } catch (error) {
      const status = error instanceof InTheWay ? error.status : 'failed';
      this.#outcomes.set(key, { key, status, detail: messageOf(error) });
      if (to?.content?.size) this.#lostDigests.add(to.content.digest);
    }
  }

  openFolder({ key, from }: FileChange): Shortfall {
    if (isFolder(from)) {
      const mode = unlock(key, 0o700);
      if (mode !== undefined) this.#finally.set(key, () => ifPresent(() => fs.chmodSync(native(key), mode)));
    } else {
      if (from) fs.unlinkSync(native(key));
      fs.mkdirSync(native(key), UNFINISHED_MODE);
      if (canMarkUnfinished(key)) this.#madeFolders.add(key);
    }
    return undefined;
  }

  closeFolder({ key, from, to }: FileChange): Shortfall {
    this.#finally.delete(key);
    return to && setAttributes(key, to.meta, { time: !from || !isFolder(from) || isUnfinished(from) });
  }

  async write({ key, from, to }: FileChange): Promise<Shortfall> {
    const item = to as StoredItem<FileMeta>;
    const { inode, links = 1 } = item.meta;
    const sameInode = from?.meta.inode === inode;
    if (from && sameContent(from, item) && (sameInode || !item.content)) return setAttributes(key, item.meta);
    if (item.meta.type === 'file' && inode === undefined && this.#madeFolders.has(parent(key))) return fill(item);
    this.#spareOnlyCopy(from);

    const linked = inode !== undefined && sameInode;
    const twin = linked ? undefined : await this.#links.twinOf(item, (this.#namesByInode.get(inode) ?? 0) < links);
    const shortfall = await (linked ? overwrite(item) : replace(item, twin)).catch((error) => {
      // A file can be writable in a folder that is not, or be a mount point.
      const files = from?.meta.type === 'file' && item.meta.type === 'file';
      if (files && !linked && ['EACCES', 'EBUSY', 'EPERM'].includes(errorCode(error) ?? '')) return overwrite(item);
      throw error;
    });
    this.#links.note(item);
    if (mayBeDatabase(item.content?.size ?? 0)) removeLog(key);
    return shortfall;
  }

  async remove({ key, from, to }: FileChange): Promise<Shortfall> {
    this.#spareOnlyCopy(from);
    if (mayBeDatabase(from?.content?.size ?? 0)) removeLog(key);
    try {
      ifPresent(() => (isFolder(from) ? fs.rmdirSync : fs.unlinkSync)(native(key)));
    } catch (error) {
      if (errorCode(error) !== 'ENOTEMPTY') throw error;
      throw new InTheWay(to ? 'conflict' : 'kept', 'the folder still holds other things');
    }
    this.#folders.delete(key);
    this.#finally.delete(key);
    return to && this.write({ key, to });
  }

  finish(): Outcome[] {
    for (const [, settle] of [...this.#finally].sort(([a], [b]) => b.length - a.length)) settle();
    return this.changes.map(({ key }) => this.#outcomes.get(key) ?? { key, status: 'applied' });
  }

  #spareOnlyCopy(item: FileChange['from']): void {
    if (item?.content && this.#lostDigests.has(item.content.digest)) {
      throw new InTheWay('kept', 'it has the content of a file that could not be restored');
    }
  }

  /** Checks that a folder is reached through no link, which could lead anywhere, and makes it if it is needed. */
  async #enter(folder: string, make: boolean): Promise<void> {
    if (this.#folders.has(folder)) return;
    await this.#enter(parent(folder), make);
    const stats = fs.lstatSync(native(folder), { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) throw new InTheWay('conflict', `${folder} is no longer a folder`);
    if (stats === undefined) {
      if (!make) return;
      const saved = await this.source.saved(folder);
      fs.mkdirSync(native(folder), isFolder(saved) ? 0o700 : 0o777);
      if (saved && isFolder(saved)) this.#finally.set(folder, () => setAttributes(folder, saved.meta));
    }
    this.#folders.add(folder);
  }
}
