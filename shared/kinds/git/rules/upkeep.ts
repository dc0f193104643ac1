import { type Arg, isLiteral, join, textOf } from '../../../shell/arg.ts';
import { parseOptions } from '../../../shell/rules/options.ts';
import type { Repository, Subcommand } from './repository.ts';
import { rewrite } from './work-tree.ts';

/** `gc`, `prune`, `repack` and `reflog`. By default they take only what has been unreachable for weeks. */
export function expiring(isEager: (args: readonly Arg[]) => boolean): Subcommand {
  return (repository, args) => {
    if (args.includes('-n') || args.includes('--dry-run')) return;
    if (repository.layout === undefined) repository.unsure('the repository is known only when it runs');
    const eager = isEager(args) || repository.overrides.size > 0 || repository.isOn('gc..*expire.*');
    repository.save({ unreachable: true, stashes: true }, 'removes objects that no ref reaches', !eager);
    if (eager) repository.changeOwn('logs');
    repository.mark('stashes');
  };
}

const CONFIG = {
  global: '--global',
  system: '--system',
  file: '-f= --file=',
  other: `-z -e -t= --local --worktree --add --unset --unset-all --replace-all --remove-section --rename-section --edit
    --type= --bool --int --path --fixed-value --all --append --value= --comment=`,
};

export const config: Subcommand = (repository, args) => {
  const options = repository.options(args, CONFIG);
  const { run } = repository;
  const named = options.value('file');
  const files = named
    ? [repository.path(named)]
    : options.has('global')
      ? userFiles(repository)
      : options.has('system')
        ? undefined
        : ownFiles(repository);
  if (!files) repository.unsure('the file that git config writes is known only when it runs');
  for (const file of files ?? []) run.change(file, { follow: true });
  repository.mark('settings');
  const steers = options.operands.some((word) => !isLiteral(word) || /^(?:core\.hookspath$|include)/i.test(word));
  if (steers && repository.layout) run.change(`${repository.layout.commonDir}/hooks`, { covered: true });
};

function ownFiles({ layout }: Repository): string[] | undefined {
  return layout === null ? [] : layout && [`${layout.commonDir}/config`, `${layout.gitDir}/config.worktree`];
}

function userFiles({ run }: Repository): string[] | undefined {
  const [own, home, xdg] = ['GIT_CONFIG_GLOBAL', 'HOME', 'XDG_CONFIG_HOME'].map((name) => run.env(name));
  if (own) return [own];
  if (!home || own === undefined || xdg === undefined) return undefined;
  const modern = `${xdg || `${home}/.config`}/git/config`;
  return [`${home}/.gitconfig`, ...(run.kindOf(modern) === null ? [] : [modern])];
}

const NEW_REPOSITORY = '-q --quiet --template= --object-format= --ref-format=';
const INIT = { bare: '--bare', other: `${NEW_REPOSITORY} -b= --initial-branch= --shared[=]` };

export const init: Subcommand = (repository, args) => {
  const options = repository.options(args, INIT);
  const { run, place } = repository;
  const folder = repository.path(options.operands[0] ?? '.');
  const path = textOf(folder);
  if (path === undefined || place.gitDir) {
    repository.unsure('the folder of the new repository is known only when it runs');
    return;
  }
  const gitDir = options.has('bare') ? path : `${path}/.git`;
  // In an existing repository, `git init` only adds what is missing.
  if (run.kindOf(`${gitDir}/HEAD`) === 'file') run.change(`${gitDir}/config`);
  else if (!options.has('bare') || run.kindOf(gitDir) === null) run.change(gitDir, { recursive: true });
  else
    for (const name of 'HEAD branches config description hooks info objects refs'.split(' '))
      run.change(`${gitDir}/${name}`, { recursive: true });
};

const CLONE = {
  bare: '--bare --mirror',
  other: `${NEW_REPOSITORY} -l -n -s -v -b= -o= -j= --local --shared --verbose --progress --branch= --origin= --jobs=
    --depth= --filter= --single-branch --sparse --recursive --recurse-submodules[=] --shallow-submodules --reference=
    --shallow-since= --dissociate`,
};

/** git refuses to clone into a folder that holds anything, so there is only what it makes to take back. */
export const clone: Subcommand = (repository, args) => {
  const options = parseOptions(args, CLONE);
  const { run } = repository;
  const [source, named] = options.operands;
  const name = /([^/:]+?)(?:\/?\.git|\.bundle)?\/*$/.exec(textOf(source)?.slice(-512) ?? '')?.[1];
  const folder = named ?? (name && (options.has('bare') ? `${name}.git` : name));
  if (!folder || options.unknown.some((option) => !option.startsWith('--no-'))) {
    run.opaque('the folder that git clone makes is known only when it runs');
  } else if (!isLiteral(folder) || run.kindOf(join(repository.path(folder), '/.git')) !== 'folder') {
    run.change(repository.path(folder), { recursive: true });
  }
};

/** Plumbing that writes the index, and with an option the work tree. */
export const indexPlumbing: Subcommand = (repository, args) => {
  repository.save({ index: true }, 'overwrites index entries');
  if (repository.command === 'git checkout-index' || args.some((arg) => !isLiteral(arg) || /^-[a-z]*u/.test(arg))) {
    rewrite(repository, () => undefined, { discards: true });
  }
  repository.mark('index');
};
