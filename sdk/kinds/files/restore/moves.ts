import fs from 'node:fs';
import { baseName, child, lstat, namesIn, native, parent } from '../../../system/disk/paths.ts';
import { errorCode, quietly } from '../../../system/errors.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { Restoring } from '../../driver.ts';
import type { FileChange, FileItem } from '../disk/meta.ts';
import { REBUILDABLE_NAMES, VIRTUAL_ENVIRONMENT_FILE } from '../rebuildable/index.ts';
import { Depth, depthAt, type FilesScope } from '../scope/scope.ts';

/** A rebuildable folder is in no backup, so when a call moves the folder around it, undo has to move it back. */

type Source = Pick<Restoring<FileMeta, Pick<FilesScope, 'roots'>>, 'scope' | 'gapAt'>;

export interface FolderMove {
  from: string;
  to: string;
}

/** The rebuildable folders inside those that an undo removes, each with the place that it had before the call. */
export async function strandedFolders(changes: FileChange[], { scope, gapAt }: Source): Promise<FolderMove[]> {
  const leaving = new Set(changes.flatMap(({ key, from, to }) => (from?.meta.type === 'folder' && !to ? key : [])));
  if (leaving.size === 0) return [];
  const arriving = new Set(changes.flatMap(({ key, from, to }) => (to?.meta.type === 'folder' && !from ? key : [])));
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
