import { type Arg, after, isLiteral, prefixOf, textOf } from '../../shell/arg.ts';
import { understood } from '../../shell/rules/arguments.ts';
import { parseOptions } from '../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../shell/rules/rule.ts';

/** A program that runs the command after its own options, in the same folder and environment. */
interface Wrapper {
  options?: string;
  /** Options whose value is a file that it writes. */
  writes?: string;
  /** How many operands come before the command. */
  skip?: number;
}

const WRAPPERS: Readonly<Record<string, Wrapper>> = {
  busybox: {},
  caffeinate: { options: '-d -i -m -s -u -t= -w=' },
  chronic: { options: '-e -v' },
  command: { options: '-p' },
  ionice: { options: '-c= --class= -n= --classdata= -t --ignore' },
  nice: { options: '-n= --adjustment= -0 -1 -2 -3 -4 -5 -6 -7 -8 -9' },
  // nohup writes nohup.out only for a terminal, and an agent's output is a pipe or a file.
  nohup: {},
  setsid: { options: '-c --ctty -f --fork -w --wait' },
  stdbuf: { options: '-i= --input= -o= --output= -e= --error=' },
  taskset: { options: '-a --all-tasks -c --cpu-list', skip: 1 },
  time: {
    options: '-a --append -f= --format= -h -l -p --portability -q --quiet -v --verbose',
    writes: '-o= --output=',
  },
  timeout: { options: '-f --foreground -k= --kill-after= -p --preserve-status -s= --signal= -v --verbose', skip: 1 },
};

const ENV = {
  clear: '-i --ignore-environment',
  unset: '-u= --unset=',
  folder: '-C= --chdir=',
  split: '-S= --split-string=',
  other: '-0 --null -v --debug',
};

const WATCH = {
  direct: '-x --exec',
  other:
    '-b --beep -c --color -d[=] --differences[=] -e --errexit -g --chgexit -n= --interval= -p --precise -t --no-title',
};

const FLOCK = {
  text: '-c= --command=',
  other: '-s --shared -x -e --exclusive -n --nb --nonblock -o --close -u --unlock -F -w= --wait= --timeout= -E=',
};

export const plainWrappers: Rule[] = [
  ...Object.entries(WRAPPERS).map(([program, { options = '', writes = '', skip = 0 }]): Rule => {
    const table = { options, writes };
    return {
      programs: program === 'timeout' ? [program, 'gtimeout'] : [program],
      apply(run) {
        const parsed = parseOptions(run.args, table, { stopAtOperand: true });
        if (!understood(run, parsed.unknown)) return;
        for (const file of parsed.values('writes')) run.change(file, { follow: true });
        run.exec(parsed.operands.slice(skip), { transparent: true });
      },
    };
  }),
  { programs: ['env', 'cross-env'], apply: env },
  { programs: ['watch'], apply: watch },
  { programs: ['flock'], apply: flock },
];

/** Splits `A=1 B=2 command…` as `env` and `sudo` do. */
export function leadingAssignments(words: readonly Arg[]): { env: Record<string, Arg>; command: readonly Arg[] } {
  const count = words.findIndex((word) => !/^[^=]+=/.test(prefixOf(word)));
  const assignments = words.slice(0, count < 0 ? undefined : count).map((word) => {
    const name = prefixOf(word).split('=', 1)[0] as string;
    return [name, after(word, name.length + 1)];
  });
  return { env: Object.fromEntries(assignments), command: words.slice(assignments.length) };
}

function env(run: Invocation): void {
  const options = parseOptions(run.args, ENV, { stopAtOperand: true });
  const split = textOf(options.value('split'));
  const readable = !options.has('split') || (split !== undefined && !/["'\\$#]|^\s*-/.test(split));
  const unset = options.values('unset');
  if (!understood(run, readable && unset.every(isLiteral) ? options.unknown : ['with these options'])) return;
  const cleared = options.operands[0] === '-';
  const given = leadingAssignments([...(split?.match(/\S+/g) ?? []), ...options.operands.slice(Number(cleared))]);
  run.exec(given.command, {
    env: { ...Object.fromEntries(unset.map((name) => [name, null])), ...given.env },
    inherit: cleared || options.has('clear') ? 'none' : 'all',
    cwd: options.value('folder'),
    transparent: true,
  });
}

function watch(run: Invocation): void {
  const options = parseOptions(run.args, WATCH, { stopAtOperand: true });
  if (!understood(run, options.unknown)) return;
  const { operands } = options;
  if (options.has('direct')) run.exec(operands, { maybe: true });
  else run.script(operands.every(isLiteral) ? operands.join(' ') : undefined, { maybe: true });
}

function flock(run: Invocation): void {
  const { operands, unknown } = parseOptions(run.args, FLOCK, { stopAtOperand: true });
  const [lock, ...command] = operands;
  if (!understood(run, unknown) || lock === undefined || command.length === 0) return;
  run.change(lock, { follow: true });
  if (command[0] === '-c' || command[0] === '--command')
    run.script(command[1], { dialect: 'login', transparent: true });
  else run.exec(command, { transparent: true });
}
