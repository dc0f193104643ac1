import fs from 'node:fs';
import path from 'node:path';
import { isWithin, physical } from '../../system/disk/paths.ts';
import { userHome } from '../../system/home.ts';
import { ignoreDamage } from '../../vault/chunks.ts';
import { folderId } from '../capture/folder-id.ts';
import type { Context } from '../context.ts';
import type { StoredBackup } from './stored.ts';
import { first, localFileParts, under } from './versions.ts';

/** Ranks calls by how near they are to a person who runs `undo` without an id. */
export class Nearness {
  static readonly NEAREST = 0;
  static readonly ELSEWHERE = 2;
  readonly #inRepository: boolean;

  constructor(private readonly context: Context) {
    this.#inRepository = isRepository(context.workspace.root);
  }

  /**
   * This installation's calls here are the nearest. Then come another installation's, as after a lost home folder, and
   * outside any repository the calls elsewhere. `undefined` is for a call that is taken only by its id.
   */
  async of(backup: StoredBackup): Promise<number | undefined> {
    if (backup.isDisplaced || (!backup.isOwn && isOfAnotherClone(backup))) return undefined;
    // A plain backup belongs to no installation, and its undo writes nothing.
    const installation = backup.isOwn || backup.header.plain ? 0 : 1;
    if (await this.#isHere(backup)) return Nearness.NEAREST + installation;
    return this.#inRepository ? undefined : Nearness.ELSEWHERE + installation;
  }

  async #isHere(backup: StoredBackup): Promise<boolean> {
    const { workspace, cwd, env } = this.context;
    const there = backup.header.workspace;
    if (there === workspace.root) return true;
    if (!this.#inRepository) return isWithin(physical(cwd), there);
    // An agent that started elsewhere may have changed this repository. A workspace at HOME holds other projects too,
    // so narrow it to the current folder.
    const area = workspace.root === physical(userHome(env)) ? physical(cwd) : workspace.root;
    if (backup.surelyLeftAlone((key) => isWithin(key, area))) return false;
    for (const { index } of (await localFileParts(this.context, backup).catch(ignoreDamage)) ?? []) {
      if (await first(under(area, (key) => backup.changes(index, key) ?? [])).catch(ignoreDamage)) return true;
    }
    return false;
  }
}

/** Whether the repository at the call's workspace is not the one in which the call was made. */
function isOfAnotherClone({ header: { workspace, folder } }: StoredBackup): boolean {
  return folder !== undefined && isRepository(workspace) && folder !== folderId(workspace);
}

function isRepository(folder: string): boolean {
  return fs.existsSync(path.join(folder, '.git'));
}
