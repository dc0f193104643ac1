import { quietly } from '../errors.ts';
import { baseName, child, inodeAt, namesIn, parent } from './paths.ts';

/**
 * Many disks, such as a Mac's, take names that differ in case or in Unicode form for one name. A key is always spelled
 * as its folder lists it, so that one file has one key, and a change of spelling is a rename like any other.
 */

/** With more names than this to look up in one folder, listing the folder is quicker than probing for each. */
const MOST_PROBES = 4;

/** Normalises case and Unicode form, so that spellings which a disk may treat as one are equal. */
export function folded(text: string): string {
  if (/^[ -~]*$/.test(text)) return text.toLowerCase();
  // The Greek final sigma depends on what follows, which would differ between a pattern and a name.
  return text.normalize('NFD').toUpperCase().toLowerCase().replaceAll('ς', 'σ').normalize('NFC');
}

/** Some other spellings of a name: enough to find out whether a folder tells them apart. */
export function otherSpellings(name: string): string[] {
  const upper = name.replace(/[a-z]/g, (letter) => letter.toUpperCase());
  const all = [upper === name ? name.toLowerCase() : upper, name.normalize('NFC'), name.normalize('NFD')];
  if (all[0] === name) all.push(name.toUpperCase());
  return [...new Set(all)].filter((other) => other !== name);
}

/** Whether the disk takes other spellings for this path. For a path that is missing, the nearest folder decides. */
export function ignoresSpelling(path: string): boolean {
  if (path === '/') return false;
  const others = otherSpellings(baseName(path));
  const inode = inodeAt(path);
  if (inode === undefined || others.length === 0) return ignoresSpelling(parent(path));
  return others.some((other) => inodeAt(child(parent(path), other)) === inode);
}

/** Finds how the disk spells paths. Caches folder listings, so an instance goes stale when the disk changes. */
export class Spellings {
  readonly #folders = new Map<string, string>();
  readonly #probes = new Map<string, number>();
  readonly #listings = new Map<string, Listing>();

  /** What is missing stays as it was named. */
  of(path: string): string {
    if (!path.startsWith('/') || path === '/') return path;
    const named = parent(path);
    const folder = this.#folders.get(named) ?? this.of(named);
    this.#folders.set(named, folder);
    const name = this.#nameIn(folder, baseName(path));
    return folder === named && name === baseName(path) ? path : child(folder, name);
  }

  #nameIn(folder: string, name: string): string {
    const isThere = (spelling: string): boolean => inodeAt(child(folder, spelling)) !== undefined;
    const probes = (this.#probes.get(folder) ?? 0) + 1;
    this.#probes.set(folder, probes);
    if (probes <= MOST_PROBES && !otherSpellings(name).some(isThere)) return name;
    const listing = this.#listings.get(folder) ?? new Listing(quietly(() => namesIn(folder)) ?? []);
    this.#listings.set(folder, listing);
    const other = listing.insteadOf(name);
    return other !== undefined && isThere(name) ? other : name;
  }
}

/** The names in one folder. */
export class Listing {
  readonly #names: Set<string>;
  #byFolded: Map<string, string> | undefined;

  constructor(names: string[]) {
    this.#names = new Set(names);
  }

  /** The name's other spelling, if the folder lists that and not the name itself. */
  insteadOf(name: string): string | undefined {
    if (this.#names.has(name)) return undefined;
    this.#byFolded ??= new Map(Array.from(this.#names, (listed) => [folded(listed), listed]));
    return this.#byFolded.get(folded(name));
  }
}

/** The same scope, with each root as the disk spells it. */
export function asSpelled<Scope extends { roots: { path: string }[] }>(
  scope: Scope,
  spellings: Pick<Spellings, 'of'> = new Spellings(),
): Scope {
  const roots = scope.roots.map((root) => {
    const path = spellings.of(root.path);
    return path === root.path ? root : { ...root, path };
  });
  return roots.every((root, at) => root === scope.roots[at]) ? scope : { ...scope, roots };
}
