import fs from 'node:fs';
import type { Gap } from '../../../shared/protocol/gap.ts';
import { matcher } from '../../../shared/shell/pattern.ts';
import { baseName, child, native } from './paths.ts';
import type { FilesScope } from './scope.ts';
import { folded, ignoresSpelling } from './spelling.ts';

/** Not `dist` or `build`: nothing shows that those can be made again. */
export const REBUILDABLE = new Set([
  'node_modules',
  '__pycache__',
  '.mypy_cache',
  '.pytest_cache',
  '.ruff_cache',
  '.tox',
  '.nox',
  '.next',
  '.nuxt',
  '.svelte-kit',
  '.parcel-cache',
  '.turbo',
  '.pnpm-store',
]);
const REBUILDABLE_AT_HOME = ['.cache', '.npm/_cacache', 'Library/Caches'];
/** By name too, because `python -m venv .` puts the same marker in a project's own folder. */
const VIRTUAL_ENVIRONMENT = /^\.?v?env\b/;
export const CACHE_TAG_FILE = 'CACHEDIR.TAG';
export const CACHE_TAG = 'Signature: 8a477f597d28d172789f06886806bc55';

/** What a scope leaves out on purpose, and the gap that names it. */
export class Omissions {
  readonly #never: ((path: string) => boolean)[];
  readonly #neverFolded: ((path: string) => boolean)[];

  constructor(private readonly scope: Pick<FilesScope, 'never' | 'home' | 'maxItemBytes'>) {
    // A pattern that does not start at the root matches at any depth, and one for a folder takes its contents.
    const patterns = scope.never
      .map((pattern) => pattern.replace(/^(\.|\*\*)\/|\/+(\*\*)?$/g, ''))
      .map((pattern) => (pattern.startsWith('/') ? pattern : `*/${pattern}`).replaceAll('/**/', '/*'))
      .flatMap((pattern) => [pattern, `${pattern}/*`]);
    this.#never = patterns.map((pattern) => matcher(pattern));
    this.#neverFolded = patterns.map((pattern) => matcher(folded(pattern)));
  }

  /** Where the disk ignores case or Unicode form, so do the patterns. */
  excluded(path: string, folds = ignoresSpelling): Gap | undefined {
    const inOtherSpelling = (): boolean => this.#neverFolded.some((matches) => matches(folded(path))) && folds(path);
    if (!this.#never.some((matches) => matches(path)) && !inOtherSpelling()) return undefined;
    return { code: 'excluded', message: `${path} is never captured, by policy`, blocking: true };
  }

  /** `names` is what the folder holds. `isTag` reads a file, wherever the folder is. */
  rebuildable(folder: string, names: string[], isTag = isCacheTag): Gap | undefined {
    const name = baseName(folder);
    const rebuildable =
      REBUILDABLE.has(name) ||
      REBUILDABLE_AT_HOME.some((cache) => folder === child(this.scope.home, cache)) ||
      (VIRTUAL_ENVIRONMENT.test(name) && names.includes('pyvenv.cfg')) ||
      (names.includes(CACHE_TAG_FILE) && isTag(child(folder, CACHE_TAG_FILE)));
    return rebuildable ? { code: 'rebuildable', message: `${folder} can be rebuilt`, blocking: false } : undefined;
  }

  tooLarge(path: string, size: number): Gap | undefined {
    if (size <= (this.scope.maxItemBytes ?? size)) return undefined;
    const message = `${path} (${size} bytes) is larger than the setting snapshot.fileMegabytes`;
    return { code: 'too-large', message, blocking: true };
  }
}

function isCacheTag(file: string): boolean {
  try {
    const stats = fs.lstatSync(native(file));
    return stats.isFile() && stats.size < 4096 && fs.readFileSync(native(file), 'latin1').startsWith(CACHE_TAG);
  } catch {
    return false;
  }
}
