import { withoutMark } from '../../../format/text.ts';
import { type Arg, join, textOf } from '../../../shell/arg.ts';
import { optionsOf } from '../../../shell/rules/arguments.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { from } from './location.ts';
import { backupNames } from './placement.ts';

const PATCH = {
  strip: '-p= --strip=',
  folder: '-d= --directory=',
  input: '-i= --input=',
  output: '-o= --output=',
  rejects: '-r= --reject-file=',
  suffix: '-z= --suffix=',
  dryRun: '-C --dry-run --check',
  other: `-b -c -E -f -l -n -N -R -s -t -T -u -Z -D= -F= -V= --backup --backup-if-mismatch --no-backup-if-mismatch
    --batch --binary --context --force --forward --fuzz= --ignore-whitespace --merge[=] --normal --posix --quiet
    --remove-empty-files --reverse --silent --unified --verbose --version-control= --reject-format= --ifdef=`,
};

export const patch: Rule = {
  programs: ['patch', 'gpatch'],
  apply(run) {
    const options = optionsOf(run, PATCH);
    if (options.has('dryRun')) return;
    const folder = options.value('folder');
    const at = (path: Arg): Arg => from(folder || undefined, path);
    const [original, input = options.value('input') ?? '-'] = options.operands;
    const strip = options.has('strip') ? Number(textOf(options.value('strip'))) : undefined;
    const files = original ? [original] : filesOf(input === '-' ? run.stdin() : run.read(at(input)), strip);
    if (!files) changeUnlisted(run, folder);
    for (const file of [...(files ?? []), ...options.values('output')].map(at)) {
      run.change(file, { destroys: true });
      for (const kept of [join(file, '.rej'), ...backupNames(run, file, options.value('suffix'), '.orig')]) {
        run.change(kept);
      }
    }
    for (const file of options.values('rejects')) if (file !== '-') run.change(at(file));
  },
};

function changeUnlisted(run: Invocation, folder: Arg | undefined): void {
  run.opaque('the files that this patch changes are known only when it runs');
  if (folder) run.change(folder, { follow: true, recursive: true });
}

/** Every name in a diff's headers. patch picks among them by what exists. */
function filesOf(diff: string | null | undefined, strip: number | undefined): string[] | undefined {
  if (diff === null) return [];
  if (diff === undefined || Number.isNaN(strip)) return undefined;
  const names = diff.split(/\r?\n/).flatMap((line) => {
    const [, header] = /^[ \tX]*(?:---|\+\+\+|\*\*\*|Index:) +([^\t]+)/.exec(withoutMark(line)) ?? [];
    // A name with no tab after it may end at its first space, before a date.
    if (header !== undefined) return /^\d+(,\d+)? [-*]{4}$/.test(header) ? [] : [header, header.split(' ')[0] ?? ''];
    if (!line.startsWith('diff --git ')) return [];
    const [, , ...pair] = line.split(' ');
    return pair.length === 2 ? pair : pair.join(' ').split(/ (?=b\/)/);
  });
  // In quotes, a name is written with escapes.
  if (names.some((name) => name.startsWith('"'))) return undefined;
  const paths = names.filter((name) => name !== '/dev/null').map((name) => name.split(/\/+/).slice(strip ?? -1));
  return [...new Set(paths.map((path) => path.join('/')))].filter((path) => path !== '');
}
