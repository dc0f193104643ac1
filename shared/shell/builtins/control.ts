import { type Arg, isLiteral, show, textOf } from '../arg.ts';
import { type Context, deeper, doubt, isLocal } from '../context.ts';
import { toList } from '../expand/globs.ts';
import { mentionAll } from '../mentions.ts';
import { parseOptions } from '../rules/options.ts';
import { Outcome, returned, STATUSES } from '../run/outcome.ts';
import { runProgram } from '../run/programs.ts';
import { fileStream } from '../run/redirects.ts';
import { runText } from '../run/shells.ts';
import { evaluateArguments } from '../run/tests.ts';
import { print, type State } from '../state.ts';
import { unknownStream, type Value } from '../stream.ts';
import { define } from '../variables.ts';
import { type Builtin, type Builtins, inert } from './builtin.ts';

const EXEC = { other: '-c -l -a=' };
const MOST_TRAPS = 16;

const succeed: Builtin = (_, state) => Outcome.of(state, true);

export const CONTROL: Builtins = {
  ':': succeed,
  true: succeed,
  false: (_, state) => Outcome.of(state, false),
  test: (args, state, context) => Outcome.of(state, evaluateArguments(args, context)),
  '[': (args, state, context) =>
    Outcome.of(state, args.at(-1) === ']' ? evaluateArguments(args.slice(0, -1), context) : undefined),
  exit: (args, state) => jump('exit', args, state),
  return: (args, state, context) =>
    context.returns
      ? jump('return', args, state)
      : Outcome.of(state, false).absorb(context.dialect === 'bash' ? new Outcome() : jump('exit', args, state)),
  break: (args, state, context) => leaveLoop('break', args, state, context),
  continue: (args, state, context) => leaveLoop('continue', args, state, context),
  exec(args, state, context) {
    const { operands } = parseOptions(args, EXEC, { stopAtOperand: true });
    if (operands.length === 0) return Outcome.of(state, true);
    print(state, context, runProgram(operands, state, context));
    return jump('exit', [], state);
  },
  eval(args, state, context) {
    const words = args[0] === '--' ? args.slice(1) : args;
    const inner = words.every(isLiteral) ? deeper(context, 'eval') : undefined;
    return inner
      ? survived(runText(words.join(' '), state, inner), context)
      : unread('eval runs text that is not known', args, state, context);
  },
  source,
  '.': source,
  trap(args, state, context) {
    const [handler, ...signals] = args[0] === '--' ? args.slice(1) : args;
    if (signals.length === 0 || handler === '' || textOf(handler)?.startsWith('-')) return inert(args, state, context);
    // A trap handler is analysed once, at the end of its shell, but these signals also run it after single commands.
    const between = signals.some((signal) => !isLiteral(signal) || /^(?:DEBUG|Z?ERR|RETURN)$/i.test(signal));
    // In zsh, a function's own trap runs as the function returns.
    if (between || (context.dialect === 'zsh' && context.returns)) {
      doubt(context, 'a trap runs between commands');
    }
    if (!isLiteral(handler) || state.traps.length >= MOST_TRAPS) doubt(context, 'a trap runs text that is not known');
    else if (!state.traps.includes(handler)) state.traps = [...state.traps, handler];
    return Outcome.of(state, true);
  },
  ...Object.fromEntries(['type', 'times', 'umask', 'ulimit', 'disown', 'unalias', 'help'].map((name) => [name, inert])),
  alias: unless((arg) => !isLiteral(arg) || arg.includes('='), 'an alias changes what a name runs'),
  hash: unless((arg) => !isLiteral(arg) || /^-.*p|=/.test(arg), 'hash changes what a name runs'),
  wait(args, state, context) {
    if (args.length === 0) context.findings.leavesJobs = false;
    return unless((arg) => isLiteral(arg) && /^-.*p/.test(arg), 'wait -p sets a variable')(args, state, context);
  },
  jobs: unless((arg) => !isLiteral(arg) || /^-.*x/.test(arg), 'jobs -x runs a command'),
};

function unless(matters: (arg: Arg) => boolean, why: string): Builtin {
  return (args, state, context) => {
    if (args.some(matters)) doubt(context, why);
    return inert(args, state, context);
  };
}

function jump(to: 'exit' | 'return', [code]: readonly Arg[], state: State): Outcome {
  const number = isLiteral(code) && /^\d+$/.test(code) ? Number(code) % 256 : undefined;
  const outcome = new Outcome();
  for (const status of STATUSES) {
    if (number === undefined || (number === 0) === (status === 'ok')) outcome.add(`${to} ${status}`, [state]);
  }
  return outcome;
}

function leaveLoop(
  to: 'break' | 'continue',
  [levels = '1']: readonly Arg[],
  state: State,
  { loops }: Context,
): Outcome {
  if (loops === 0) return Outcome.of(state, true);
  const known = isLiteral(levels) && /^[1-9]\d*$/.test(levels);
  const counts = known ? [Math.min(Number(levels), loops)] : Array.from({ length: loops }, (_, at) => at + 1);
  return counts.reduce((outcome, count) => outcome.add(`${to} ${count}`, [state]), new Outcome());
}

function source([file, ...args]: readonly Arg[], state: State, context: Context): Outcome {
  if (file === undefined) return Outcome.of(state, false);
  const text = isLocal(context.door) ? fileStream(file, state, context).value() : undefined;
  // A bare name that is not in this folder is looked for on PATH.
  const found = isLiteral(text) && isLiteral(file) && (text !== '' || file.includes('/'));
  const inner = found ? deeper(context, 'source') : undefined;
  if (!found || !inner) return unread(`the sourced file ${show(file)} could not be read`, args, state, context);

  const { parameters } = state;
  const outer = state.variables.get('BASH_SOURCE');
  define('BASH_SOURCE', { value: [file] }, state, context);
  if (args.length > 0) state.parameters = [parameters[0] as Value, ...toList(args, state, context)];
  if (context.dialect === 'zsh') state.parameters = state.parameters.with(0, file);
  const origin = inner.origin === 'call' ? 'script' : inner.origin;
  return survived(returned(runText(text, state, { ...inner, origin, returns: true })), context).edited((end) => {
    define('BASH_SOURCE', outer, end, context);
    end.parameters = args.length > 0 ? parameters : end.parameters.with(0, parameters[0] as Value);
  });
}

/** In zsh, an error ends only the `eval` or the sourced file that it is in. */
function survived(outcome: Outcome, { dialect }: Context): Outcome {
  const ended = dialect === 'zsh' ? outcome.take('exit failed') : [];
  return outcome.add('exit failed', ended).add('failed', ended);
}

/** Code that runs in this shell and was not read may have set variables that the agent's environment lacks. */
function unread(why: string, args: readonly Arg[], state: State, context: Context): Outcome {
  doubt(context, why);
  mentionAll(args, state, context);
  state.inherit = state.inherit === 'all' || state.inherit === 'more' ? 'more' : 'unknown';
  print(state, context, unknownStream('what unread code prints'));
  return Outcome.of(state);
}
