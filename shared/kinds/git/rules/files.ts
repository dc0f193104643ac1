import { type Arg, baseName, isLiteral, join, prefixOf } from '../../../shell/arg.ts';
import { type Listing, tracked, union, unstaged, untracked } from './listings.ts';
import type { Repository, Subcommand } from './repository.ts';
import { changeFiles, fewer, rewrite } from './work-tree.ts';

const ADD = {
  force: '-f --force',
  everything: '--chmod= --renormalize',
  dryRun: '-n --dry-run',
  other: `-v -i -p -u -A -N --verbose --interactive --patch --update --all --intent-to-add --refresh --sparse
    --ignore-errors --ignore-missing --ignore-removal`,
};

export const add: Subcommand = (repository, args) => {
  const options = repository.options(args, ADD);
  if (options.has('dryRun')) return;
  const { operands } = options;
  // An earlier command of the call may have changed any file.
  const known = repository.layout && !repository.run.afterChanges && !options.has('everything');
  const filters = options.has('force') ? [] : ['--exclude-standard'];
  const paths = known ? union(unstaged(repository, operands), untracked(repository, filters, operands)) : undefined;
  repository.save({ index: paths ? fewer(paths) : true }, 'overwrites index entries');
  repository.mark('index');
};

const RM = { cached: '--cached', other: '-f -r -q -n --force --quiet --dry-run --ignore-unmatch --sparse' };

export const rm: Subcommand = (repository, args) => {
  const options = repository.options(args, RM);
  const pathspec = options.operands;
  const listing = (): Listing => tracked(repository, pathspec);
  if (options.has('cached')) {
    const paths = repository.layout && !repository.changed('commits') ? listing() : undefined;
    repository.save({ index: paths ? fewer(paths) : true }, 'removes index entries');
    repository.mark('index');
    return;
  }
  // Removing a submodule edits `.gitmodules`.
  const index = rewrite(repository, () => union(listing(), tracked(repository, [':/.gitmodules'])), { discards: true });
  repository.save({ index }, 'removes files and their index entries');
};

export const mv: Subcommand = (repository, args) => {
  const { operands } = repository.options(args, { other: '-f -k -n -v --force --dry-run --verbose --sparse' });
  const { run } = repository;
  const paths = operands.map((path) => repository.path(path));
  const destination = paths.pop();
  if (destination === undefined) return;
  const kind = run.kindOf(destination);
  const moved = { recursive: true, moved: true };
  for (const source of paths) {
    run.change(source, { ...moved, destroys: true });
    if (kind !== 'file' && kind !== null) run.change(join(destination, '/', baseName(source)), moved);
  }
  if (kind !== 'folder') run.change(destination, { ...moved, destroys: true });
  repository.save({ index: true }, 'renames index entries');
  repository.mark('index');
};

const CLEAN = {
  folders: '-d',
  ignoredToo: '-x',
  ignoredOnly: '-X',
  exclude: '-e= --exclude=',
  other: '-f -i -n -q --force --interactive --dry-run --quiet',
};

export const clean: Subcommand = (repository, args) => {
  const options = repository.options(args, CLEAN);
  const { layout } = repository;
  if (layout === null) return;
  const { operands } = options;
  // A pathspec that is unknown, and so cannot be passed to git, may match anything.
  const pathspec = operands.some((word) => !isLiteral(word) && word.kind === 'unknown')
    ? []
    : operands.length > 0
      ? operands
      : ['.'];
  const excludes = options.values('exclude').filter(isLiteral);
  const spared = options.has('ignoredOnly') ? [] : excludes.map((pattern) => `--exclude=${pattern}`);
  const all = options.has('ignoredToo') || options.has('ignoredOnly') || options.uncertain || !ignoresHold(repository);
  const listed = layout && untracked(repository, all ? spared : ['--exclude-standard', ...spared], pathspec);
  if (!listed) {
    repository.untold('the files that git clean removes are known only when it runs');
    repository.changeEverything();
    return;
  }
  const takesFolders = options.has('folders') || operands.length > 0 || options.uncertain;
  // Run in a folder that is untracked as a whole, git lists that folder, and cleans inside it.
  const holdsCwd = (path: string): boolean => `${repository.place.cwd}/`.startsWith(`${layout?.top}/${path}`);
  changeFiles(
    repository,
    listed.filter((path) => takesFolders || !path.endsWith('/') || holdsCwd(path)),
  );
  if (options.has('ignoredOnly')) changeFiles(repository, ignoredFolders(repository, pathspec, excludes));
  // A file that was tracked before the call may no longer be.
  if (repository.changed('index')) rewrite(repository, () => undefined, { discards: true });
};

