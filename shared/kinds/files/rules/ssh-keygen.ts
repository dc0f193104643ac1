import { isLiteral } from '../../../shell/arg.ts';
import { parseOptions } from '../../../shell/rules/options.ts';
import type { Rule } from '../../../shell/rules/rule.ts';

const OPTIONS = { file: '-f=', other: '-t= -b= -C= -N= -a= -m= -Z= -o -q -v' };

/** The rule for generating a key pair. Other uses of ssh-keygen are opaque. */
export const sshKeygen: Rule = {
  programs: ['ssh-keygen'],
  claims(args) {
    const { unknown, uncertain } = parseOptions(args, OPTIONS);
    return unknown.length === 0 && !uncertain;
  },
  apply(run) {
    const file = parseOptions(run.args, OPTIONS).value('file');
    if (file !== undefined && isLiteral(file)) {
      for (const path of [file, `${file}.pub`]) run.change(path, { follow: true });
      return;
    }
    run.opaque('ssh-keygen learns where to write the key only as it runs');
    run.mention('~/.ssh');
  },
};
