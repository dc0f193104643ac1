import { ancestorsOf } from '../../../shared/shell/paths.ts';
import type { Container } from './client.ts';

/** Limit on paths to copy, since each costs a run of the client. */
const MOST_PATHS = 32;
/** The engine mounts these itself. */
const ENGINES_OWN = '/dev /proc /sys /run /etc/hosts /etc/hostname /etc/resolv.conf /etc/mtab /.dockerenv'.split(' ');
const REBUILT = /\/__pycache__(?:\/|$)/;

/**
 * The paths that cover all that a container wrote outside its mounts, from the output of `diff`. No path contains a
 * mount, because a copy would read the mount and its undo would write to it.
 */
export function writtenPaths(diff: string, { Mounts, HostConfig }: Container): string[] {
  const entries = Array.from(diff.matchAll(/^([ACD]) (\/.*)$/gm), ([, kind, path]) => ({ kind, path: path as string }));
  const own = (Mounts ?? []).map(({ Destination }) => Destination);
  const mounts = new Set([...ENGINES_OWN, ...own, ...Object.keys(HostConfig.Tmpfs ?? {})].map(plain));
  const holders = new Set([...mounts].flatMap(ancestorsOf));
  const folders = new Set(entries.flatMap(({ path }) => ancestorsOf(path)));
  // A folder counts as changed when anything in it is.
  const written = entries.filter(({ kind, path }) => kind === 'A' || (kind === 'C' && !folders.has(path)));
  const free = written
    .map(({ path }) => path)
    .filter((path) => !holders.has(path) && !REBUILT.test(path) && !isBelow(path, mounts) && !mounts.has(path));

  let paths = outermost(free);
  for (let depth = paths.reduce((most, path) => Math.max(most, ancestorsOf(path).length), 0) - 1; depth > 0; depth--) {
    if (paths.length <= MOST_PATHS) break;
    const lifted = (path: string): string =>
      ancestorsOf(path).find((up, at) => at >= depth && !holders.has(up)) ?? path;
    paths = outermost(paths.map(lifted));
  }
  return paths.sort();
}

function plain(path: string): string {
  return path.replace(/^\/var\/run(?=\/|$)/, '/run').replace(/(?<=.)\/$/, '');
}

function isBelow(path: string, folders: ReadonlySet<string>): boolean {
  return ancestorsOf(path).some((above) => folders.has(above));
}

function outermost(paths: readonly string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !isBelow(path, all));
}
