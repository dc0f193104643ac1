import { type Arg, after, prefixOf, show, textOf } from '../../../shell/arg.ts';
import { list } from '../../../shell/rules/reader.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';

const VALUED = list(`target target-file exclude exclude-file replace var var-file state state-out backup backup-out out
  parallelism lock-timeout backend-config deprecation`);

interface Flag {
  name: string;
  value: Arg | undefined;
}

export interface Line {
  verb: string;
  chdir: Arg | undefined;
  flags: Flag[];
  operands: Arg[];
}

/** Go's flags: one dash or two, and a value after `=` or in the next word. `extra` gives the options for a verb. */
export function lineOf(args: readonly Arg[], extra: (verb: string) => Arg[] = () => []): Line {
  const start = args.findIndex((arg) => !prefixOf(arg).startsWith('-'));
  const length = args[start] === 'state' || args[start] === 'workspace' ? 2 : 1;
  const words = start < 0 ? [] : args.slice(start, start + length);
  const verb = words.map(show).join(' ');
  const all = [...args.slice(0, start), ...extra(verb), ...args.slice(start + length)];
  const line: Line = { verb, chdir: undefined, flags: [], operands: [] };
  for (let at = 0; at < all.length; at++) {
    const arg = all[at] as Arg;
    const [spelled, name, equals] = /^--?([\w-]+)(=)?/.exec(prefixOf(arg)) ?? [];
    if (spelled === undefined || name === undefined) line.operands.push(arg);
    else
      line.flags.push({
        name,
        value: equals ? after(arg, spelled.length) : VALUED.includes(name) ? all[++at] : undefined,
      });
  }
  return { ...line, chdir: line.flags.findLast(({ name }) => name === 'chdir')?.value };
}

/** The options in `TF_CLI_ARGS` and `TF_CLI_ARGS_verb`. */
export function inherited(run: Invocation): (verb: string) => Arg[] {
  return (verb) =>
    ['TF_CLI_ARGS', `TF_CLI_ARGS_${verb.replace(/\W/g, '_')}`]
      .flatMap((name) => run.env(name)?.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [])
      .map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

export function isOn({ flags }: Line, wanted: string): boolean {
  const flag = flags.findLast(({ name }) => name === wanted);
  return flag !== undefined && !/^(?:false|f|0)$/i.test(textOf(flag.value) ?? '');
}
