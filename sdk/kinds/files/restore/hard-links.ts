import fs from 'node:fs';
import { closeFile, inodeOf, openFile } from '../../../system/disk/descriptors.ts';
import { child, namesIn, native, parent } from '../../../system/disk/paths.ts';
import { readAt } from '../../../system/disk/text-files.ts';
import { quietly } from '../../../system/errors.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { StoredItem } from '../../driver.ts';
import type { FileChange, FileItem } from '../disk/meta.ts';

/** Limit on entries searched for a file's other hard links, which no file system can list. */
const MOST_ENTRIES_SEARCHED = 20_000;

/** The note for a file that is restored without its hard links. */
export const UNLINKED = 'it is a file of its own now: no other name that it had was found with the same content';

/**
 * The changes that write something, in rounds: first what is missing, then what is replaced. But a file that is still there under
 * one of its names is written in place, before its other names are linked to it.
 */
export function inWritingOrder<One extends FileChange>(
  changes: One[],
  inodeOfItem = (item: FileItem | undefined): string | undefined => item?.meta.inode,
): One[][] {
  const stays = ({ from, to }: One): boolean => inodeOfItem(to) !== undefined && inodeOfItem(from) === inodeOfItem(to);
  const staying = new Set(changes.filter(stays).map(({ to }) => inodeOfItem(to)));
  const turnOf = (one: One): number => (staying.has(inodeOfItem(one.to)) && !stays(one) ? 2 : one.from ? 1 : 0);
  return [0, 1, 2].map((turn) => changes.filter((one) => one.to && turnOf(one) === turn));
}

/** Finds, for a file that had several names, another of them to link to. */
export class HardLinks {
  readonly #restored = new Map<string, string>();
  readonly #survivors = new Map<string, string>();
  readonly #searched = new Set<string>();
  #entriesLeft = MOST_ENTRIES_SEARCHED;

  note({ key, meta, content }: StoredItem<FileMeta>): void {
    if (meta.inode) this.#restored.set(`${meta.inode} ${content?.digest}`, key);
  }

  restoredName({ meta, content }: StoredItem<FileMeta>): string | undefined {
    return this.#restored.get(`${meta.inode} ${content?.digest}`);
  }

  /** A name that was just restored, or one that was never lost and still holds the same bytes. */
  async twinOf(item: StoredItem<FileMeta>, searchSurvivors: boolean): Promise<string | undefined> {
    const { inode, mtime } = item.meta;
    if (inode === undefined) return undefined;
    const restored = this.restoredName(item);
    if (restored || !searchSurvivors) return restored;
    const wanted = `${inode} ${mtime}`;
    for (let folder = parent(item.key); folder !== '/' && !this.#survivors.has(wanted); folder = parent(folder)) {
      this.#search(folder, inode.split(':')[0] ?? '');
    }
    const survivor = this.#survivors.get(wanted);
    return survivor !== undefined && (await holdsSameBytes(survivor, item)) ? survivor : undefined;
  }

  #search(top: string, device: string): void {
    const folders = [top];
    for (const folder of folders) {
      if (this.#searched.has(folder) || this.#entriesLeft <= 0) continue;
      this.#searched.add(folder);
      for (const path of quietly(() => namesIn(folder))?.map((name) => child(folder, name)) ?? []) {
        const stats = this.#entriesLeft-- > 0 ? quietly(() => fs.lstatSync(native(path), { bigint: true })) : undefined;
        if (stats?.isFile()) this.#survivors.set(`${inodeOf(stats)} ${stats.mtimeNs}`, path);
        else if (stats?.isDirectory() && String(stats.dev) === device) folders.push(path);
      }
    }
  }
}

/** Inode numbers are reused, so only the bytes prove that it is the same file. */
async function holdsSameBytes(path: string, { content }: StoredItem<FileMeta>): Promise<boolean> {
  const stats = quietly(() => fs.lstatSync(native(path), { bigint: true }));
  const descriptor = stats && Number(stats.size) === content?.size ? quietly(() => openFile(path, stats)) : undefined;
  if (!stats || !content || descriptor === undefined) return false;
  try {
    let at = 0;
    for await (const piece of content.open()) {
      if (!readAt(descriptor, piece.length, at).equals(piece)) return false;
      at += piece.length;
    }
    return true;
  } finally {
    closeFile(descriptor, stats);
  }
}