/**
 * With `-X`, git removes an ignored folder whole if a pathspec may match something in it. So a folder is at stake if a
 * pathspec leads into it, or has a wildcard or magic before it does.
 */
function ignoredFolders(repository: Repository, pathspec: readonly Arg[], excludes: readonly string[]): string[] {
  const filters = ['--ignored', '--exclude-standard', ...excludes.map((pattern) => `--exclude=${pattern}`)];
  const listed = untracked(repository, ignoresHold(repository) ? filters : []);
  if (listed === undefined) repository.changeEverything();
  const prefix = repository.ask('rev-parse', '--show-prefix')?.replace(/\n$/, '');
  const starts = pathspec.map((word) => {
    const start = prefixOf(word).replace(/[*?[\\].*/s, '');
    if (prefix === undefined || start.startsWith(':') || /^\/|\.\./.test(start)) return { start: '', open: true };
    return { start: (prefix + start).replace(/(?<=^|\/)\.?\//g, '').toLowerCase(), open: start !== word };
  });
  return (listed ?? []).filter((path) => {
    const folder = path.toLowerCase();
    return (
      folder.endsWith('/') &&
      starts.some(({ start, open }) => start.startsWith(folder) || (open && folder.startsWith(start)))
    );
  });
}

/** Whether what was ignored before the call still is. An earlier command may have removed a `.gitignore`. */
function ignoresHold(repository: Repository): boolean {
  const { layout, run } = repository;
  if (!layout?.top || !run.afterChanges) return true;
  const query = [
    'ls-files',
    '-z',
    '--full-name',
    '--cached',
    '--others',
    '--exclude-standard',
    '--exclude=!.gitignore',
  ];
  const files = repository.list(...query, '--', ':(top,glob)**/.gitignore');
  if (!files || repository.changed('commits')) return false;
  const paths = [...files, '.gitignore'].map((file) => `${layout.top}/${file}`);
  return ![...paths, `${layout.commonDir}/info/exclude`, `${layout.commonDir}/config`].some((path) =>
    run.changed(path),
  );
}

const APPLY = {
  cached: '--cached',
  index: '-3 -N --index --3way --intent-to-add',
  reject: '--reject',
  placing: '-p= --directory=',
  other: `-R -v -q -z -C= --reverse --verbose --quiet --apply --check --stat --numstat --summary --recount --binary
    --whitespace= --ignore-whitespace --ignore-space-change --unidiff-zero --allow-empty --exclude= --include=`,
};

export const apply: Subcommand = (repository, args) => {
  const options = repository.options(args, APPLY);
  const { run, layout, place } = repository;
  if (options.has('cached') || options.has('index')) {
    repository.save({ index: true }, 'overwrites index entries');
    repository.mark('index');
  }
  if (options.has('cached')) return;
  const sources = options.operands.length > 0 ? options.operands : ['-'];
  const patches = sources.map((file) => (file === '-' ? run.stdin() : run.read(repository.path(file))));
  const names = options.has('placing') ? undefined : union(...patches.map(namesInPatch));
  if (!names || layout === undefined) {
    repository.unsure('the files that this patch changes are known only when it runs');
    return;
  }
  // git's own diffs name files from the top, and others from the working folder.
  for (const folder of new Set([layout?.top ?? place.cwd, place.cwd])) {
    for (const name of names) run.change(`${folder}/${name}`, { destroys: true });
    for (const name of options.has('reject') ? names : []) run.change(`${folder}/${name}.rej`);
  }
};

function namesInPatch(patch: string | null | undefined): Listing {
  if (patch === null) return [];
  if (patch === undefined || /^(?:diff --git .*|--- |\+\+\+ |(?:rename|copy) \w+ )"/m.test(patch)) return undefined;
  const header = /^(?:(?:---|\+\+\+) (?!\/dev\/null)(?:[^/\t\n]*\/)?|(?:rename|copy) (?:from|to) )([^\t\r\n]+)/gm;
  // A change of mode, an empty file and a binary one have only this line, on which both names are the same.
  const unchanged = patch.match(/^diff --git .*/gm)?.map((line) => line.slice(line.lastIndexOf(' b/') + ' b/'.length));
  return [...[...patch.matchAll(header)].map(([, name = '']) => name), ...(unchanged ?? [])];
}
