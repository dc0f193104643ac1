import { type Arg, isLiteral, prefixOf, textOf } from '../../../shell/arg.ts';
import { optionsOf } from '../../../shell/rules/arguments.ts';
import type { Options } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { withDashes } from '../readers/archives.ts';
import { changeExtracted, listArchive } from './extraction.ts';
import { from } from './location.ts';
import { changeOutput } from './output.ts';

const TAR = {
  extract: '-x --extract --get',
  write: '-c -r -u -A --create --append --update --concatenate --catenate --delete',
  archive: '-f= --file=',
  folder: '-C= --directory=',
  toStdout: '-O --to-stdout',
  strip: '--strip-components=',
  moves: '--remove-files',
  namesFile: '-T= --files-from=',
  absolute: '-P --absolute-names',
  snapshot: '-g= --listed-incremental=',
  /** Options with which an extraction writes other names than the archive lists, or removes some. */
  unlisted:
    '-G -i --incremental --ignore-zeros --transform= --xform= --recursive-unlink --backup[=] --one-top-level[=]',
  other: `-a -d -h -j -J -k -m -o -p -S -t -U -v -W -z -Z -b= -H= -N= -X= --acls --anchored --auto-compress --bzip2
    --checkpoint[=] --compare --dereference --diff --exclude= --exclude-caches --exclude-from= --exclude-vcs
    --exclude-vcs-ignores --format= --group= --gunzip --gzip --ignore-failed-read --keep-directory-symlink
    --keep-newer-files --keep-old-files --list --lzma --mode= --mtime= --newer= --newer-mtime= --no-anchored
    --no-overwrite-dir --no-recursion --no-same-owner --no-same-permissions --no-xattrs --null --numeric-owner
    --one-file-system --overwrite --owner= --preserve-permissions --same-owner --same-permissions --skip-old-files
    --sort= --sparse --totals --touch --unlink-first --verbose --warning= --wildcards --xattrs --xz --zstd`,
};
type TarOptions = Options<keyof typeof TAR>;

export const tar: Rule = {
  programs: ['tar', 'gtar', 'bsdtar'],
  apply(run) {
    const [first, ...rest] = run.args;
    const isOld = isLiteral(first) && !first.startsWith('-');
    const options = optionsOf(run, TAR, isOld ? withDashes<Arg>(first, rest, (text) => text) : run.args);
    const archive = options.value('archive') ?? '-';
    if (/^[^/]*:/.test(prefixOf(archive))) run.opaque('tar may take this archive to be on another machine');
    if (options.has('write')) write(run, options, archive);
    else if (options.has('extract') && !options.has('toStdout')) extract(run, options, archive);
  },
};

/** The folders of `-C`. Each is relative to the previous one, and applies to the operands after it. */
function foldersOf(options: TarOptions): Arg[] {
  const folders: Arg[] = [];
  for (const folder of options.values('folder')) folders.push(from(folders.at(-1), folder));
  return folders;
}

function write(run: Invocation, options: TarOptions, archive: Arg): void {
  changeOutput(run, archive);
  changeOutput(run, options.value('snapshot'));
  if (!options.has('moves')) return;
  if (options.has('namesFile')) run.gap('unresolved', 'tar removes the files that a list names', true);
  for (const folder of [undefined, ...foldersOf(options)]) {
    for (const path of options.operands) run.change(from(folder, path), { recursive: true, destroys: true });
  }
}

function extract(run: Invocation, options: TarOptions, archive: Arg): void {
  const strip = Number(textOf(options.value('strip') ?? '0'));
  const file = archive === '-' ? run.stdinFile : archive;
  const listable = !options.has('unlisted') && !options.has('snapshot') && !Number.isNaN(strip);
  const listing = listable && file !== undefined ? listArchive(run, ['tar', '-tf'], file) : undefined;
  if (options.has('absolute')) run.opaque('tar -P may write outside its destination');
  const members = listing?.map((name) => name.split('/').filter(Boolean).slice(strip).join('/'));
  const folders = foldersOf(options);
  // Members that are named before the first -C land in the current folder.
  const [member] = options.operands;
  const [folder] = folders;
  const early = member !== undefined && folder !== undefined && run.args.indexOf(member) < run.args.indexOf(folder);
  for (const root of folder === undefined || early ? ['.', ...folders] : folders) changeExtracted(run, root, members);
}
