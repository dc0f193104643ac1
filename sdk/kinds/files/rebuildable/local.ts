import fs, { type BigIntStats } from 'node:fs';
import { namesIn, native } from '../../../system/disk/paths.ts';
import { quietly } from '../../../system/errors.ts';
import { Memo } from '../../../system/memo.ts';
import { StatRecord } from '../disk/stat-record.ts';
import { TrackedFolders } from '../repositories/tracked.ts';
import type { FilesScope } from '../scope/scope.ts';
import { type Entry, type Evidence, MOST_TEXT_BYTES, type Rebuildable } from './evidence.ts';
import { holdsPackages, judge, mayBeRebuildable } from './index.ts';

const MOST_REMEMBERED = 16;

/** Cache of package folder judgements by path and identity, each with the stat data that it depends on. */
const remembered = new Memo<{ found: Rebuildable | undefined; statRecord: StatRecord }>(MOST_REMEMBERED);

/** Judges the folders that one walk of this machine comes to. */
export class RebuildableFolders {
  readonly #tracked: TrackedFolders;

  /** A read that is only `comparing` looks for no new file to save, so the last judgement of a package folder will do. */
  constructor(
    private readonly scope: FilesScope,
    private readonly statRecord: StatRecord | undefined,
    private readonly comparing: boolean,
  ) {
    this.#tracked = new TrackedFolders(statRecord);
  }

  at(folder: string, stats: BigIntStats, names: string[]): Rebuildable | undefined {
    const { scope } = this;
    if (!mayBeRebuildable(scope, folder, names, true)) return undefined;
    if (this.#tracked.has(folder) || this.#tracked.has(whereItWas(scope, folder))) return undefined;
    if (!holdsPackages(folder, names)) return judge(new Disk(scope, folder, this.statRecord), folder, scope.home);

    const name = `${stats.ino} ${stats.birthtimeNs} ${folder}`;
    let last = remembered.get(name);
    if (!last || !((this.comparing && last.found) || last.statRecord.holds())) {
      const statRecord = new StatRecord();
      last = { found: judge(new Disk(scope, folder, statRecord), folder, scope.home), statRecord };
      remembered.set(name, last);
    }
    this.statRecord?.reliesOn(last.statRecord);
    return last.found;
  }
}

export function isRebuildable(scope: FilesScope, folder: string): boolean {
  const folders = new RebuildableFolders(scope, undefined, true);
  return (
    quietly(() => folders.at(folder, fs.lstatSync(native(folder), { bigint: true }), namesIn(folder))) !== undefined
  );
}

function whereItWas({ heldIn = '' }: FilesScope, path: string): string {
  return path.slice(heldIn.length);
}

/** This machine's disk, with all that is read of it noted in a `StatRecord`. */
class Disk implements Evidence {
  constructor(
    private readonly scope: FilesScope,
    private readonly folder: string,
    private readonly statRecord: StatRecord | undefined,
  ) {}

  names(folder: string): string[] | undefined {
    return this.#read(folder, (at, stats) => {
      if (!stats.isDirectory()) return undefined;
      const names = namesIn(at);
      this.statRecord?.listed(at, stats, names);
      return names;
    });
  }

  entry(path: string): Entry | undefined {
    return this.#read(path, (_, stats) => ({
      type: stats.isDirectory() ? 'folder' : stats.isFile() ? 'file' : 'other',
      size: Number(stats.size),
      links: Number(stats.nlink),
      modified: Number(stats.mtimeNs) / 1e6,
      changed: Number(stats.ctimeNs) / 1e6,
    }));
  }

  text(file: string): string | undefined {
    return this.#read(file, (at, stats) =>
      stats.isFile() && stats.size <= MOST_TEXT_BYTES ? fs.readFileSync(native(at), 'utf8') : undefined,
    );
  }

  #last: { path: string; stats: BigIntStats | undefined } | undefined;

  #read<Value>(path: string, use: (path: string, stats: BigIntStats) => Value): Value | undefined {
    try {
      // A folder that `rm` moved into the spool may have left its lock file behind.
      const stayed = this.scope.heldIn && !path.startsWith(`${this.folder}/`) && !fs.existsSync(native(path));
      const at = stayed ? whereItWas(this.scope, path) : path;
      if (this.#last?.path !== at) {
        this.#last = { path: at, stats: fs.lstatSync(native(at), { bigint: true, throwIfNoEntry: false }) };
        this.statRecord?.saw(at, this.#last.stats);
      }
      return this.#last.stats && use(at, this.#last.stats);
    } catch {
      this.statRecord?.doubt();
      return undefined;
    }
  }
}
