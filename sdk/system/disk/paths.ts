import { type BigIntStats, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { hasRawBytes, nameFromBytes, nameToBytes } from '../../../shared/format/names.ts';
import { quietly } from '../errors.ts';
import { system } from '../os/index.ts';

const MOST_LINKS = 40;

/** A path as `node:fs` must get it, to reach a name that is not UTF-8. */
export function native(path: string): string | Buffer {
  return hasRawBytes(path) ? Buffer.from(nameToBytes(path)) : path;
}

export function namesIn(folder: string): string[] {
  const names = readdirSync(native(folder));
  if (!names.some((name) => name.includes('\ufffd'))) return names;
  return readdirSync(native(folder), 'buffer').map(nameFromBytes);
}

export function linkTarget(path: string): string {
  return nameFromBytes(readlinkSync(native(path), 'buffer'));
}

export function child(folder: string, name: string): string {
  return folder === '/' ? `/${name}` : `${folder}/${name}`;
}

export function parent(path: string): string {
  return path.slice(0, path.lastIndexOf('/')) || '/';
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(child(folder, ''));
}

/** Where an absolute path leads, through every link, spelled as the disk spells it. What is missing stays as named. */
export function physical(spelled: string, linksLeft = MOST_LINKS): string {
  const path = system.fromNative(spelled);
  try {
    return nameFromBytes(realpathSync.native(native(path), 'buffer'));
  } catch {
    const [name, folder] = [baseName(path), physical(parent(path), linksLeft)];
    if (name === '..') return parent(folder);
    const entry = name === '' || name === '.' ? folder : child(folder, name);
    const target = linksLeft > 0 ? targetIfLink(entry) : undefined;
    if (target === undefined) return entry;
    return physical(target.startsWith('/') ? target : child(parent(entry), target), linksLeft - 1);
  }
}

/** Like `physical`, but a link at the very end is the entry itself. */
export function physicalEntry(spelled: string): string {
  const path = system.fromNative(spelled);
  return targetIfLink(path) === undefined ? physical(path) : child(physical(parent(path)), baseName(path));
}

function targetIfLink(path: string): string | undefined {
  return quietly(() => linkTarget(path));
}

export function lstat(path: string): BigIntStats | undefined {
  return lstatSync(native(path), { bigint: true, throwIfNoEntry: false });
}

export function inodeAt(path: string): bigint | undefined {
  return quietly(() => lstat(path))?.ino;
}
