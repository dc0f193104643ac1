import { escapePattern } from '../../../pattern.ts';
import { type Arg, glob, isLiteral, textOf } from '../../../shell/arg.ts';
import { folderOf } from '../../../shell/paths.ts';
import { optionsOf, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { awkOnlyPrints } from '../readers/awk.ts';
import { Cursor } from '../readers/cursor.ts';
import { editInPlace } from './sed.ts';

const PERL = {
  inPlace: '-i[=]',
  code: '-e= -E=',
  // The digits are the values of -0 and -l, after which more options may follow in the same word.
  other: '-0 -1 -2 -3 -4 -5 -6 -7 -a -g -l -n -p -w -C[=] -F[=]',
};

const perl: Rule = {
  programs: ['perl'],
  apply(run) {
    const options = optionsOf(run, PERL, run.args, { stopAtOperand: true });
    const code = options.values('code');
    if (code.length === 0 || !code.every(onlySubstitutes)) run.opaque('no rule knows what this Perl code does');
    if (!options.has('inPlace')) return;
    editInPlace(run, options.operands.slice(code.length > 0 ? 0 : 1), options.value('inPlace'));
  },
};

/** Whether Perl code is nothing but `s///` and `y///` that evaluate no code. */
function onlySubstitutes(code: Arg): boolean {
  if (!isLiteral(code) || /\(\?\??\{|\(\*\{|@\{|\$\{(?!\w+\})|[$@](\w+|\{\w+\})(->)?[[{]/.test(code)) return false;
  const cursor = new Cursor(code);
  for (cursor.take(/[\s;]*/y); !cursor.done; cursor.take(/[\s;]*/y)) {
    const delimiter = cursor.take(/(s|y|tr)[/|#,!:@%~]/y).at(-1);
    if (!delimiter || cursor.until(delimiter, 'text') === undefined) return false;
    if (cursor.until(delimiter, 'text') === undefined) return false;
    cursor.take(/[gimsxcdu]*/y);
  }
  return true;
}

const AWK = {
  include: '-i= --include=',
  source: '-e= --source=',
  sourceFile: '-f= --file=',
  assign: '-v= --assign=',
  other: '-F= --field-separator= --posix --re-interval --csv',
};

const awk: Rule = {
  programs: ['awk', 'gawk', 'mawk', 'nawk'],
  apply(run) {
    const options = optionsOf(run, AWK, run.args, { stopAtOperand: true });
    const given = [...options.values('source').map(textOf), ...options.values('sourceFile').map((at) => run.read(at))];
    const programs = given.length > 0 ? given : options.operands.slice(0, 1).map(textOf);
    const includes = options.values('include');
    const prints = programs.every((text) => typeof text === 'string' && awkOnlyPrints(text) && !/inplace/i.test(text));
    if (!prints || includes.some((name) => name !== 'inplace')) {
      run.opaque('the awk program may run commands or write files');
    }
    if (!includes.includes('inplace')) return;
    const files = options.operands.slice(given.length > 0 ? 0 : 1).filter((arg) => !/^\w+=/.test(textOf(arg) ?? ''));
    const suffixes = options.values('assign').map((arg) => /^inplace(?:::|_)suffix=(.*)/i.exec(textOf(arg) ?? '')?.[1]);
    editInPlace(run, files, suffixes.findLast(Boolean));
  },
};

const RENAME = { dryRun: '-n --nono --no-act --dry-run', other: '-f -v --force --verbose' };

/** The new names come from Perl code, or from util-linux's own syntax, so only their usual folder is known. */
const rename: Rule = {
  programs: ['rename', 'prename', 'perl-rename', 'file-rename'],
  apply(run) {
    const options = optionsOf(run, RENAME);
    run.opaque('the names that rename gives are known only when it runs');
    if (options.has('dryRun')) return;
    const files = options.operands.slice(1);
    for (const file of files) run.change(file, { recursive: true, destroys: true });
    const folders = wordsOf(run, files).filter(isLiteral).map(folderOf);
    for (const folder of new Set(folders)) run.change(glob(`${escapePattern(folder)}*`));
  },
};

export const inPlaceRules = [perl, awk, rename];
