import { escapePattern } from '../../../pattern.ts';
import { type Arg, glob, isLiteral } from '../../../shell/arg.ts';
import { MOST_PATHS } from '../../../shell/rules/arguments.ts';
import type { Change, Invocation } from '../../../shell/rules/rule.ts';
import { change, inside, kindAt, type Location } from './location.ts';

/** Depth limit. No path needs more, and it bounds the passes over a long listing. */
const DEEPEST = 32;

/**
 * Names the relative paths that a command writes below `root`, and the folders on the way to them. Too many are cut
 * to the greatest depth at which they fit, and the folders at that depth are named whole.
 */
export function changeMembers(run: Invocation, root: Location, members: readonly string[], how: Change): void {
  const paths = members.map((member) => member.split('/').filter((name) => name !== '' && name !== '.'));
  let named = new Map([['', true]]);
  for (let depth = 1; depth <= DEEPEST && [...named.values()].includes(true); depth++) {
    const level = new Map<string, boolean>();
    for (const names of paths.filter(({ length }) => length >= depth)) {
      const path = names.slice(0, depth).join('/');
      level.set(path, level.get(path) || names.length > depth);
    }
    // Allow many more top-level names: the fallback is the whole root, which may be a home folder.
    if (named.size + level.size > (depth === 1 ? 10 * MOST_PATHS : MOST_PATHS)) break;
    named = new Map([...Array.from(named.keys(), (path) => [path, false] as const), ...level]);
  }
  for (const [member, whole] of named) {
    if (member === '') change(run, root, { ...how, follow: true, recursive: whole });
    else change(run, { ...root, path: inside(root.path, member) }, whole ? { ...how, recursive: true } : how);
  }
}

export interface TreeCopy {
  source: Location;
  target: Location;
  /** Symbolic links below the source are followed. */
  dereference?: boolean;
}

/** Names what a recursive copy writes. Into a folder that exists, that is only what the source has. */
export function changeCopy(run: Invocation, { source, target, dereference }: TreeCopy, how: Change): void {
  const whole = { ...how, follow: true, recursive: true };
  const there = kindAt(run, target);
  if (there !== 'folder' && there !== undefined) {
    change(run, target, { ...whole, throughLinks: false });
    return;
  }
  const merged = { ...how, leaves: undefined };
  const kind = isLiteral(source.path) ? kindAt(run, source) : undefined;
  const folder = kind === 'folder' && !source.hops ? run.resolve(source.path) : undefined;
  const members = folder === undefined ? undefined : listTree(run, folder, dereference);
  const children = folder === undefined || members ? undefined : listChildren(run, folder);
  if (members) changeMembers(run, target, members, merged);
  else if (children) changeMembers(run, target, children, { ...merged, recursive: true });
  else change(run, target, { ...merged, follow: true, recursive: kind !== 'file' });
}

/** Whether decoding a listing as UTF-8 has corrupted names that are not valid UTF-8. */
export function isGarbled(listing: string): boolean {
  return listing.includes('\ufffd');
}

function listTree(run: Invocation, folder: string, dereference = false): string[] | undefined {
  // The listing is made before the call and as this user, so it may miss what the command will find.
  if (run.changed(folder) || run.door.length > 0) return undefined;
  const listing = run.output(['find', dereference ? '-L' : '-H', folder, '-print0']);
  if (!listing || isGarbled(listing)) return undefined;
  return listing.split('\0').map((path) => path.slice(folder.length));
}

function listChildren(run: Invocation, folder: string): string[] | undefined {
  const children: string[] = [];
  for (const names of ['*', '.*']) {
    const pattern: Arg = glob(`${escapePattern(folder)}/${names}`);
    const paths = run.expand(pattern);
    if (!paths || paths.some(isGarbled)) return undefined;
    children.push(...paths.map((path) => path.slice(path.lastIndexOf('/') + 1)).filter((name) => name !== names));
  }
  // A folder that only another user can read looks empty.
  return children.length > 0 ? children.filter((name) => name !== '..') : undefined;
}
