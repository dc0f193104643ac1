import { isLiteral } from '../../../shell/arg.ts';
import { optionsOf } from '../../../shell/rules/arguments.ts';
import type { Rule } from '../../../shell/rules/rule.ts';

const MKDIR = { other: '-p -v -Z -m= --parents --verbose --context[=] --mode=' };

const mkdir: Rule = {
  programs: ['mkdir', 'gmkdir'],
  apply(run) {
    for (const path of optionsOf(run, MKDIR).operands) run.change(path, { leaves: 'folder' });
  },
};

const mkfifo: Rule = {
  programs: ['mkfifo', 'mknod'],
  apply(run) {
    const { operands } = optionsOf(run, MKDIR);
    for (const path of run.program === 'mknod' ? operands.slice(0, 1) : operands) run.change(path);
  },
};

const TOUCH = {
  neverCreates: '-c --no-create',
  linkItself: '-h --no-dereference',
  other: '-a -f -m -A= -d= -r= -t= --date= --reference= --time=',
};

const touch: Rule = {
  programs: ['touch', 'gtouch'],
  apply(run) {
    const options = optionsOf(run, TOUCH);
    const follow = !options.has('linkItself');
    for (const path of options.operands) {
      // A file that touch creates is recorded whole, so that undo can tell whether someone has written to it since.
      const exists = isLiteral(path) ? Boolean(run.kindOf(path)) : path.kind === 'glob';
      run.change(path, { follow, metadata: exists || !follow || options.has('neverCreates') });
    }
  },
};

export const createRules = [mkdir, mkfifo, touch];
