import fs from 'node:fs';
import type { FileEffect } from '../../../shared/protocol/planning/effect.ts';
import { isCredential } from '../../../shared/tools/credential-files.ts';
import { Omissions } from '../../kinds/common/omissions.ts';
import { databaseOf, hasRebuildableName, isDatabase, isRebuildable } from '../../kinds/files/index.ts';
import { isGitDir } from '../../system/disk/git-folder.ts';
import { baseName, child, isWithin, namesIn, native, parent } from '../../system/disk/paths.ts';
import { quietly } from '../../system/errors.ts';
import { Memo } from '../../system/memo.ts';
import type { Ignored } from './ignored.ts';
import type { Head } from './journal.ts';
import type { Saving } from './saving.ts';
import { Touched } from './touched.ts';

/** Past this many paths, a folder that the call made counts as the call's as a whole, which bounds memory. */
const MOST_TOUCHED = 100_000;
const SYNCS_BEFORE_NEIGHBOURS = 16;
const MOST_NEIGHBOURS = 2000;
const NEIGHBOUR_BYTES = 64 << 10;

/** A folder whose files are not saved one by one. */
interface Unit {
  folder: string;
  /** `rebuildable`: a tool can make it again. `new`: the same, and the call made it. `git`: a repository's own. */
  type: 'rebuildable' | 'new' | 'git';
}

export interface Surroundings {
  saving: Saving;
  scope: Head['scope'];
  ignored: Ignored;
  /** The folders that the snapshot before the call left out as rebuildable. */
  isLeftOut(folder: string): boolean;
  isKernelWatching(): boolean;
  /** Tells the call's programs to report nothing more at or below a path. */
  silence(path: string): void;
  /** Saves a file as a step of its own, after all that was saved so far. */
  saveAgain(path: string): Promise<void>;
}

/** Decides what to save for each effect on a file, and remembers what the call touched. */
export class FileEffects {
  readonly touched = new Touched();
  /** Paths that the call touched, and whose state only an earlier step may hold. */
  readonly leftToEarlier = new Set<string>();
  /** By folder: the outermost unit that holds it. */
  readonly #units = new Memo<Unit | null>();

  /** The folders whose small files have been saved together. */
  readonly #neighbourhoods = new Memo<true>();
  readonly #omissions: Omissions;

  constructor(private readonly around: Surroundings) {
    this.#omissions = new Omissions(around.scope);
  }

  /** Throws `Refused` if the effect must not happen. */
  async save(reported: FileEffect): Promise<void> {
    const { saving, ignored } = this.around;
    const housekeeping = ignored.housekeepingAround(reported.path);
    if (housekeeping) return this.around.silence(housekeeping);
    const unit = this.#unitOf(reported.does === 'remove' && reported.recursive ? reported.path : parent(reported.path));
    if (unit && unit.type !== 'git' && unit.folder !== reported.path) return this.#saveRebuildable(unit);

    // SQLite keeps a part of a database in the files beside it.
    const database = databaseOf(reported.path);
    const effect: FileEffect = database ? { does: 'write', path: database } : reported;
    const { does, path, recursive } = effect;
    const isObject = unit && isWithin(path, `${unit.folder}/objects`);
    if (unit?.type === 'git' && !isObject) await this.#saveRepository(unit.folder);

    if (does === 'create') saving.absent(path, recursive);
    else {
      if (!recursive && !unit && does !== 'attributes' && !saving.has({ path })) await this.#saveNeighbours(path);
      const root = {
        path,
        recursive,
        metadata: does === 'attributes' || undefined,
        moved: does === 'move' || undefined,
      };
      if (!(await saving.files([root], does === 'write' || does === 'attributes'))) this.leftToEarlier.add(path);
    }
    const isForeign = does !== 'create' && !recursive && this.#isForeign(path);
    if (this.touched.note(effect) || isForeign) await this.around.saveAgain(path);
    if (isForeign) this.touched.contest(path);
    if (this.touched.size > MOST_TOUCHED && saving.isNew(parent(path))) this.#takeWhole(parent(path));
  }

