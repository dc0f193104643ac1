import type { Arg } from '../../../shell/arg.ts';
import type { Repository } from './repository.ts';

/** Paths from the top of the work tree, as things stood before the call. `undefined` if git cannot be asked. */
export type Listing = string[] | undefined;

type Pathspec = readonly Arg[];

const NAMES = ['-z', '--name-only', '--no-renames', '--ignore-submodules=dirty'];

export function union(...listings: Listing[]): Listing {
  return listings.includes(undefined) ? undefined : [...new Set((listings as string[][]).flat())];
}

/** An empty pathspec is the whole work tree, wherever the command runs. */
function everywhere(pathspec: Pathspec): Pathspec {
  return pathspec.length > 0 ? pathspec : [':/'];
}

export function tracked(repository: Repository, pathspec: Pathspec = []): Listing {
  return repository.list('ls-files', '-z', '--full-name', '--', ...everywhere(pathspec));
}

/** A folder that holds nothing tracked is one path, with a slash at its end. */
export function untracked(repository: Repository, filters: readonly Arg[], pathspec: Pathspec = []): Listing {
  const query = ['ls-files', '-z', '--full-name', '--others', '--directory'];
  return repository.list(...query, ...filters, '--', ...everywhere(pathspec));
}

/** Files that differ from the index. */
export function unstaged(repository: Repository, pathspec: Pathspec = []): Listing {
  return union(repository.list('diff-files', ...NAMES, '--', ...pathspec), unwatched(repository, pathspec));
}

/** Files and index entries that differ from a commit, and that commit's files which the index lacks. */
export function differing(repository: Repository, commit: string, pathspec: Pathspec = []): Listing {
  return union(repository.list('diff-index', ...NAMES, commit, '--', ...pathspec), unwatched(repository, pathspec));
}

export function uncommitted(repository: Repository, pathspec: Pathspec = []): Listing {
  const head = repository.resolve('HEAD');
  return head === null
    ? tracked(repository, pathspec)
    : head === undefined
      ? undefined
      : differing(repository, head, pathspec);
}

/** Files that differ between HEAD and a commit. */
export function awayFrom(repository: Repository, commit: string, ...filters: string[]): Listing {
  const head = repository.resolve('HEAD');
  if (head === null) return repository.list('ls-tree', '-rz', '--name-only', '--full-tree', commit);
  return head === undefined ? undefined : repository.list('diff-tree', '-r', ...NAMES, ...filters, head, commit);
}

/** Files that some commits change. A lone revision is that commit, and not its history. */
export function touchedBy(repository: Repository, revisions: readonly Arg[]): Listing {
  const query = ['log', '--no-walk', '--format=', '--diff-merges=separate', '--no-relative', '--no-show-signature'];
  return repository.list(...query, '--root', ...NAMES, ...revisions, '--');
}

/** git never looks at a file marked `assume-unchanged`, and yet overwrites it. */
function unwatched(repository: Repository, pathspec: Pathspec): Listing {
  const lines = repository.pick('^[hs] ', 'ls-files', '-z', '-v', '--full-name', '--', ...everywhere(pathspec));
  return lines?.map((line) => line.slice(2));
}
