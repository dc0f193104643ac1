import { isLiteral, show } from '../../shell/arg.ts';
import { optionsOf } from '../../shell/rules/arguments.ts';
import type { Rule } from '../../shell/rules/rule.ts';

const CRONTAB = { user: '-u=', remove: '-r -d', edit: '-e', list: '-l', other: '-i -n -s' };

/** With no option, `crontab` replaces the whole table: with a file, or with its input, even if that is empty. */
export const crontab: Rule = {
  programs: ['crontab'],
  apply(run) {
    const options = optionsOf(run, CRONTAB);
    const user = options.value('user');
    if (options.has('edit')) run.opaque('crontab -e runs an editor');
    else if (options.has('list') && !options.has('remove') && options.operands.length === 0) return;

    if (user !== undefined && !isLiteral(user)) {
      run.gap('unresolved', `crontab replaces the table of ${show(user)}, who is known only when it runs`, true);
      return;
    }
    const reason = `crontab ${options.has('remove') ? 'removes' : 'replaces'} the whole table of jobs`;
    run.step({ kind: 'crontab', target: user ? { user } : {}, reason });
  },
};
