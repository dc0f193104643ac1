import fs from 'node:fs';
import { child, native, physical } from '../disk/paths.ts';

/**
 * The role of a path in its repository. `housekeeping` is what git rewrites in passing, with no loss: reflogs,
 * `FETCH_HEAD`, caches. The stash's reflog is the list of stashes, so it counts as a `ref`.
 */
export type Role = 'object' | 'ref' | 'index' | 'housekeeping';

export interface Part {
  gitDir: string;
  /** The path relative to `gitDir`. */
  name: string;
  role: Role;
}

/** Where a name of git's own may start. */
const OWN_NAME =
  /\/(?=(?:objects|refs)\/|logs(?:\/|$)|(?:index|packed-refs|HEAD|(?:FETCH|ORIG)_HEAD|COMMIT_EDITMSG|gc\.(?:log|pid)|info(?:\/refs)?)$)/g;

export function isGitDir(folder: string): boolean {
  const has = (name: string): boolean => fs.existsSync(native(`${folder}/${name}`));
  return has('HEAD') && (has('commondir') || (has('objects') && has('refs')));
}

/** Detects repositories by their contents, so a bare one, a submodule's and a worktree's are found under any name. */
export class Layout {
  readonly #folders = new Map<string, boolean>();

  partOf(path: string): Part | undefined {
    // Fast path: `search` is much quicker, and rules out most paths.
    if (path.search(OWN_NAME) < 0) return undefined;
    for (const { index } of path.matchAll(OWN_NAME)) {
      const [gitDir, name] = [path.slice(0, index), path.slice(index + 1)];
      if (!this.#folders.has(gitDir)) this.#folders.set(gitDir, isGitDir(gitDir));
      if (this.#folders.get(gitDir) && name !== 'objects/info/alternates') return { gitDir, name, role: roleOf(name) };
    }
    return undefined;
  }
}

function roleOf(name: string): Role {
  if (name === 'index') return 'index';
  if (name === 'HEAD' || name === 'logs/refs/stash' || name.startsWith('refs/')) return 'ref';
  return /^objects\/(?!info\/.|pack\/multi-pack-index)/.test(name) ? 'object' : 'housekeeping';
}

/** A small file of git's own, byte for byte. Empty if it cannot be read. */
export function textAt(path: string): string {
  try {
    return fs.statSync(native(path)).isFile() ? fs.readFileSync(native(path), 'latin1') : '';
  } catch {
    return '';
  }
}

/** The git folder of the work tree whose top this is. In a linked worktree or a submodule, a file names it. */
export function gitDirOf(top: string): string | undefined {
  const own = child(top, '.git');
  if (!fs.existsSync(native(own))) return undefined;
  const gitDir = pathIn(own, top, 'gitdir: ') ?? own;
  return isGitDir(gitDir) ? physical(gitDir) : undefined;
}

/** The folder with the objects. A linked worktree names it in a file. */
export function commonDirOf(gitDir: string): string {
  const named = pathIn(`${gitDir}/commondir`, gitDir);
  return named === undefined ? gitDir : physical(named);
}

function pathIn(file: string, from: string, label = ''): string | undefined {
  const text = Buffer.from(textAt(file), 'latin1').toString().trim();
  const named = text.startsWith(label) ? text.slice(label.length) : '';
  return named === '' ? undefined : named.startsWith('/') ? named : `${from}/${named}`;
}
