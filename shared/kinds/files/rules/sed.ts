import { type Arg, isLiteral, join, textOf } from '../../../shell/arg.ts';
import { optionsOf, surelyLinux, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { filesWrittenBySed } from '../readers/sed.ts';

const SED = {
  inPlace: '-i[=] -I[=] --in-place[=]',
  script: '-e= --expression=',
  scriptFile: '-f= --file=',
  follow: '-c --copy --follow-symlinks',
  other: `-a -b -E -n -r -s -u -z -l= --quiet --silent --regexp-extended --separate --unbuffered --null-data --binary
    --posix --debug --sandbox --line-length=`,
};

export const sed: Rule = {
  programs: ['sed', 'gsed'],
  apply(run) {
    const { args, bsdSuffix } = takeBsdSuffix(run);
    const options = optionsOf(run, SED, args);
    const given = [...options.values('script').map(textOf), ...options.values('scriptFile').map((at) => run.read(at))];
    const scripts = given.length > 0 ? given : options.operands.slice(0, 1).map(textOf);
    const written = scripts.includes(undefined) ? undefined : filesWrittenBySed(scripts.join('\n'));
    if (!written) run.opaque('the sed script may run commands or write other files');
    for (const path of written ?? []) run.change(path, { follow: true, destroys: true });
    if (!options.has('inPlace')) return;

    const files = options.operands.slice(given.length > 0 ? 0 : 1);
    const suffix = options.value('inPlace') ?? bsdSuffix;
    // sed writes a new file and renames it, which replaces a link and leaves what it led to.
    editInPlace(run, files, suffix, options.has('follow'));
    if (suffix && options.has('follow')) run.opaque('sed puts its backup beside the file that a link leads to');
  },
};

/** Names files that are edited in place, and their backups. In `suffix`, a `*` stands for the file's name. */
export function editInPlace(run: Invocation, files: readonly Arg[], suffix: Arg | undefined, follow = false): void {
  for (const file of files.length > 0 ? files : ['']) run.change(file, { follow, destroys: true });
  if (!suffix) return;
  const [before = '', ...rest] = isLiteral(suffix) && suffix.includes('*') ? suffix.split('*') : ['', suffix];
  for (const file of wordsOf(run, files)) run.change(join(before, ...rest.flatMap((part) => [file, part])));
}

/** BSD's `-i` always takes a suffix, from the next word if need be. GNU's never does. */
function takeBsdSuffix(run: Invocation): { args: readonly Arg[]; bsdSuffix?: string } {
  const { args } = run;
  const at = args.findIndex((arg) => isLiteral(arg) && /^-[aEnrsuz]*[iI]$/.test(arg));
  const next = at < 0 ? undefined : textOf(args[at + 1]);
  if (next === '') return { args: args.toSpliced(at + 1, 1) };
  // On macOS, `sed -i -e` makes a backup that ends in `-e`, and `-i .bak` is meant as a suffix.
  if (next === undefined || !/^(-[eEnr]|[.~_][\w.~-]*|bak|orig)$/.test(next) || surelyLinux(run)) return { args };
  const isLast = at + 2 === args.length;
  return { args: next.startsWith('-') || isLast ? args : args.toSpliced(at + 1, 1), bsdSuffix: next };
}
