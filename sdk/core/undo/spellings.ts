import { isWithin, physical, physicalEntry } from '../../system/disk/paths.ts';
import { folded, ignoresSpelling, Spellings } from '../../system/disk/spelling.ts';
import { ignoreDamage } from '../../vault/chunks.ts';
import type { Context } from '../context.ts';
import { History } from './history.ts';
import { localFileParts } from './versions.ts';

type Keys = (from: string) => AsyncIterable<{ key: string }>;

/**
 * The keys that a path stands for on the disk as it is now. A symbolic link has versions of its own only if a call
 * replaced it; otherwise it stands for what it leads to.
 */
export function presentSpellings(full: string): string[] {
  const [named, disk] = [[physicalEntry(full), physical(full)], new Spellings()];
  return [...new Set([...named, ...named.map((path) => disk.of(path))])];
}

/** Where the disk ignores case, a path also stands for its spelling in the newest backup that has it. */
export async function spellings(context: Context, full: string): Promise<string[]> {
  const found = presentSpellings(full);
  for (const path of found.filter(ignoresSpelling)) found.push((await savedSpelling(context, path)) ?? path);
  return [...new Set(found)];
}

/** Whether a key is at or below a path that a person named, in any spelling that the disk takes for it. */
export function isAtOrBelow(full: string): (key: string) => boolean {
  const tests = presentSpellings(full).map((path) => {
    const spell = ignoresSpelling(path) ? folded : String;
    const wanted = spell(path);
    return (key: string): boolean => isWithin(spell(key), wanted);
  });
  return (key) => tests.some((test) => test(key));
}

async function savedSpelling(context: Context, path: string): Promise<string | undefined> {
  for await (const backup of new History(context.account, context.reading).available()) {
    for (const { capture } of (await localFileParts(context, backup).catch(ignoreDamage)) ?? []) {
      const found = await spelledIn((from) => backup.entries(capture.items, from), path).catch(ignoreDamage);
      if (found) return found;
    }
  }
  return undefined;
}

/** Reads a sorted tree, and jumps over each folder that is not on the way to the path. */
async function spelledIn(keys: Keys, path: string, from = '/'): Promise<string | undefined> {
  const wanted = folded(path).split('/');
  for await (const { key } of keys(from)) {
    const names = key.split('/').slice(0, wanted.length);
    const differs = names.findIndex((name, at) => folded(name) !== wanted[at]);
    if (differs < 0 && names.length === wanted.length) return names.join('/');
    const other = names.slice(0, differs + 1).join('/');
    // `0` is the character after `/`.
    if (differs >= 0 && key.startsWith(`${other}/`)) return spelledIn(keys, path, `${other}0`);
  }
  return undefined;
}
