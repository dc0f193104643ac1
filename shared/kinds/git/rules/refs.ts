import { type Arg, isLiteral } from '../../../shell/arg.ts';
import { CURRENT_BRANCH } from '../target.ts';
import { refsNamed, revisions, type Subcommand } from './repository.ts';

const BRANCH = {
  remove: '-d -D --delete',
  rename: '-m -M -c -C --move --copy',
  force: '-f --force',
  remotes: '-r --remotes',
  settings: '-u= --set-upstream-to= --unset-upstream --edit-description',
  other: '-q -v -t --quiet --verbose --track[=] --create-reflog',
};

export const branch: Subcommand = (repository, args) => {
  const options = repository.options(args, BRANCH);
  const { operands } = options;
  const several = options.has('remove') || options.has('rename') || options.uncertain;
  const names = several ? operands : operands.slice(0, 1);
  const prefix = options.has('remotes') ? 'refs/remotes/' : 'refs/heads/';
  // With one name, it is the current branch that is renamed.
  const own = options.has('rename') ? ['HEAD', ...(names.length === 1 ? [CURRENT_BRANCH] : [])] : [];
  const refs = options.has('settings') ? [] : [...refsNamed(prefix, names), ...own];
  const overwritten = options.has('rename') ? refsNamed(prefix, names.slice(-1)) : refs;
  const drops = several || options.has('force') ? overwritten : [];
  const keeps = several ? [] : revisions(repository, operands[1] ?? 'HEAD');
  const config = sections(options.has('rename') ? [] : names);
  repository.save({ refs, drops, keeps, config }, options.has('remove') ? 'deletes branches' : 'changes branches');
  // A ref's reflog goes with it.
  const logged = options.has('remove') ? refs.filter((ref) => !ref.endsWith('/')) : [];
  repository.changeOwn(...logged.map((ref) => `logs/${ref}`));
  if (options.has('rename')) repository.mark('branch');
  if (!options.has('remove')) repository.mark(drops.length > 0 || options.has('settings') ? 'commits' : 'names');
};

function sections(branches: readonly Arg[]): string[] {
  const plain = branches.length > 0 && branches.every((name) => isLiteral(name) && !/^-$|@\{/.test(name));
  return plain ? branches.map((name) => `branch.${name}`) : ['branch'];
}

const TAG = {
  remove: '-d --delete',
  force: '-f --force',
  other: '-a -s -e -v -m= -F= -u= --annotate --sign --edit --verify --message= --file= --local-user= --cleanup=',
};

export const tag: Subcommand = (repository, args) => {
  const options = repository.options(args, TAG);
  const several = options.has('remove') || options.uncertain;
  const refs = refsNamed('refs/tags/', several ? options.operands : options.operands.slice(0, 1));
  const drops = several || options.has('force') ? refs : [];
  repository.save({ refs, drops }, options.has('remove') ? 'deletes tags' : 'sets a tag');
  repository.mark(options.has('force') ? 'commits' : 'names');
};

const UPDATE_REF = { remove: '-d', stdin: '--stdin', other: '-z -m= --no-deref --create-reflog' };

export const updateRef: Subcommand = (repository, args) => {
  const options = repository.options(args, UPDATE_REF);
  const [name, value] = options.operands;
  const full = isLiteral(name) && /^refs\/\S+$/.test(name) && !options.has('stdin');
  const refs = name === 'HEAD' ? ['HEAD', CURRENT_BRANCH] : full ? [name] : ['HEAD', 'refs/'];
  const keeps = options.has('remove') ? [] : revisions(repository, value);
  const stashes = refs.includes('refs/') || name === 'refs/stash';
  repository.save({ refs, drops: refs, keeps, stashes }, 'changes refs');
  repository.mark('commits', 'index');
};

export const symbolicRef: Subcommand = (repository, args) => {
  const [name] = repository.options(args, { other: '-d -q -m= --delete --quiet --short' }).operands;
  const refs = isLiteral(name) && /^(?:HEAD|refs\/\S+)$/.test(name) ? [name] : ['HEAD', 'refs/'];
  repository.save({ refs }, 'changes a symbolic ref');
  repository.mark('branch', 'commits');
};
