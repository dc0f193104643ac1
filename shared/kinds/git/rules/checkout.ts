import { type Arg, isLiteral } from '../../../shell/arg.ts';
import type { Options } from '../../../shell/rules/options.ts';
import { CURRENT_BRANCH } from '../target.ts';
import { awayFrom, differing, type Listing, tracked, uncommitted, union, unstaged } from './listings.ts';
import { type Repository, refsNamed, revisions, type Subcommand } from './repository.ts';
import { against, fewer, rewrite } from './work-tree.ts';

const SHARED = '-q -p --quiet --patch --progress --conflict= --ignore-skip-worktree-bits --recurse-submodules[=]';
const SWITCHING = '-l --guess --overwrite-ignore --ignore-other-worktrees';

const CHECKOUT = {
  create: '-b=',
  recreate: '-B=',
  orphan: '--orphan=',
  force: '-f -m --force --merge',
  track: '-t --track[=]',
  detach: '-d --detach',
  other: `${SHARED} ${SWITCHING} -2 -3 --ours --theirs --overlay`,
};

const SWITCH = {
  ...CHECKOUT,
  create: '-c= --create=',
  recreate: '-C= --force-create=',
  force: '-f -m --force --merge --discard-changes',
  other: `${SHARED} ${SWITCHING}`,
};

export const checkout: Subcommand = (repository, args) => {
  const options = repository.options(args, CHECKOUT);
  const { operands, dashes } = options;
  const [first, ...rest] = operands;
  const makesBranch = (['create', 'recreate', 'orphan', 'track', 'detach'] as const).some(options.has);
  repository.runsHooks('post-checkout');
  if (makesBranch || first === undefined || (dashes === 1 && rest.length === 0)) switchTo(repository, options);
  else if (dashes === 0) restoreFiles(repository, undefined, operands);
  else if (dashes !== undefined) restoreFiles(repository, first, rest);
  else {
    // git takes the first word for a revision if it can.
    const named = repository.isRevision(startingPoint(repository, first));
    if (named !== false && rest.length === 0) switchTo(repository, options);
    if (named !== false && rest.length > 0) restoreFiles(repository, first, rest);
    if (!named) restoreFiles(repository, undefined, operands);
  }
};

export const switchBranch: Subcommand = (repository, args) => {
  const options = repository.options(args, SWITCH);
  repository.runsHooks('post-checkout');
  // Unlike `checkout --orphan`, `switch --orphan` starts with no files.
  const emptied = (): Listing => tracked(repository);
  switchTo(repository, options, options.has('orphan') ? emptied : undefined);
};

function switchTo(repository: Repository, options: Options<keyof typeof CHECKOUT>, emptied?: () => Listing): void {
  const [start] = options.operands;
  const made = options.value('create') ?? options.value('recreate') ?? options.value('orphan');
  const discards = options.has('force');
  const listing = (): Listing => {
    const id = startingPoint(repository, start ?? 'HEAD');
    if (start === undefined && id === null) return uncommitted(repository);
    return id ? union(awayFrom(repository, id), discards ? differing(repository, id) : []) : undefined;
  };
  const moves = start !== undefined || discards || emptied !== undefined;
  const index = moves ? rewrite(repository, emptied ?? listing, { discards }) : [];
  // `--track origin/x` makes the branch `x`.
  const guessed =
    options.has('track') && isLiteral(start) ? start.replace(/^(?:(?:refs\/)?remotes\/)?[^/]*\//, '') : start;
  const name = made ?? (options.has('detach') ? undefined : guessed);
  const branches = name === undefined ? [] : refsNamed('refs/heads/', [name]);
  const drops = options.has('recreate') ? branches : [];
  const keeps = revisions(repository, start ?? 'HEAD');
  const config = isLiteral(name) && name !== '-' ? [`branch.${name}`] : ['branch'];
  repository.save({ refs: ['HEAD', ...branches], drops, keeps, index, config }, 'moves HEAD');
  if (moves) repository.changeUnfinished(/^(?!rebase)/);
  repository.mark('branch', 'names');
  if (start !== undefined || options.has('orphan') || options.has('recreate')) repository.mark('commits');
}

/** A name that only a remote has stands for that remote's branch. */
function startingPoint(repository: Repository, name: Arg): string | null | undefined {
  const id = repository.resolve(name);
  if (id !== null || !isLiteral(name)) return id;
  const found = repository.ask('for-each-ref', '--format=%(objectname)', `refs/remotes/*/${name}`)?.trim();
  return found === '' ? null : found?.includes('\n') ? undefined : found;
}

function restoreFiles(repository: Repository, source: Arg | undefined, pathspec: readonly Arg[]): void {
  const listing = (): Listing =>
    source === undefined
      ? unstaged(repository, pathspec)
      : against(repository, source, (id) => differing(repository, id, pathspec));
  const index = rewrite(repository, listing, { discards: true, pathspec });
  repository.save({ index }, 'overwrites files and their index entries');
}

const RESTORE = {
  source: '-s= --source=',
  staged: '-S --staged',
  worktree: '-W --worktree',
  other: `${SHARED} -m -2 -3 --merge --ours --theirs --overlay --ignore-unmerged`,
};

export const restore: Subcommand = (repository, args) => {
  const options = repository.options(args, RESTORE);
  const source = options.value('source') ?? (options.has('staged') ? 'HEAD' : undefined);
  if (options.has('worktree') || !options.has('staged')) {
    repository.runsHooks('post-checkout');
    restoreFiles(repository, source, options.operands);
  } else unstage(repository, source ?? 'HEAD', options.operands);
};

function unstage(repository: Repository, source: Arg | undefined, pathspec: readonly Arg[]): void {
  const fresh = repository.layout && !repository.changed('commits') && !repository.changed('index');
  const staged = (id: string): Listing =>
    repository.list('diff-index', '--cached', '-z', '--name-only', '--no-renames', id, '--', ...pathspec);
  const paths = fresh ? against(repository, source, staged) : undefined;
  repository.save({ index: paths ? fewer(paths) : true }, 'overwrites index entries');
  repository.mark('index');
}

const RESET = {
  soft: '--soft',
  hard: '--hard',
  careful: '--merge --keep',
  other: '-q -p -N --quiet --patch --mixed --refresh --intent-to-add --recurse-submodules[=]',
};

export const reset: Subcommand = (repository, args) => {
  const options = repository.options(args, RESET);
  const { operands, dashes } = options;
  const [first, ...rest] = operands;
  const mode = (['soft', 'hard', 'careful'] as const).find(options.has);
  const named =
    mode ||
    first === undefined ||
    (dashes === undefined ? repository.isRevision(repository.resolve(first)) : dashes > 0);
  if (named === undefined) unstage(repository, undefined, []);
  const onlyPaths = named === false;
  if (onlyPaths || rest.length > 0) {
    unstage(repository, onlyPaths ? 'HEAD' : (first ?? 'HEAD'), onlyPaths ? operands : rest);
    return;
  }
  const commit = first ?? 'HEAD';
  if (mode === undefined) unstage(repository, commit, []);
  else if (mode !== 'soft') {
    const listing = (): Listing =>
      commit === 'HEAD' ? uncommitted(repository) : against(repository, commit, (id) => differing(repository, id));
    repository.save({ index: rewrite(repository, listing, { discards: true }) }, 'discards uncommitted work');
  }
  repository.changeUnfinished(/^(?!rebase)/);
  if (commit === 'HEAD') return;
  const branch = [CURRENT_BRANCH];
  repository.save({ refs: branch, drops: branch, keeps: revisions(repository, commit) }, 'moves the branch');
  repository.mark('commits');
};
