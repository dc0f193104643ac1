import { inBatches } from '../../../../shared/lists.ts';
import { commandLine } from '../../../../shared/shell/quote.ts';
import { baseName, child, parent } from '../../../system/disk/paths.ts';
import { Listing, otherSpellings } from '../../../system/disk/spelling.ts';
import type { Shell } from './shell.ts';

/**
 * `doubt PATH OTHER…` prints the path if it is there under another spelling too. `names FOLDER` then lists the folder, if
 * any was. Each prints records of two fields: a tag and a path.
 */
const PROBE = `
is_there() { [ -e "$1" ] || [ -L "$1" ]; }
doubt() {
  is_there "$1" || return 0
  named=$1; shift
  for other; do if is_there "$other"; then doubted=yes; printf '%s\\0' doubted "$named"; return; fi; done
}
names() {
  if [ -n "$doubted" ]; then for listed in "$1"* "$1".[!.]* "$1"..?*; do printf '%s\\0' listed "$listed"; done; fi
  doubted=
}
doubted=`;

export interface RemoteSpellings {
  of(path: string): string;
  /** Whether the disk takes other spellings for this path or a folder above it. */
  folds(path: string): boolean;
}

/** How the disk beyond the door spells these paths, in one round trip. */
export async function remoteSpellings(shell: Shell, paths: string[]): Promise<RemoteSpellings> {
  const wanted = new Map<string, Set<string>>();
  for (let path of paths) {
    for (; path !== '/' && !wanted.get(parent(path))?.has(path); path = parent(path)) {
      wanted.set(parent(path), (wanted.get(parent(path)) ?? new Set<string>()).add(path));
    }
  }
  const lines = [...wanted].flatMap(([folder, children]) => [
    ...Array.from(children, (path) =>
      commandLine(['doubt', path, ...otherSpellings(baseName(path)).map((other) => child(folder, other))]),
    ),
    commandLine(['names', child(folder, '')]),
  ]);
  const fields = await shell.fields([PROBE, ...lines].join('\n'));

  const doubted = new Set<string>();
  const names = new Map<string, string[]>();
  for (const [tag, path = ''] of inBatches(fields, 2)) {
    if (!names.has(parent(path))) names.set(parent(path), []);
    if (tag === 'doubted') doubted.add(path);
    else names.get(parent(path))?.push(baseName(path));
  }
  const listings = new Map(Array.from(names, ([folder, listed]) => [folder, new Listing(listed)]));
  const otherName = (path: string, name: string): string | undefined =>
    doubted.has(path) ? listings.get(parent(path))?.insteadOf(name) : undefined;
  const of = (path: string): string =>
    path === '/' ? path : child(of(parent(path)), otherName(path, baseName(path)) ?? baseName(path));
  // A case-sensitive disk lists every spelling that exists.
  const folding = [...doubted]
    .filter((path) => [baseName(path), ...otherSpellings(baseName(path))].some((name) => otherName(path, name)))
    .map((path) => child(of(parent(path)), ''));
  return { of, folds: (path) => folding.some((folder) => path.startsWith(folder)) };
}
