import { type Arg, isLiteral, prefixOf } from '../../../shell/arg.ts';
import { renamedSince } from './history.ts';
import { awayFrom, type Listing, touchedBy, uncommitted, union, untracked } from './listings.ts';
import { type Repository, refsNamed, type Subcommand } from './repository.ts';
import { against, rewrite } from './work-tree.ts';

const STASH = {
  untracked: '-u --include-untracked',
  all: '-a --all',
  other: '-k -p -q -S -m= --keep-index --patch --quiet --staged --message= --index',
};

export const stash: Subcommand = (repository, args) => {
  const [first = '-'] = args;
  const [verb, rest] = prefixOf(first).startsWith('-') ? ['push', args] : [first, args.slice(1)];
  const options = repository.options(rest, STASH);
  const { operands } = options;
  if (verb === 'create') return;
  if (verb === 'push' || verb === 'save') {
    const pathspec = verb === 'push' ? operands : [];
    const filters = options.has('all') ? [] : ['--exclude-standard'];
    const takesUntracked = options.has('all') || options.has('untracked');
    const listing = (): Listing =>
      union(uncommitted(repository), takesUntracked ? untracked(repository, filters, pathspec) : []);
    repository.save({ index: rewrite(repository, listing, { discards: true }) }, 'takes changes out of the work tree');
  } else if (verb === 'pop' || verb === 'apply') {
    repository.save({ index: rewrite(repository, () => contents(repository, operands[0])) }, 'rewrites files');
  } else if (verb === 'branch') {
    const [name, which] = operands;
    const base = (): Listing => against(repository, `${nameOf(which)}^1`, (id) => awayFrom(repository, id));
    const index = rewrite(repository, () => union(contents(repository, which), base()));
    repository.save({ refs: ['HEAD', ...refsNamed('refs/heads/', [name])], index }, 'moves HEAD');
    repository.mark('branch', 'commits');
  } else if (verb !== 'drop' && verb !== 'clear' && verb !== 'store') {
    repository.unsure('no rule knows this form of git stash');
  }
  if (verb === 'apply') return;
  repository.save({ stashes: true }, 'changes the list of stashes');
  repository.mark('stashes');
};

function nameOf(which: Arg | undefined): string {
  return isLiteral(which) ? which.replace(/^\d+$/, 'refs/stash@{$&}') : 'refs/stash';
}

/** The files of a stash. Its second parent holds what was staged, and its third what was untracked. */
function contents(repository: Repository, which: Arg | undefined): Listing {
  if (repository.changed('stashes') || (which !== undefined && !isLiteral(which))) return undefined;
  const id = repository.resolve(nameOf(which));
  if (!id) return id === null ? [] : undefined;
  const third = repository.resolve(`${id}^3`);
  return union(
    repository.list('diff-tree', '-r', '-z', '--name-only', '--no-renames', `${id}^1`, id),
    touchedBy(repository, [`${id}^2`, ...(third ? [third] : [])]),
    renamedSince(repository, id),
    uncommitted(repository),
  );
}
