import fs from 'node:fs';
import path from 'node:path';
import { hasRawBytes, nameFromBytes, nameToBytes } from '../../../../shared/format/names.ts';

/** The probe's own look at the disk. The functions are taken now, before the program can mock or count them. */
export const { closeSync, fstatSync, openSync, readFileSync, readSync, writeSync } = fs;
const { lstatSync, readdirSync, readlinkSync } = fs;
const { native: realpath } = fs.realpathSync;
const { basename, dirname, isAbsolute, join, sep } = path;

const MOST_LINKS = 40;

export interface Place {
  /** Absolute, with no link above its last name. */
  path: string;
  /** Absent if nothing is there. */
  stats?: fs.Stats;
}

/** A path as Node's bindings get it: text, or bytes. */
export function nameOf(given: unknown): string {
  return nameFromBytes(Buffer.from(given as string));
}

function onDisk(name: string): string | Buffer {
  return hasRawBytes(name) ? Buffer.from(nameToBytes(name)) : name;
}

export function real(name: string): string {
  return nameFromBytes(realpath(onDisk(name), 'buffer'));
}

export function isLink(name: string): boolean {
  return lstatSync(name, { throwIfNoEntry: false })?.isSymbolicLink() === true;
}

export function namesIn(folder: string): string[] {
  return readdirSync(onDisk(folder), 'buffer').map(nameFromBytes);
}

/** Throws if the parent folder is missing. The program's own operation then fails too. */
export function placeOf(name: string, follow = false, linksLeft = MOST_LINKS): Place {
  const file = join(real(dirname(name)), basename(name));
  const stats = lstatSync(onDisk(file), { throwIfNoEntry: false });
  if (!stats?.isSymbolicLink() || !(follow || name.endsWith('/')) || linksLeft === 0) return { path: file, stats };
  const target = nameFromBytes(readlinkSync(onDisk(file), 'buffer'));
  return placeOf(isAbsolute(target) ? target : dirname(file) + sep + target, true, linksLeft - 1);
}

/** The topmost folder that a recursive `mkdir` makes, or else the folder itself. */
export function topmostMissing(name: string): Place {
  let top = name;
  while (top !== dirname(top) && !lstatSync(onDisk(dirname(top)), { throwIfNoEntry: false })) top = dirname(top);
  return placeOf(top);
}
