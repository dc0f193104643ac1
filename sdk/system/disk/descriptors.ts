import fs, { type BigIntStats } from 'node:fs';
import { quietly } from '../errors.ts';
import { native } from './paths.ts';

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_NOATIME = 0 } = fs.constants;
const USER = process.geteuid?.();
const SMALLEST_PAGE = 512;

/**
 * Closing any descriptor of a file drops all of a process's locks on it. A guard may run inside a program that has a
 * database open, so such a file's descriptor is kept here and used again, until the program has let go of it.
 */
const parked = new Map<string, number>();

/** Databases are whole pages, which rules out nearly every other file at no cost. */
export function mayBeDatabase(size: number | bigint): boolean {
  return size > 0 && Number(size) % SMALLEST_PAGE === 0;
}

export function inodeOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** Opens a file for positional reads. Leaves the access time unchanged, where the system allows this user to. */
export function openFile(path: string, stats: BigIntStats): number {
  const kept = parked.size > 0 ? parked.get(inodeOf(stats)) : undefined;
  if (kept !== undefined && parked.delete(inodeOf(stats))) return kept;
  const open = (extra: number): number => fs.openSync(native(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | extra);
  try {
    return open(USER === 0 || USER === Number(stats.uid) ? O_NOATIME : 0);
  } catch {
    // Root in a container may lack the right to keep another user's access times.
    return open(0);
  }
}

export function closeFile(descriptor: number, stats: BigIntStats): void {
  if (!mayBeDatabase(stats.size) || parked.has(inodeOf(stats))) {
    fs.closeSync(descriptor);
    return;
  }
  parked.set(inodeOf(stats), descriptor);
  const ours = new Set(parked.values());
  const theirs = new Set(openDescriptors().flatMap((other) => (ours.has(other) ? [] : inodeBehind(other))));
  for (const [inode, kept] of parked) if (!theirs.has(inode) && parked.delete(inode)) fs.closeSync(kept);
}

function openDescriptors(): number[] {
  return fs.existsSync('/dev/fd') ? fs.readdirSync('/dev/fd').map(Number) : [];
}

function inodeBehind(descriptor: number): string[] {
  // The descriptor that listed /dev/fd is closed by now.
  return quietly(() => [inodeOf(fs.fstatSync(descriptor, { bigint: true }))]) ?? [];
}
