import { type Arg, baseName, isLiteral } from '../../../shell/arg.ts';
import { collapse } from '../../../shell/paths.ts';
import type { GitTarget } from '../target.ts';
import { type Repository, refsNamed, type Subcommand } from './repository.ts';
import { submodulesOf } from './submodules.ts';
import { changeFiles } from './work-tree.ts';

const WORKTREE = {
  branch: '-b= -B=',
  other: '-d -f -n -q -v --detach --force --dry-run --quiet --verbose --checkout --lock --reason= --track --expire=',
};

/** A worktree is its folder and its record in the repository, both saved as files, and the objects that only it holds. */
export const worktree: Subcommand = (repository, args) => {
  const options = repository.options(args, WORKTREE);
  const [verb, first, second] = options.operands;
  const { run, layout } = repository;
  if (layout === undefined) repository.unsure('the repository of this worktree is known only when it runs');
  repository.changeOwn('worktrees');
  if (first === undefined) return;
  if (verb === 'add') {
    repository.runsHooks('post-checkout');
    run.change(repository.path(first), { recursive: true });
    const refs = refsNamed('refs/heads/', [options.value('branch') ?? second ?? baseName(first)]);
    repository.save({ refs, drops: args.includes('-B') ? refs : [], config: ['branch'] }, 'may make a branch');
  } else if (verb === 'remove' || verb === 'move') {
    for (const folder of foldersOf(repository, first)) {
      run.change(folder, { recursive: true, destroys: true, moved: verb === 'move' });
      if (verb === 'remove' && isLiteral(folder)) saveObjects(repository, folder);
    }
    if (second !== undefined) run.change(repository.path(second), { recursive: true, moved: true });
  }
};

/** A worktree can be named by its path, or by the last names of it. */
function foldersOf(repository: Repository, name: Arg): Arg[] {
  const path = repository.path(name);
  const listed = repository.ask('worktree', 'list', '--porcelain')?.match(/(?<=^worktree ).*/gm) ?? [];
  const ending = isLiteral(name) ? listed.slice(1).filter((folder) => folder.endsWith(`/${name}`)) : [];
  return ending.length === 1 ? ending : [path];
}

function saveObjects({ run, command }: Repository, folder: string): void {
  const cwd = run.resolve(folder);
  if (cwd === undefined || run.kindOf(`${folder}/.git`) === null) return;
  // A branch outlives its worktree, and holds all but what is staged.
  const onBranch = Boolean(run.output(['git', '-C', folder, 'symbolic-ref', '-q', 'HEAD']));
  const staged = run.output(['git', '-C', folder, 'diff-index', '--cached', '-z', '--name-only', 'HEAD']);
  const target: GitTarget = {
    repository: { cwd: cwd.startsWith('/') ? collapse(cwd) : cwd },
    refs: onBranch ? [] : ['HEAD'],
    index: staged?.split('\0').filter(Boolean) ?? true,
  };
  run.step({ kind: 'git', target, reason: `${command} removes a HEAD and an index` });
}

/** Most of `git submodule` fetches and checks out in other repositories, whose own files are below `modules`. */
export const submodule: Subcommand = (repository, args) => {
  const [verb, ...rest] = args.filter((arg) => arg !== '-q' && arg !== '--quiet');
  if (verb !== 'deinit') repository.unsure('git submodule works in other repositories');
  const forced = rest.includes('-f') || rest.includes('--force');
  if (verb !== 'deinit' && !(verb === 'update' && forced)) return;
  const pathspec = rest.filter((arg) => !isLiteral(arg) || !arg.startsWith('-'));
  const folders = submodulesOf(repository, pathspec);
  if (folders) changeFiles(repository, folders);
  else repository.unsure('the submodules are known only when it runs');
  repository.save({ config: ['submodule'] }, 'forgets submodules');
  repository.changeOwn(...(folders ?? []).map((folder) => `modules/${folder}/config`));
};
