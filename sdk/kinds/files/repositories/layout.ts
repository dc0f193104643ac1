import { isGitDir } from '../../../system/disk/git-folder.ts';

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
