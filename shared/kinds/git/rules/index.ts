import { type Arg, isLiteral, prefixOf, textOf } from '../../../shell/arg.ts';
import { pathFrom } from '../../../shell/paths.ts';
import { commandLine } from '../../../shell/quote.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import type { GitPlace } from '../target.ts';
import { checkout, reset, restore, switchBranch } from './checkout.ts';
import { add, apply, clean, mv, rm } from './files.ts';
import { am, commit, filter, merge, pick, pull, rebase } from './history.ts';
import { push } from './push.ts';
import { branch, symbolicRef, tag, updateRef } from './refs.ts';
import { fetch, remote } from './remotes.ts';
import { Repository, type Subcommand } from './repository.ts';
import { stash } from './stash.ts';
import { clone, config, expiring, indexPlumbing, init } from './upkeep.ts';
import { submodule, worktree } from './worktrees.ts';

const SUBCOMMANDS = new Map<string, Subcommand>(
  Object.entries({
    ...{ add, am, apply, branch, checkout, clean, clone, commit, config, fetch, init, merge, mv, pull, push, rebase },
    ...{ remote, reset, restore, rm, stash, submodule, tag, worktree, stage: add, switch: switchBranch },
    ...{ 'cherry-pick': pick, revert: pick, 'filter-branch': filter, 'filter-repo': filter },
    ...{ 'update-ref': updateRef, 'symbolic-ref': symbolicRef },
    ...{ 'update-index': indexPlumbing, 'read-tree': indexPlumbing, 'checkout-index': indexPlumbing },
    gc: expiring((args) => args.some((arg) => prefixOf(arg).startsWith('--prune='))),
    prune: expiring(() => true),
    repack: expiring((args) => args.some((arg) => /^-\w*a/.test(prefixOf(arg)))),
    reflog: expiring(() => true),
  }),
);

const GLOBALS = {
  folder: '-C=',
  gitDir: '--git-dir=',
  workTree: '--work-tree=',
  setting: '-c=',
  passed: '--bare --literal-pathspecs',
  other: '-p -P --paginate --no-pager --no-optional-locks --no-advice',
};

/** Settings that change neither which state a command touches nor which programs it runs. */
const INERT_SETTING =
  /^(?:(?:user|author|committer|color|advice|init|gc|pack|protocol)\.|(?:commit|tag)\.gpgsign$|pull\.(?:rebase|ff)$|core\.(?:editor|pager|quotepath|autocrlf|hookspath)$|merge\.conflictstyle$)/;

/**
 * Variables that, in the agent's environment, point git at other state than the driver reads. If the call sets one, it
 * is opaque anyway.
 */
const REDIRECTING_VARIABLES = ['GIT_INDEX_FILE', 'GIT_NAMESPACE', 'GIT_OBJECT_DIRECTORY'];

export const git: Rule = {
  programs: ['git', 'git-filter-repo'],
  apply(run) {
    const args = run.program === 'git' ? run.args : ['filter-repo', ...run.args];
    const globals = parseOptions(args, GLOBALS, { stopAtOperand: true, exact: true });
    const [name, ...rest] = globals.operands;
    const folders = globals.values('folder');
    const folder = folders.every(isLiteral) ? folders.reduce(pathFrom, '.') : undefined;
    const place = folder === undefined ? undefined : placeOf(run, folder, globals);
    if (!isLiteral(name) || folder === undefined || !place || globals.unknown.length > 0) {
      run.opaque('what this git command does, or where, is known only when it runs');
      return;
    }
    const settings = globals.values('setting').map((setting): [string, string] => {
      const [key = '', ...value] = prefixOf(setting).split('=');
      return [key.toLowerCase(), value.join('=')];
    });
    const passed = globals.given.flatMap(({ name, spelling, value }) => {
      if (name === 'setting' || name === 'other') return [];
      return value === undefined ? [spelling] : name === 'folder' ? [spelling, `${value}`] : [`${spelling}=${value}`];
    });
    const repository = new Repository(run, `git ${name}`, folder, place, passed, new Map(settings));
    const [steering] = settings.find(([key]) => !INERT_SETTING.test(key)) ?? [];
    if (steering !== undefined) repository.unsure(`the setting ${steering} may change what git does`);
    const variable = REDIRECTING_VARIABLES.find((each) => run.env(each));
    if (variable) repository.unsure(`the variable ${variable} may change what git does`);
    (SUBCOMMANDS.get(name) ?? alias(name, passed))(repository, rest);
  },
};

/** Records a `GIT_DIR` that the call sets. The driver inherits the agent's own from the environment. */
function placeOf(run: Invocation, folder: string, globals: Options<keyof typeof GLOBALS>): GitPlace | undefined {
  const cwd = run.resolve(folder);
  const assigned = run.assigned;
  const given = (option: 'gitDir' | 'workTree', variable: string): Arg | null | undefined =>
    globals.value(option) ?? (assigned.has(variable) ? assigned.get(variable) : null);
  const [gitDir, workTree] = [given('gitDir', 'GIT_DIR'), given('workTree', 'GIT_WORK_TREE')];
  if (cwd === undefined || [gitDir, workTree].some((path) => path !== null && !isLiteral(path))) return undefined;
  return {
    cwd: cwd.replace(/(?<=.)\/$/, ''),
    ...(gitDir && { gitDir: textOf(gitDir) }),
    ...(workTree && { workTree: textOf(workTree) }),
  };
}

/** An alias is followed, so that what it stands for is saved by name. The call is opaque all the same. */
function alias(name: string, globals: string[]): Subcommand {
  return (repository, args) => {
    const { run, layout } = repository;
    const plain = /^[a-z][\w-]{0,31}$/i.test(name);
    const text = plain ? repository.setting(`alias.${name}`)?.at(-1) : undefined;
    repository.unsure(`no rule knows git${plain ? ` ${name}` : ''}`);
    if (text === undefined) return;
    const words = ['git', ...args];
    if (text.startsWith('!')) run.script(`${text.slice(1)} "$@"`, { args: words, cwd: layout?.top, stored: true });
    else run.script(`${commandLine(['git', ...globals])} ${text} "$@"`, { args: words, stored: true });
  };
}
