import { type Arg, isLiteral, textOf } from '../../../shell/arg.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { fromWindows } from '../../../shell/windows/paths.ts';

const SWITCH = /^\/\/?([a-z?]+\d*[+-]?|-[a-z])(?::(.*))?$/is;
const WHOLE = { recursive: true, follow: true, throughLinks: true };

/** The switches in lower case with their values, and the other words as paths. */
function lineOf(run: Invocation): { switches: Map<string, string | undefined>; paths: Arg[] } {
  const parts = run.args.map((arg) => ({ arg, match: SWITCH.exec(textOf(arg) ?? '') }));
  if (!run.args.every(isLiteral)) run.opaque(`an argument of ${run.program} is known only when it runs`);
  return {
    switches: new Map(
      parts.flatMap(({ match }) => (match ? [[String(match[1]).toLowerCase(), match[2]] as const] : [])),
    ),
    paths: parts.flatMap(({ arg, match }) =>
      match ? [] : [isLiteral(arg) || arg.kind === 'unknown' ? fromWindows(arg, run) : arg],
    ),
  };
}

/** robocopy fills its destination from the source's content, and `/MIR` and `/PURGE` remove all else there. */
const robocopy: Rule = {
  programs: ['robocopy', 'robocopy.exe'],
  apply(run) {
    const { switches, paths } = lineOf(run);
    const [source, destination] = paths;
    run.reachesOut();
    if (switches.has('job') || switches.has('save')) run.opaque('a job file of robocopy is not read');
    for (const [name, log] of switches)
      if (/^(?:uni)?log/.test(name) && log) run.change(fromWindows(log, run), { follow: true });
    if (switches.has('l') || source === undefined || destination === undefined) return;
    run.change(destination, { ...WHOLE, destroys: switches.has('mir') || switches.has('purge') });
    if (switches.has('mov') || switches.has('move')) run.change(source, { ...WHOLE, destroys: true });
  },
};

const xcopy: Rule = {
  programs: ['xcopy', 'xcopy.exe'],
  apply(run) {
    const { switches, paths } = lineOf(run);
    const [, destination = '.'] = paths;
    run.reachesOut();
    if (/[*?]/.test(textOf(destination) ?? '')) run.opaque('xcopy makes its names from a wildcard');
    if (!switches.has('l')) run.change(destination, WHOLE);
  },
};

export const windowsCopyRules = [robocopy, xcopy];
