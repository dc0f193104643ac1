import type { Gap } from '../../../../shared/protocol/gap.ts';
import type { Unread } from '../../driver.ts';
import { Omissions } from '../omissions.ts';
import { child } from '../paths.ts';
import { type Branch, branchesOf, Depth, type FilesScope } from '../scope.ts';
import type { Listed, Listing } from './listing.ts';

/** An entry to read. */
export interface Selected extends Listed {
  key: string;
  withContent: boolean;
}

/** What a scope takes of a listing and what it leaves out, in key order. What is left out never crosses the door. */
export function select(
  scope: FilesScope,
  { entries, names }: Listing,
  folds: (path: string) => boolean,
): (Selected | Unread)[] {
  const omissions = new Omissions(scope);
  const found: (Selected | Unread)[] = [];
  const isTag = (path: string): boolean => entries.get(path)?.cacheTag === true;
  const omit = (key: string, gap: Gap, stamp?: string): void =>
    void found.push({ key, gap, stamp }, { key: `${key}/`, prefix: true, gap });

  function visitBelow(folder: string, branch: Branch | undefined, depth: number): void {
    const listed = depth === Depth.none ? [] : (names.get(folder) ?? []);
    for (const name of new Set([...listed, ...(branch?.children.keys() ?? [])])) {
      const path = child(folder, name);
      if (path !== scope.ownFolder) visit(path, branch?.children.get(name), depth);
    }
  }

  function visit(key: string, branch: Branch | undefined, inherited: number): void {
    const depth = Math.max(inherited, branch?.entry ?? Depth.none);
    const entry = entries.get(key);
    const excluded = entry && depth !== Depth.none ? omissions.excluded(key, folds) : undefined;
    if (entry === undefined || depth === Depth.none) visitBelow(key, branch, Depth.none);
    else if (excluded) omit(key, excluded, entry.stamp);
    else if (entry.type === 'hidden') omit(key, denied(key));
    else if (entry.type === 'folder') visitFolder(key, entry, branch, Math.max(inherited, branch?.below ?? Depth.none));
    else found.push(leaf({ ...entry, key, withContent: entry.type === 'file' && depth === Depth.content }));
  }

  function visitFolder(key: string, entry: Listed, branch: Branch | undefined, below: number): void {
    const deep = below !== Depth.none;
    const rebuildable = deep ? omissions.rebuildable(key, names.get(key) ?? [], isTag) : undefined;
    found.push(rebuildable ? { key, gap: rebuildable } : { ...entry, key, withContent: false });
    const gap = rebuildable ?? (deep && entry.locked !== undefined ? denied(key) : undefined);
    // A path that the call names inside a rebuildable folder is still saved.
    if (gap && !(rebuildable && branch?.children.size)) found.push({ key: `${key}/`, prefix: true, gap });
    else visitBelow(key, branch, gap ? Depth.none : below);
  }

  function leaf(entry: Selected): Selected | Unread {
    const { key, type, withContent, locked, numbers } = entry;
    if (type === 'disk') return { key, gap: { code: 'unsupported', message: `${key} is a disk`, blocking: true } };
    if (!withContent) return entry;
    const gap = locked === undefined ? omissions.tooLarge(key, numbers?.size ?? 0) : denied(key);
    return gap ? { key, gap, stamp: entry.stamp ?? (locked || undefined) } : entry;
  }

  const top = branchesOf(scope);
  visitBelow('/', top, top.below);
  return found.sort((a, b) => (a.key < b.key ? -1 : 1));
}

export function denied(path: string): Gap {
  return { code: 'unreadable', message: `${path}: permission denied`, blocking: true };
}
