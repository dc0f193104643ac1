import { isLiteral } from '../../../shell/arg.ts';
import { optionsOf, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { isDotName } from './location.ts';

const RM = {
  recursive: '-r -R --recursive',
  asks: '-i -I --interactive[=]',
  other: '-f -d -v -x -P --force --dir --verbose --one-file-system --preserve-root[=] --no-preserve-root',
};

const rm: Rule = {
  programs: ['rm', 'grm', 'unlink'],
  apply(run) {
    const options = optionsOf(run, RM);
    const recursive = options.has('recursive') || options.uncertain || options.unknown.length > 0;
    // Without -r, a folder stays.
    const leaves = options.has('recursive') && !options.has('asks') ? 'nothing' : undefined;
    // rm refuses `.` and `..`, so there is nothing to save for them.
    for (const path of options.operands)
      run.change(isDotName(path) ? '' : path, { recursive, destroys: true, onlyRemoves: true, leaves });
  },
};

const RMDIR = { parents: '-p --parents', other: '-v --verbose --ignore-fail-on-non-empty' };

const rmdir: Rule = {
  programs: ['rmdir'],
  apply(run) {
    const options = optionsOf(run, RMDIR);
    for (const path of options.operands) run.change(path);
    if (!options.has('parents')) return;
    for (const path of wordsOf(run, options.operands)) {
      if (!isLiteral(path)) run.opaque('rmdir -p removes parent folders that are known only when it runs');
      else for (const { index } of path.matchAll(/(?<=[^/])\//g)) run.change(path.slice(0, index));
    }
  },
};

const SHRED = {
  other: '-f -u -v -x -z -n= -s= --force --remove[=] --verbose --exact --zero --iterations= --size= --random-source=',
};

const shred: Rule = {
  programs: ['shred', 'gshred'],
  apply(run) {
    for (const path of optionsOf(run, SHRED).operands) {
      if (path !== '-') run.change(path, { follow: true, destroys: true });
    }
  },
};

export const removeRules = [rm, rmdir, shred];
