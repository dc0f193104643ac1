import { existsSync } from 'node:fs';
import type { FilesTarget } from '../../../../shared/kinds/files/target.ts';
import type { FilePath } from '../../../../shared/protocol/file-path.ts';
import { expandGlob } from '../../../system/disk/glob.ts';
import { baseName, isWithin, native, parent, physical, physicalEntry } from '../../../system/disk/paths.ts';
import { folded } from '../../../system/disk/spelling.ts';
import { neverCaptured } from '../../common/omissions.ts';
import type { Limits } from '../../driver.ts';
import { databaseOf } from '../sqlite/sqlite.ts';

/** Relative, or with a name that is empty, `.` or `..`, or holds a zero. */
const NOT_PLAIN = /^[^/]|\/\.{0,2}(?:\/|$)|\0/;

/** How much of an entry is saved. */
export const Depth = { none: 0, metadata: 1, content: 2 } as const;

/** A path with no link in it but perhaps its last name. Keys are such paths, so one file has one key. */
export type Root = Pick<FilePath, 'path' | 'recursive' | 'metadata' | 'moved' | 'standing'>;

export interface FilesScope {
  roots: Root[];
  /** Patterns for what is never captured. */
  never: string[];
  ownFolder: string;
  home: string;
  maxItemBytes?: number;
  /** The roots are items that a wider scope found, and not paths that a call named. */
  narrowed?: boolean;
  /** Set only for a precaution, which skips credentials and harness state. Lists further harness folders. */
  harnessFolders?: string[];
  /** The roots have been moved into this folder, each under its own path. */
  heldIn?: string;
}

/** The roots of a scope, name by name. */
export interface Branch {
  children: Map<string, Branch>;
  /** The depth for this entry, and for all below it. */
  entry: number;
  below: number;
}

export function resolveFiles({ paths }: FilesTarget, limits: Limits): FilesScope {
  const roots = new Map<string, Root>();
  const add = (root: Root): Map<string, Root> => roots.set(JSON.stringify(root), root);
  for (const { path, glob, follow, recursive, metadata, moved, standing } of paths) {
    if (!path.startsWith('/')) throw new Error(`${path} is not an absolute path`);
    for (const named of glob ? matchesOrItself(path) : [path]) {
      for (const found of follow ? [physicalEntry(named), physical(named)] : [physicalEntry(named)]) {
        add({ path: found, recursive, metadata, moved, standing });
        // A log is saved as a part of its database.
        const database = metadata ? undefined : databaseOf(found);
        if (database) add({ path: database });
        for (let above = parent(found); !existsSync(native(above)); above = parent(above)) add({ path: above });
      }
    }
  }
  const home = physical(limits.home);
  const never = neverCaptured(limits, home);
  const { ownFolder, maxItemBytes } = limits;
  return { roots: [...roots.values()], never, ownFolder: physical(ownFolder), home, maxItemBytes };
}

/** As in the shell, a pattern that matches nothing is a name. */
function matchesOrItself(pattern: string): string[] {
  const matches = expandGlob(pattern);
  return matches.length > 0 ? matches : [pattern.replace(/\\(.)/gs, '$1')];
}

/** Shared by all leaves: an undo's scope has a root for each file, and a map for each would be most of its memory. */
const NO_CHILDREN: Branch['children'] = new Map();
const branches = new WeakMap<Root[], Branch>();

export function branchesOf({ roots }: Pick<FilesScope, 'roots'>): Branch {
  const known = branches.get(roots);
  if (known) return known;
  const top = newBranch();
  // Cache the last folder, since consecutive roots mostly share one.
  let last = { folder: '/', branch: top };
  for (const { path, recursive, metadata } of roots) {
    const folder = parent(path);
    if (folder !== last.folder) last = { folder, branch: folder.split('/').reduce(branchBelow, top) };
    const branch = branchBelow(last.branch, baseName(path));
    branch.entry = Math.max(branch.entry, metadata ? Depth.metadata : Depth.content);
    if (recursive) branch.below = Math.max(branch.below, metadata ? Depth.metadata : Depth.content);
  }
  branches.set(roots, top);
  return top;
}

function newBranch(): Branch {
  return { children: NO_CHILDREN, entry: Depth.none, below: Depth.none };
}

function branchBelow(branch: Branch, name: string): Branch {
  if (name === '') return branch;
  if (branch.children === NO_CHILDREN) branch.children = new Map();
  const below = branch.children.get(name) ?? newBranch();
  branch.children.set(name, below);
  return below;
}

const foldedRoots = new WeakMap<Root[], Root[]>();

/**
 * How much of this path a scope saves. A path that is not spelled plainly is in no scope. A root stands for its other
 * cases and Unicode forms too, since a walk gives whichever the disk has.
 */
export function depthAt(scope: Pick<FilesScope, 'roots'>, path: string): number {
  if (NOT_PLAIN.test(path)) return Depth.none;
  const depth = exactDepthAt(scope, path);
  if (depth !== Depth.none) return depth;
  const roots = foldedRoots.get(scope.roots) ?? scope.roots.map((root) => ({ ...root, path: folded(root.path) }));
  foldedRoots.set(scope.roots, roots);
  return exactDepthAt({ roots }, folded(path));
}

function exactDepthAt(scope: Pick<FilesScope, 'roots'>, path: string): number {
  let branch: Branch | undefined = branchesOf(scope);
  let depth: number = Depth.none;
  for (const name of path.split('/').slice(1)) {
    depth = Math.max(depth, branch?.below ?? Depth.none);
    branch = branch?.children.get(name);
  }
  return Math.max(depth, branch?.entry ?? Depth.none);
}

export function narrowFiles<Scope extends Pick<FilesScope, 'roots'>>(scope: Scope, keys: string[]): Scope {
  const roots = keys.flatMap((path): Root[] => {
    const depth = depthAt(scope, path);
    return depth === Depth.none ? [] : [depth === Depth.metadata ? { path, metadata: true } : { path }];
  });
  return { ...scope, roots, maxItemBytes: undefined, harnessFolders: undefined };
}

/** Whether the call may destroy this folder, or something in it. */
export function endangers({ roots }: FilesScope, folder: string): boolean {
  const at = physical(folder);
  return roots.some(
    ({ path, recursive, metadata }) => !metadata && (isWithin(path, at) || (recursive && isWithin(at, path))),
  );
}
