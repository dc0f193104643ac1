import fs from 'node:fs';
import { baseName, child, lstat, namesIn, native, parent } from '../../../system/disk/paths.ts';
import { errorCode, quietly } from '../../../system/errors.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { Restoring } from '../../driver.ts';
import type { Holders } from '../disk/holders.ts';
import { type FileChange, type FileItem, isFolder } from '../disk/meta.ts';
import { REBUILDABLE_NAMES, VIRTUAL_ENVIRONMENT_FILE } from '../rebuildable/index.ts';
import { Depth, depthAt, type FilesScope } from '../scope/scope.ts';
import { logsOf } from '../sqlite/sqlite.ts';

/** A file that the call moved, and that a program has open under its new name. */
export interface OpenMove {
  missing: FileChange;
  leaving: FileChange;
  program: string;
}

type Source = Pick<Restoring<FileMeta, Pick<FilesScope, 'roots'>>, 'scope' | 'gapAt'>;

export interface FolderMove {
  from: string;
  to: string;
}

/**
 * The rebuildable folders inside those that an undo removes, each with the place that it had before the call. They are
 * in no backup, so when a call moves the folder around one, undo has to move it back.
 */
export async function strandedFolders(changes: FileChange[], { scope, gapAt }: Source): Promise<FolderMove[]> {
  const leaving = new Set(changes.flatMap(({ key, from, to }) => (isFolder(from) && !to ? key : [])));
  if (leaving.size === 0) return [];
  const arriving = new Set(changes.flatMap(({ key, from, to }) => (isFolder(to) && !from ? key : [])));
  const origins = folderOrigins(changes, leaving);
  const moves: FolderMove[] = [];
  const moving = new Set<string>();
  for (const folder of leaving) {
    // Packages contain folders of these names too, which move with the outermost one.
    if (moving.has(folder) || moving.has(parent(folder))) {
      moving.add(folder);
      continue;
    }
    const above = origins.get(parent(folder));
    const origin = origins.get(folder) ?? (above && child(above, baseName(folder)));
    if (origin === undefined) continue;
    origins.set(folder, origin);
    for (const name of quietly(() => namesIn(folder)) ?? []) {
      const [from, to] = [child(folder, name), child(origin, name)];
      if (!REBUILDABLE_NAMES.has(name) && !fs.existsSync(native(child(from, VIRTUAL_ENVIRONMENT_FILE)))) continue;
      // A folder that was installed at the old place since is not mixed with this one.
      if (!quietly(() => lstat(from))?.isDirectory() || quietly(() => lstat(to))) continue;
      const wasLeftOut = depthAt(scope, to) !== Depth.none && (await gapAt?.(`${to}/`)) === 'rebuildable';
      // An undo's own backup holds only the items that it wrote, and so no gap for the folder that it moved.
      if (!wasLeftOut && !arriving.has(origin)) continue;
      moves.push({ from, to });
      moving.add(from);
    }
  }
  return moves;
}

/** Where each leaving folder was moved from. A move shows in a file that kept its name, content and time. */
function folderOrigins(changes: FileChange[], leaving: Set<string>): Map<string, string> {
  const identity = ({ key, meta, content }: FileItem): string => `${content?.digest} ${meta.mtime} ${baseName(key)}`;
  // `undefined` where several files are alike.
  const restored = new Map<string, string | undefined>();
  for (const { key, to } of changes) {
    if (to?.content) restored.set(identity(to), restored.has(identity(to)) ? undefined : key);
  }
  const origins = new Map<string, string>();
  for (const { key, from, to } of changes) {
    let [here, there] = [key, from?.content && !to ? restored.get(identity(from)) : undefined];
    while (there !== undefined && baseName(here) === baseName(there) && leaving.has(parent(here))) {
      [here, there] = [parent(here), parent(there)];
      if (!origins.has(here)) origins.set(here, there);
    }
  }
  return origins;
}

/**
 * Moves without overwriting. A saved file has been restored by now, so its original is removed if still the same, and
 * otherwise kept.
 */
export function moveInto({ from, to }: FolderMove): void {
  const [source, present] = [lstat(from), lstat(to)];
  if (source === undefined) return;
  if (present === undefined) move(from, to);
  else if (source.isDirectory() && present.isDirectory()) {
    for (const name of namesIn(from)) moveInto({ from: child(from, name), to: child(to, name) });
    if (namesIn(from).length === 0) fs.rmdirSync(native(from));
  } else if (source.mode === present.mode && source.size === present.size && source.mtimeNs === present.mtimeNs) {
    fs.unlinkSync(native(from));
  }
}

function move(from: string, to: string): void {
  try {
    fs.renameSync(native(from), native(to));
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    fs.rmSync(native(from), { recursive: true });
  }
}

/** A copy under the old name would not get what the program writes from now on, so these are renamed back. */
export function openMoves(changes: FileChange[], holders: Holders): OpenMove[] {
  const left = new Set(changes.filter(({ from, to }) => !from && to?.content));
  const moves: OpenMove[] = [];
  for (const leaving of left.size > 0 ? changes.filter(({ from, to }) => from?.content && !to) : []) {
    const { content, meta } = leaving.from as FileItem;
    const program = holders.writerOf(leaving.key)?.program;
    if (program === undefined) continue;
    const missing = [...left].find(({ to }) => to?.meta.mtime === meta.mtime && to.content?.digest === content?.digest);
    if (missing && left.delete(missing)) moves.push({ missing, leaving, program });
  }
  return moves;
}

/** Moves a database's logs back with it, unless they stayed behind in the original move. */
export function moveBack({ missing, leaving }: OpenMove): void {
  for (const file of [...logsOf(leaving.key), leaving.key]) {
    const place = missing.key + file.slice(leaving.key.length);
    if (lstat(place) === undefined) fs.renameSync(native(file), native(place));
  }
}
