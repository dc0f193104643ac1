import type { Gap } from '../../../../shared/protocol/planning/gap.ts';
import { child } from '../../../system/disk/paths.ts';
import { Omissions } from '../../common/omissions.ts';
import type { Unread } from '../../driver.ts';
import { gapFor, noteFor, savedInside } from '../rebuildable/index.ts';
import { type Private, PrivatePaths } from '../scope/private.ts';
import { type Branch, branchesOf, Depth, type FilesScope } from '../scope/scope.ts';
import type { Listed } from './listing.ts';
import type { JudgedListing } from './rebuildable.ts';

/** An entry to read. */
export interface Selected extends Listed {
  key: string;
  withContent: boolean;
  /** See `FileMeta`. */
  rebuild?: string;
}

/** What a scope takes of a listing and what it leaves out, in key order. What is left out never crosses the door. */
export function select(
  scope: FilesScope,
  { entries, names, rebuildable }: JudgedListing,
  folds: (path: string) => boolean,
): (Selected | Unread)[] {
  const omissions = new Omissions(scope);
  const found: (Selected | Unread)[] = [];
  const privatePaths = new PrivatePaths(scope);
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
    const withheld = entry && depth !== Depth.none ? privatePaths.at(key, entry.type === 'folder') : undefined;
    if (entry === undefined || depth === Depth.none) visitBelow(key, branch, Depth.none);
    else if (excluded) omit(key, excluded, stampFor(entry));
    else if (withheld) withhold(key, entry, branch, withheld);
    else if (entry.type === 'hidden') omit(key, denied(key));
    else if (entry.type === 'folder') visitFolder(key, entry, branch, Math.max(inherited, branch?.below ?? Depth.none));
    else found.push(leaf({ ...entry, key, withContent: entry.type === 'file' && depth === Depth.content }));
  }

  function visitFolder(key: string, entry: Listed, branch: Branch | undefined, below: number): void {
    const left = below === Depth.none ? undefined : rebuildable.get(key);
    const inside = left && savedInside(scope, key, left, below);
    const gap = left ? gapFor(key, left) : below !== Depth.none && entry.locked !== undefined && denied(key);
    found.push(
      left && gap && !inside ? { key, gap } : { ...entry, key, withContent: false, rebuild: left && noteFor(left) },
    );
    if (gap) found.push({ key: `${key}/`, prefix: true, gap });
    visitBelow(key, gap ? inside : branch, gap ? Depth.none : below);
  }

  function withhold(key: string, entry: Listed, branch: Branch | undefined, { kind, gap }: Private): void {
    if (kind === 'state') omit(key, gap);
    if (kind !== 'credential') return;
    found.push({ key, gap, stamp: stampFor(entry) });
    visitBelow(key, branch, Depth.content);
  }

  function leaf(entry: Selected): Selected | Unread {
    const { key, type, withContent, locked, numbers } = entry;
    if (type === 'disk') return { key, gap: { code: 'unsupported', message: `${key} is a disk`, blocking: true } };
    if (!withContent) return entry;
    const gap = locked === undefined ? omissions.tooLarge(key, numbers?.size ?? 0) : denied(key);
    return gap ? { key, gap, stamp: stampFor(entry) } : entry;
  }

  const top = branchesOf(scope);
  visitBelow('/', top, top.below);
  return found.sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** Placeholder for the stamp of a skipped file, until the stamp is fetched. */
export const STAMP_WANTED = '';

function stampFor({ type }: Listed): string | undefined {
  return type === 'folder' || type === 'hidden' ? undefined : STAMP_WANTED;
}

export function denied(path: string): Gap {
  return { code: 'unreadable', message: `${path}: permission denied`, blocking: true };
}
