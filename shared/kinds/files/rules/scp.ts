import { type Arg, after, baseName, isLiteral, prefixOf } from '../../../shell/arg.ts';
import { optionsOf, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { sshOptions } from '../../../tools/wrappers/doors.ts';
import { change } from './location.ts';
import { changeCopy } from './members.ts';
import { anyText, place } from './placement.ts';
import { isRemote, locate } from './remote.ts';

const SCP = {
  recursive: '-r',
  ssh: '-c= -F= -i= -J= -o= -P= -4 -6',
  other: '-3 -A -B -C -O -p -q -s -T -v -l= -X=',
};

export const scp: Rule = {
  programs: ['scp'],
  apply(run) {
    const options = optionsOf(run, SCP, run.args, { stopAtOperand: true });
    const last = options.operands.at(-1);
    const passed = options.given
      .filter(({ name }) => name === 'ssh')
      .flatMap(({ spelling, value }) => [spelling === '-P' ? '-p' : spelling, ...(value === undefined ? [] : [value])]);
    const destination = last === undefined ? undefined : locate(run, last, sshOptions(passed), false);
    if (!destination) return;
    const sources = options.operands.slice(0, -1).flatMap((arg) => (isRemote(arg) ? [arg] : wordsOf(run, [arg])));
    for (const { source, target } of place(run, sources, destination, { nameOf: copiedName })) {
      const location = { ...destination, path: target };
      const from = { path: isRemote(source) ? anyText('remote') : source };
      if (!options.has('recursive')) change(run, location, { follow: true, destroys: true });
      else changeCopy(run, { source: from, target: location, dereference: true }, { follow: true, destroys: true });
    }
  },
};

/** The name that a source gets in a folder. The other machine expands the wildcards of a remote one. */
export function copiedName(source: Arg): Arg {
  if (!isRemote(source)) return baseName(source);
  const name = baseName(after(source, prefixOf(source).indexOf(':') + 1));
  if (!isLiteral(name)) return name;
  if (/^(\.?\.?|~)$/.test(name)) return '.';
  return /[{$\\]/.test(name) ? anyText(name) : /[*?[]/.test(name) ? anyText(name, name) : name;
}
