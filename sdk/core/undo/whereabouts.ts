import path from 'node:path';
import { namesIn, physical } from '../../system/disk/paths.ts';
import { quietly } from '../../system/errors.ts';
import { readDisposable, writeWhole } from '../../system/own-files.ts';
import { ignoreDamage } from '../../vault/chunks.ts';
import { birthOf, folderId, mayBeSameFolder } from '../capture/folder-id.ts';
import type { Place } from './move.ts';
import type { StoredBackup } from './stored.ts';

/** Finds projects' folders by their identity, which a rename keeps and a copy does not. */
export class Whereabouts {
  readonly #places = new Map<string, Promise<Place>>();
  readonly #neighbours = new Map<string, Map<string | undefined, string>>();
  /** This installation's backups as far as they have been read, newest first, and the newest of each folder. */
  readonly #read: StoredBackup[] = [];
  readonly #newest = new Map<string | undefined, number>();
  /** The folder of the oldest backup read for each path. */
  readonly #oldest = new Map<string, string>();
  readonly #file: string;

  constructor(
    accountFolder: string,
    /** With their paths as they were stored. */
    private readonly backups: AsyncIterator<StoredBackup>,
    private readonly cwd: string | undefined,
  ) {
    this.#file = path.join(accountFolder, 'moved.json');
  }

  async of(backup: StoredBackup): Promise<Place> {
    const { workspace } = backup.header;
    const folder = backup.header.folder ?? (await this.#presumedFolder(backup));
    if (folder === undefined) return { path: workspace };
    const name = `${backup.record.vault} ${folder} ${workspace}`;
    const finding = this.#places.get(name) ?? this.#find(backup, folder);
    this.#places.set(name, finding);
    const place = await finding;
    // The call that moved the folder is undone by moving it back.
    return place.path !== workspace && backup.isReported && (await removes(backup, workspace))
      ? { path: workspace }
      : place;
  }

  async #find({ header: { workspace }, isOwn }: StoredBackup, id: string): Promise<Place> {
    if (folderId(workspace) === id) return { path: workspace };
    if (!isOwn) return { path: this.#search(id, []) ?? workspace };
    const since = await this.#backupsSince(id);
    const last = since.at(-1)?.header.workspace ?? workspace;
    if (folderId(last) === id) return { path: last };
    const found = this.#search(id, [path.dirname(last)]);
    if (found === undefined && mayBeSameFolder(id, last)) return { path: last };
    // Where a call removed the folder, or a call or an undo made a new one, its history goes on at that path.
    for (const backup of since) {
      if ((backup.isReported || !found) && (await replaces(backup, id, last))) return { path: last };
    }
    if (found) this.#remember(id, found);
    return found ? { path: found } : { path: last, displaced: true };
  }

  /** Looks where the person is, where the folder was last seen, and in these folders. */
  #search(id: string, parents: string[]): string | undefined {
    // Without a time of birth, a new folder may have the same inode.
    if (!birthOf(id)) return undefined;
    const places = [readDisposable<Record<string, string>>(this.#file)?.[id] ?? '/'];
    for (let at = physical(this.cwd ?? '/'); at !== '/'; at = path.dirname(at)) places.push(at);
    const found = places.find((place) => folderId(place) === id);
    return found ?? parents.map((parent) => this.#foldersIn(parent).get(id)).find(Boolean);
  }

  #foldersIn(parent: string): Map<string | undefined, string> {
    const known = this.#neighbours.get(parent);
    if (known) return known;
    const paths = (quietly(() => namesIn(parent)) ?? []).map((name) => path.join(parent, name));
    const found = new Map(paths.map((one) => [folderId(one), one]));
    this.#neighbours.set(parent, found);
    return found;
  }

  #remember(id: string, place: string): void {
    const known = readDisposable<Record<string, string>>(this.#file);
    if (known?.[id] !== place) quietly(() => writeWhole(this.#file, JSON.stringify({ ...known, [id]: place })));
  }

  /** Version 0.1.0 noted no folder. If its path is gone, take the folder of the next backup that was made there. */
  async #presumedFolder({ id, header, isOwn }: StoredBackup): Promise<string | undefined> {
    if (!isOwn || header.plain || header.listed || folderId(header.workspace) !== undefined) return undefined;
    await this.#readUntil(() => (this.#read.at(-1)?.id ?? '~') <= id);
    return this.#oldest.get(header.workspace);
  }

  async #readUntil(isEnough: () => boolean): Promise<void> {
    while (!isEnough()) {
      const { done, value } = await this.backups.next();
      if (done) return;
      const [{ folder, workspace }, count] = [value.header, this.#read.push(value)];
      if (!this.#newest.has(folder)) this.#newest.set(folder, count);
      if (folder) this.#oldest.set(workspace, folder);
    }
  }

  /** From the newest backup back to the newest that was made in this folder. */
  async #backupsSince(id: string): Promise<StoredBackup[]> {
    await this.#readUntil(() => this.#newest.has(id));
    return this.#read.slice(0, this.#newest.get(id) ?? 0);
  }
}

async function replaces(backup: StoredBackup, id: string, folder: string): Promise<boolean> {
  const { record, header } = backup;
  const born = birthOf(folderId(folder));
  const ended = backup.isReported && record.after ? Date.parse(record.after.capturedAt) : 0;
  const madeNew = (record.undo || header.folder === id) && born >= Date.parse(record.capturedAt) && born <= ended;
  return madeNew || removes(backup, folder);
}

async function removes(backup: StoredBackup, folder: string): Promise<boolean> {
  if (backup.surelyLeftAlone((key) => key === folder)) return false;
  const inStep = async (step: number): Promise<boolean> => {
    for await (const { key, after } of backup.changes(step, folder) ?? []) return key === folder && !after;
    return false;
  };
  for (const step of backup.after?.steps.keys() ?? []) if (await inStep(step).catch(ignoreDamage)) return true;
  return false;
}
