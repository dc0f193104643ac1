import { type Arg, after, isLiteral, isOneWord, join, patternOf, prefixOf, textOf } from '../../../shell/arg.ts';
import { optionsOf, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Options } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { sshOptions } from '../../../tools/wrappers/doors.ts';
import { MOST_LISTINGS } from './copy.ts';
import { change, endsInSlash, from, inside, kindAt, type Location } from './location.ts';
import { changeCopy } from './members.ts';
import { changeOutput } from './output.ts';
import { anyText } from './placement.ts';
import { isRemote, locate } from './remote.ts';
import { copiedName } from './scp.ts';

const RSYNC = {
  dryRun: '-n --dry-run --list-only',
  recursive: '-a -r -d --archive --recursive --dirs',
  relative: '-R --relative',
  deletes: `--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded
    --delete-missing-args --force`,
  moves: '--remove-source-files --remove-sent-files',
  backup: '-b --backup --suffix=',
  extraFolder: '--backup-dir= --partial-dir=',
  listed: '--files-from=',
  dereference: '-L -k --copy-links --copy-dirlinks --copy-unsafe-links',
  shell: '-e= --rsh=',
  log: '--log-file=',
  other: `-0 -4 -6 -8 -A -c -C -D -E -F -g -h -H -i -I -J -K -l -m -N -o -O -p -P -q -s -S -t -u -U -v -W -x -X -y -z -B=
    -f= -T= --acls --append --append-verify --atimes --block-size= --bwlimit= --checksum --chmod= --chown=
    --compare-dest= --compress --compress-choice= --compress-level= --contimeout= --copy-dest= --cvs-exclude
    --delay-updates --devices --exclude= --exclude-from= --executability --existing --filter= --from0 --fuzzy --group
    --hard-links --human-readable --ignore-errors --ignore-existing --ignore-missing-args --ignore-times --include=
    --include-from= --info= --inplace --itemize-changes --keep-dirlinks --link-dest= --links --max-delete= --max-size=
    --min-size= --mkpath --modify-window= --no-g --no-group --no-i-r --no-inc-recursive --no-links --no-o --no-owner
    --no-p --no-perms --no-t --no-times --no-whole-file --numeric-ids --omit-dir-times --one-file-system --out-format=
    --owner --partial --password-file= --perms --port= --progress --protect-args --prune-empty-dirs --quiet
    --safe-links --size-only --sparse --specials --stats --temp-dir= --timeout= --times --update --verbose
    --whole-file --xattrs`,
};
type RsyncOptions = Options<keyof typeof RSYNC>;

export const rsync: Rule = {
  programs: ['rsync'],
  apply(run) {
    const options = optionsOf(run, RSYNC, run.args, { exact: true });
    changeOutput(run, options.value('log'));
    const last = options.operands.at(-1);
    // With one operand, rsync lists it.
    if (last === undefined || options.has('dryRun') || (options.operands.length === 1 && isOneWord(last))) return;
    const ssh = shellOptions(run, options);
    const sources = options.operands.slice(0, -1).flatMap((arg) => (isRemote(arg) ? [arg] : wordsOf(run, [arg])));
    const destination = locate(run, last, ssh, options.has('deletes'));
    if (destination) changeDestination(run, options, sources, destination);
    for (const source of options.has('moves') ? sources : []) {
      const location = locate(run, source, ssh, true);
      if (location) change(run, location, { recursive: true, destroys: true });
    }
  },
};

function changeDestination(run: Invocation, options: RsyncOptions, sources: Arg[], destination: Location): void {
  if (sources.length === 0) change(run, destination, { recursive: true, follow: true, destroys: true });
  for (const source of sources) changeTargets(run, options, source, destination, sources.length);
  for (const folder of options.values('extraFolder')) {
    const path = from(destination.path, folder);
    change(run, { ...destination, path }, { recursive: true, follow: true });
  }
}

function changeTargets(
  run: Invocation,
  options: RsyncOptions,
  source: Arg,
  destination: Location,
  count: number,
): void {
  const name =
    options.has('listed') || kindAt(run, destination) === 'file' ? '.' : nameIn(source, options.has('relative'));
  const target = { ...destination, path: name === '.' ? destination.path : inside(destination.path, name) };
  const from = { path: isRemote(source) ? anyText('remote') : source };
  const how = { destroys: true, follow: true };
  const whole = options.has('deletes') || options.has('backup') || options.has('listed') || options.unknown.length > 0;
  if (whole || (options.has('recursive') && count > MOST_LISTINGS)) change(run, target, { ...how, recursive: true });
  else if (!options.has('recursive')) change(run, target, how);
  else changeCopy(run, { source: from, target, dereference: options.has('dereference') }, how);

  // A single file takes the destination's own name, unless that is a folder.
  const files =
    name !== '.' && count === 1 && !endsInSlash(destination.path) && kindAt(run, destination) !== 'folder'
      ? [destination]
      : [];
  for (const file of files) change(run, file, how);
  const parents = options.has('relative') && isLiteral(name) ? Array.from(name.matchAll(/\//g)) : [];
  for (const { index, input } of parents) {
    change(run, { ...destination, path: inside(destination.path, input.slice(0, index)) }, {});
  }
  for (const file of options.has('backup') && !endsInSlash(target.path) ? [target, ...files] : []) {
    change(run, { ...file, path: join(file.path, options.value('backup') ?? '~') }, {});
  }
}

/** Where a source lands in the destination. With a trailing slash, that is the destination itself. */
function nameIn(source: Arg, relative: boolean): Arg {
  const path = isRemote(source) ? after(source, prefixOf(source).indexOf(':') + 1) : source;
  if (relative) {
    const kept = textOf(path)?.replace(/^(.*?\/\.\/|~\/|\/+)/, '');
    return kept && !/[*?[]/.test(kept) ? kept : '.';
  }
  return /(^|\/)\.{0,2}$/.test(patternOf(path) ?? '*') ? '.' : copiedName(source);
}

function shellOptions(run: Invocation, options: RsyncOptions): string[] | undefined {
  if (!options.operands.some(isRemote)) return undefined;
  const shell = textOf(options.value('shell') ?? run.env('RSYNC_RSH') ?? 'ssh');
  // rsync splits this at spaces itself, and knows quotes but no backslash.
  const [program, ...words] = (shell?.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? []).map((word) =>
    word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'),
  );
  return /(^|\/)ssh$/.test(program ?? '') ? sshOptions(words) : undefined;
}