  /** Whether someone else put this file into a folder that the call made. The kernel has seen all of the call's own. */
  #isForeign(path: string): boolean {
    const { saving, isKernelWatching } = this.around;
    if (!isKernelWatching() || !saving.isNew(path) || this.touched.has(path)) return false;
    return quietly(() => fs.lstatSync(native(path)).isFile()) === true;
  }

  /**
   * Each save waits for the disk. Once a call has gone through many files one by one, the small ones beside the next
   * are saved with it.
   */
  async #saveNeighbours(path: string): Promise<void> {
    const { saving, ignored } = this.around;
    const folder = parent(path);
    if (saving.syncs < SYNCS_BEFORE_NEIGHBOURS || this.#neighbourhoods.has(folder)) return;
    const isWorthIt = (file: string): boolean => {
      const stats = saving.has({ path: file }) ? undefined : quietly(() => fs.lstatSync(native(file)));
      if (!stats?.isFile() || stats.size > NEIGHBOUR_BYTES) return false;
      return (
        !isCredential(file) &&
        !ignored.has(file) &&
        !databaseOf(file) &&
        !isDatabase(file) &&
        !this.#omissions.excluded(file)
      );
    };
    const names = quietly(() => namesIn(folder)) ?? [];
    const files = names
      .map((name) => child(folder, name))
      .filter(isWorthIt)
      .slice(0, MOST_NEIGHBOURS);
    if (files.length < MOST_NEIGHBOURS) this.#neighbourhoods.set(folder, true);
    for (const file of files) this.touched.foresee(file);
    await saving.files(
      files.map((file) => ({ path: file })),
      true,
    );
  }

  /** What git shows depends on several files at once, so all but the objects are saved together. */
  async #saveRepository(folder: string): Promise<void> {
    const { saving } = this.around;
    if (saving.has({ path: `${folder}/refs`, recursive: true })) return;
    const names = new Set([...(quietly(() => namesIn(folder)) ?? []), 'refs', 'packed-refs', 'logs']);
    const roots = [...names].filter((name) => !['objects', 'modules', 'lfs'].includes(name) && !name.endsWith('.lock'));
    await saving.files(
      roots.map((name) => ({ path: child(folder, name), recursive: true })),
      true,
    );
  }

  /** Only what a person put into such a folder is saved, by the snapshot or else now. */
  async #saveRebuildable({ folder, type }: Unit): Promise<void> {
    if (type === 'rebuildable' && this.around.isLeftOut(folder)) this.leftToEarlier.add(folder);
    else await this.around.saving.files([{ path: folder, recursive: true }], true);
    this.#takeWhole(folder);
  }

  #takeWhole(folder: string): void {
    this.touched.note({ does: 'write', path: folder, recursive: true });
    this.around.silence(folder);
  }

  #unitOf(folder: string): Unit | undefined {
    if (folder === '/') return undefined;
    let unit = this.#units.get(folder);
    if (unit === undefined) {
      const outer = this.#unitOf(parent(folder));
      const type = outer && outer.type !== 'git' ? undefined : this.#typeOf(folder);
      unit = (type ? { folder, type } : outer) ?? null;
      this.#units.set(folder, unit);
    }
    return unit ?? undefined;
  }

  #typeOf(folder: string): Unit['type'] | undefined {
    const { saving, scope, isLeftOut } = this.around;
    if (saving.isNew(folder)) return hasRebuildableName(baseName(folder)) ? 'new' : undefined;
    if (isGitDir(folder)) return 'git';
    const mayBe = hasRebuildableName(baseName(folder)) || fs.existsSync(native(`${folder}/pyvenv.cfg`));
    return mayBe && (isLeftOut(folder) || isRebuildable({ ...scope, roots: [] }, folder)) ? 'rebuildable' : undefined;
  }
}
