import type { CommandNode, Statement } from 'unbash';
import { type Arg, isLiteral } from '../arg.ts';
import { type Builtin, type Builtins, inert } from '../builtins/builtin.ts';
import { CONTROL } from '../builtins/control.ts';
import { FOLDERS } from '../builtins/folders.ts';
import { INPUT } from '../builtins/input.ts';
import { OUTPUT } from '../builtins/output.ts';
import { SETTINGS } from '../builtins/settings.ts';
import { VARIABLES } from '../builtins/variables.ts';
import { type Context, deeper, doubt } from '../context.ts';
import { isDash } from '../dialect.ts';
import { toList } from '../expand/globs.ts';
import { parseOptions } from '../rules/options.ts';
import { print, type State } from '../state.ts';
import type { Value } from '../stream.ts';
import { define } from '../variables.ts';
import { ZSH } from '../zsh/builtins.ts';
import { Outcome, returned } from './outcome.ts';
import { runProgram } from './programs.ts';

const COMMAND = { describe: '-v -V', standard: '-p' };

/** The builtins that look up a name again. */
const INVOKERS: Builtins = {
  builtin: invokeDeeper,
  command(args, state, context) {
    const options = parseOptions(args, COMMAND, { stopAtOperand: true });
    const [name] = options.operands;
    // zsh looks only for a program, and one cannot change the shell.
    const own = context.dialect === 'zsh' && isLiteral(name) && builtin(name, context);
    if (options.has('describe') || (own && !/^(?:echo|printf|pwd|test|\[|true|false)$/.test(name)))
      return inert(args, state, context);
    return invokeDeeper(options.operands, state, context);
  },
};

const COMMON = { ...CONTROL, ...INVOKERS, ...FOLDERS, ...INPUT, ...OUTPUT, ...SETTINGS, ...VARIABLES };
const IN_BASH = new Map(Object.entries(COMMON));
const IN_ZSH = new Map(Object.entries({ ...COMMON, ...ZSH }));

/** Builtins of bash that another shell takes for the name of a program, which is not found. */
const NOT_IN_ZSH = /^(?:mapfile|readarray|shopt)$/;
const NOT_IN_DASH = /^(?:mapfile|readarray|shopt|source|pushd|popd|dirs|let|builtin)$/;

const notFound: Builtin = (_, state) => Outcome.of(state, false);

export function builtin(name: string, context: Context): Builtin | undefined {
  if (context.dialect === 'zsh') return NOT_IN_ZSH.test(name) ? notFound : IN_ZSH.get(name);
  return NOT_IN_DASH.test(name) && isDash(context) ? notFound : IN_BASH.get(name);
}

/** Runs a function, a builtin or a program, in the order in which the shell looks for them. */
export function invoke(argv: readonly Arg[], state: State, context: Context, functions = true): Outcome {
  const [name, ...args] = argv;
  if (name === undefined) return Outcome.of(state, true);
  if (isLiteral(name) && functions && state.functions.has(name)) return callFunction(name, args, state, context);
  const run = isLiteral(name) ? builtin(name, context) : undefined;
  if (run) return run(args, state, context);
  print(state, context, runProgram(argv, state, context));
  // Treat a captured mktemp as succeeding: scripts try one spelling and then another, and either names the file.
  return Outcome.of(state, (name === 'mktemp' && context.captured) || undefined);
}

function callFunction(name: string, args: readonly Arg[], state: State, context: Context): Outcome {
  const body = state.functions.get(name);
  if (!body) doubt(context, `what the function ${name} does depends on the way taken`);
  const inner = body && deeper(context, `the function ${name}`);
  if (!inner) return Outcome.of(state);
  const { parameters, hidden } = state;
  const start = {
    ...state,
    parameters: [context.dialect === 'zsh' ? name : (parameters[0] as Value), ...toList(args, state, context)],
    hidden: new Map(),
  };
  return returned(runBody(body, start, { ...inner, loops: 0, returns: true })).edited((end) => {
    for (const [local, entry] of end.hidden) define(local, entry, end, context);
    Object.assign(end, { parameters, hidden });
  });
}

function invokeDeeper(argv: readonly Arg[], state: State, context: Context): Outcome {
  const inner = deeper(context, 'command');
  return inner ? invoke(argv, state, inner, false) : Outcome.of(state);
}

export function runBody(
  body: CommandNode | { type: 'CompoundList'; commands: readonly Statement[] },
  state: State,
  context: Context,
): Outcome {
  return body.type === 'CompoundList'
    ? context.interpreter.runList(body, [state], context)
    : context.interpreter.runNode(body, [state], context);
}
