import type { Gap } from '../../../../shared/protocol/planning/gap.ts';
import { baseName, isWithin } from '../../../system/disk/paths.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { Change, Outcome } from '../../driver.ts';
import { type Branch, branchesOf, Depth, type FilesScope } from '../scope/scope.ts';
import { CACHE_NAMES, cache, homeCacheTool } from './caches.ts';
import type { Evidence, Rebuildable } from './evidence.ts';
import { nodeModules } from './node-modules.ts';
import { virtualEnvironment } from './virtual-environment.ts';

/**
 * A scope leaves out only what a tool can be shown to make again. The same judgement runs here and beyond a door, on
 * whatever evidence can be had there. A folder in which git tracks anything is never left out.
 */

export const VIRTUAL_ENVIRONMENT_FILE = 'pyvenv.cfg';
export const REBUILDABLE_NAMES = new Set(['node_modules', ...CACHE_NAMES]);

export function hasRebuildableName(name: string): boolean {
  return REBUILDABLE_NAMES.has(name);
}

/** Whether a folder with these names in it is worth judging. `movesBack`: undo can rename folders on this disk. */
export function mayBeRebuildable(
  { home, roots }: FilesScope,
  folder: string,
  names: string[],
  movesBack = false,
): boolean {
  const byName = REBUILDABLE_NAMES.has(baseName(folder)) || names.includes(VIRTUAL_ENVIRONMENT_FILE);
  if ((!byName && !homeCacheTool(folder, home)) || names.includes('.git')) return false;
  // Undo can move back a folder that moved with its project. A folder that moved alone has to be restored.
  const findable = (root: string): boolean => movesBack && byName && root !== folder;
  return !roots.some(({ path, moved }) => moved && isWithin(folder, path) && !findable(path));
}

/** Whether judging the folder means examining every file in it. */
export function holdsPackages(folder: string, names: string[]): boolean {
  return baseName(folder) === 'node_modules' || names.includes(VIRTUAL_ENVIRONMENT_FILE);
}

/** `undefined` if all of the folder is to be saved. */
export function judge(disk: Evidence, folder: string, home: string): Rebuildable | undefined {
  const names = disk.names(folder) ?? [];
  const kind = names.includes(VIRTUAL_ENVIRONMENT_FILE)
    ? virtualEnvironment
    : holdsPackages(folder, names)
      ? nodeModules
      : cache;
  const found = kind(disk, folder, home);
  const own = new Set(found?.own);
  return names.every((name) => own.has(`${folder}/${name}`)) ? undefined : found;
}

export function gapFor(folder: string, { how }: Rebuildable): Gap {
  return { code: 'rebuildable', message: `${folder} is left out: ${how}`, blocking: false };
}

/** What an undo says once it has brought a deleted folder back with only its own files. */
export function noteFor({ how }: Rebuildable): string {
  return `only the files that were added or edited by hand are back. For the rest, ${how}, which may overwrite those`;
}

/** Adds a note for each folder restored with only its own files: it matches the backup, but still needs a rebuild. */
export function withRebuildNotes(outcomes: Outcome[], changes: Change<FileMeta>[]): Outcome[] {
  const notes = new Map(
    changes.flatMap(({ key, from, to }) => (!from && to?.meta.rebuild ? [[key, to.meta.rebuild]] : [])),
  );
  return outcomes.map((outcome) => {
    const detail = outcome.status === 'applied' ? notes.get(outcome.key) : undefined;
    return detail === undefined ? outcome : { key: outcome.key, status: 'recreated', final: true, detail };
  });
}

/** What is saved inside the folder: its own files, to the depth that the folder would have been, and what a call names. */
export function savedInside(
  { roots }: FilesScope,
  folder: string,
  { own }: Rebuildable,
  depth: number,
): Branch | undefined {
  const metadata = depth === Depth.metadata;
  const named = roots.filter(({ path }) => path !== folder && isWithin(path, folder));
  const top = branchesOf({ roots: [...own.map((path) => ({ path, recursive: true, metadata })), ...named] });
  return folder
    .split('/')
    .slice(1)
    .reduce<Branch | undefined>((branch, name) => branch?.children.get(name), top);
}
