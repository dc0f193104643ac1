import { isNeedlessSetting } from '../../doors/ssh.ts';
import { type Arg, isLiteral, textOf, unknown } from '../../shell/arg.ts';
import { understood } from '../../shell/rules/arguments.ts';
import { type Option, parseOptions } from '../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../shell/rules/rule.ts';
import { leadingAssignments } from './plain.ts';

const SUDO = {
  user: '-u= --user=',
  keep: '-E --preserve-env[=]',
  folder: '-D= --chdir=',
  login: '-i --login',
  shell: '-s --shell',
  edit: '-e --edit',
  asks: '-l --list -v --validate -K --remove-timestamp',
  other:
    '-A --askpass -b --background -H --set-home -k --reset-timestamp -n --non-interactive -P -S --stdin -p= --prompt= -g= --group=',
};

const SSH = {
  /** Options that choose the endpoint and the identity. A capture needs them too. */
  route: '-4 -6 -b= -B= -c= -F= -i= -J= -l= -m= -p= -S=',
  setting: '-o=',
  noInput: '-n -f',
  /** Options that forward ports or write files. A capture connects without them. */
  active: '-D= -E= -g -L= -M -R= -w=',
  other: '-A -a -C -k -q -T -t -v -X -x -Y -e=',
};

/** Settings with which ssh itself runs or writes something. */
const ACTIVE_SETTING = /^\s*"?(?:\w*command|\w*provider|\w*forward|include|match|xauthlocation|sessiontype|fork\w*)\b/i;

export const doorWrappers: Rule[] = [
  { programs: ['sudo'], apply: sudo },
  { programs: ['ssh'], apply: ssh },
];

function sudo(run: Invocation): void {
  const options = parseOptions(run.args, SUDO, { stopAtOperand: true });
  const user = options.value('user');
  if (!understood(run, user === undefined || isLiteral(user) ? options.unknown : ['as a user who is not known']))
    return;
  if (options.has('asks')) return;
  const hop = { via: 'sudo', ...(isLiteral(user) && { user }) } as const;
  if (options.has('edit')) {
    for (const file of options.operands) run.exec(['tee', '--', file], { hop });
    return;
  }
  const { env, command } = leadingAssignments(options.operands);
  const shell = options.has('shell') || options.has('login');
  run.exec(shell && command.length === 0 ? ['sh'] : command, {
    hop,
    env,
    inherit: options.has('keep') && options.values('keep').length === 0 ? 'all' : 'unknown',
    cwd: options.has('login') ? unknown('the home folder of another user', { single: true }) : options.value('folder'),
    transparent: true,
  });
}

function ssh(run: Invocation): void {
  // ssh reads options again after the host.
  const before = parseOptions(run.args, SSH, { stopAtOperand: true });
  const [host, ...rest] = before.operands;
  const later = parseOptions(before.dashes === undefined ? rest : ['--', ...rest], SSH, { stopAtOperand: true });
  const given = [...before.given, ...later.given];
  if (!understood(run, [...before.unknown, ...later.unknown])) return;

  const options = routeOf(given);
  if (!isLiteral(host) || !options) {
    run.opaque('ssh takes a way that a capture cannot take');
    return;
  }
  if (given.some(isActive)) run.opaque('an option of ssh runs a command, forwards a port or writes a file');
  const words = later.operands.flatMap((word) => run.expand(word) ?? [undefined]);
  const text = words.length === 0 ? run.input() : words.includes(undefined) ? undefined : words.join(' ');
  const noInput = words.length === 0 || given.some(({ name }) => name === 'noInput');
  run.script(text, { dialect: 'login', hop: { via: 'ssh', host, options }, ...(noInput && { stdin: '' }) });
}

/** The options of a hop, from those that another program hands to ssh. `undefined` if a capture cannot go that way. */
export function sshOptions(args: readonly Arg[]): string[] | undefined {
  const { given, operands, unknown: strangers } = parseOptions(args, SSH);
  return operands.length + strangers.length > 0 || given.some(isActive) ? undefined : routeOf(given);
}

function isActive({ name, value }: Option<keyof typeof SSH>): boolean {
  return name === 'active' || (name === 'setting' && ACTIVE_SETTING.test(textOf(value) ?? ''));
}

/** An option that a capture may not use stays, so that the planner names it in a gap. */
function routeOf(given: readonly Option<keyof typeof SSH>[]): string[] | undefined {
  const options = given
    .filter(({ name, value }) => name === 'route' || (name === 'setting' && !isNeedlessSetting(textOf(value) ?? '')))
    .flatMap(({ spelling, value }) => (value === undefined ? [spelling] : [spelling, value]));
  return options.every(isLiteral) ? options : undefined;
}
