import fs from 'node:fs';
import { gitDirOf } from '../../../system/disk/git-folder.ts';
import { child, native, parent } from '../../../system/disk/paths.ts';
import { Memo } from '../../../system/memo.ts';
import { stampIfSettled } from '../disk/content.ts';
import type { StatRecord } from '../disk/stat-record.ts';
import { readIndex } from './index-file.ts';

const MOST_INDEXES = 32;

/** Cache of tracked folders, keyed by the index's stamp. */
const remembered = new Memo<Set<string> | undefined>(MOST_INDEXES);

/** Tells whether git tracks anything in a folder, from the index alone. Valid for one walk. */
export class TrackedFolders {
  readonly #above = new Map<string, (folder: string) => boolean>();

  constructor(private readonly statRecord: StatRecord | undefined) {}

  /** Also true if the index cannot be read. */
  has(folder: string): boolean {
    return this.#repositoryAt(parent(folder))(folder);
  }

  #repositoryAt(top: string): (folder: string) => boolean {
    let tracks = this.#above.get(top);
    if (tracks === undefined) {
      const gitDir = gitDirOf(top);
      if (gitDir === undefined) tracks = top === '/' ? (): boolean => false : this.#repositoryAt(parent(top));
      else {
        const folders = this.#foldersIn(gitDir);
        tracks = (folder) => folders?.has(folder.slice(child(top, '').length)) ?? true;
      }
      this.#above.set(top, tracks);
    }
    return tracks;
  }

  #foldersIn(gitDir: string): Set<string> | undefined {
    const stats = fs.lstatSync(native(`${gitDir}/index`), { bigint: true, throwIfNoEntry: false });
    this.statRecord?.saw(`${gitDir}/index`, stats);
    if (stats === undefined) return new Set();
    const stamp = stampIfSettled(stats);
    if (stamp && remembered.has(stamp)) return remembered.get(stamp);
    const paths = readIndex(gitDir)?.paths();
    const folders = paths && new Set<string>();
    for (const path of paths ?? []) {
      for (let above = parent(`/${path}`); above !== '/' && !folders?.has(above.slice(1)); above = parent(above)) {
        folders?.add(above.slice(1));
      }
    }
    if (stamp) remembered.set(stamp, folders);
    return folders;
  }
}
