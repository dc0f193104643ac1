import fs from 'node:fs';
import { nameFromBytes } from '../../../../shared/format/names.ts';
import { native } from '../../../system/disk/paths.ts';
import { textAt } from '../../../system/disk/text-files.ts';

/** An id and a name, and on the next line what an annotated tag points at. */
const PACKED = /^([0-9a-f]+) (refs\/[^\n]+)\n(?:\^[0-9a-f]+\n)?/gm;

const decode = (name: string): string => nameFromBytes(Buffer.from(name, 'latin1'));

/** Ids by the refs' full names. */
export function packedRefs(gitDir: string): Map<string, string> {
  const lines = [...textAt(`${gitDir}/packed-refs`).matchAll(PACKED)];
  return new Map(lines.map(([, oid = '', name = '']) => [decode(name), oid]));
}

/** Removes refs from the file, under git's own lock. */
export function unpack(gitDir: string, names: ReadonlySet<string>): void {
  if (![...packedRefs(gitDir).keys()].some((name) => names.has(name))) return;
  const [file, lock] = [`${gitDir}/packed-refs`, native(`${gitDir}/packed-refs.lock`)];
  fs.writeFileSync(lock, '', { flag: 'wx', mode: fs.statSync(native(file)).mode });
  try {
    const kept = textAt(file).replace(PACKED, (lines, _oid, name) => (names.has(decode(name)) ? '' : lines));
    fs.writeFileSync(lock, kept, 'latin1');
    fs.renameSync(lock, native(file));
  } catch (error) {
    fs.rmSync(lock, { force: true });
    throw error;
  }
}
