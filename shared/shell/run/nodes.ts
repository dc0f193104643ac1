import type { AndOr, CommandNode, Pipeline, PipelineNode, Statement } from 'unbash';
import { show } from '../arg.ts';
import { type Context, doubt, perhaps } from '../context.ts';
import { isDash } from '../dialect.ts';
import { evaluate } from '../expand/arithmetic.ts';
import { ShellExit } from '../expand/parameters.ts';
import { merge, possible, print, type State } from '../state.ts';
import { unknownStream } from '../stream.ts';
import { runCommand } from './command.ts';
import { runCase, runIf } from './conditionals.ts';
import { runBody } from './invoke.ts';
import { runArithmeticFor, runFor, runWhile } from './loops.ts';
import { Outcome } from './outcome.ts';
import { withRedirects } from './redirects.ts';
import { inSubshell } from './shells.ts';
import { evaluateTest } from './tests.ts';

/** The commands whose failure ends a shell under `set -e`. The others only pass a status on. */
const LEAVES = new Set<PipelineNode['type']>(['Command', 'Subshell', 'TestCommand', 'ArithmeticCommand']);

const ZSH_HOOKS = /^(?:chpwd|zshexit|zsh_directory_name|command_not_found_handler|TRAP\w+)$/;

/** Follows statements in order, from every state in which the first may be reached. */
export function runList(
  { commands }: { readonly commands: readonly Statement[] },
  from: readonly State[],
  context: Context,
): Outcome {
  const outcome = new Outcome().add('ok', from);
  for (const { command, background } of commands) {
    const states = outcome.take('ok', 'failed');
    const run = (starts: readonly State[], inner: Context): Outcome =>
      command.type === 'AndOr' ? runAndOr(command, starts, inner) : runNode(command, starts, inner);
    if (!background) outcome.absorb(run(states, context));
    else {
      for (const state of states) {
        const { output } = perhaps(context, (outer) => inSubshell(state, outer, (copy, inner) => run([copy], inner)));
        const next = { ...state };
        print(next, context, output);
        outcome.add('ok', [next]);
        context.findings.leavesJobs = true;
      }
    }
  }
  return outcome;
}

export function runNode(node: PipelineNode, from: readonly State[], context: Context): Outcome {
  const alone = node.type === 'Pipeline' && node.commands.length === 1 ? node.commands[0] : undefined;
  if (node.type === 'Pipeline' && node.prefixes.some(({ type }) => type === 'Negation')) {
    const outcome = runNode({ ...node, prefixes: [] }, from, { ...context, tested: true });
    const [ok, failed] = [outcome.take('ok'), outcome.take('failed')];
    const flips = node.prefixes.filter(({ type }) => type === 'Negation').length % 2 === 1;
    return outcome.add('ok', flips ? failed : ok).add('failed', flips ? ok : failed);
  }
  if (alone) return runNode(alone, from, context);
  if (node.type === 'BraceGroup') return runList(node.body, from, context);
  if (node.type === 'If') return runIf(node, from, context);

  const real = possible(from, context);
  const states = context.budget.low && real.length > 1 ? [real.reduce(merge)] : real;
  const outcome = new Outcome();
  const runAll = (inner: Context): void => {
    for (const state of states) outcome.absorb(runFrom(node, state, inner));
  };
  if (states.length > 1) perhaps(context, runAll);
  else runAll(context);
  if (!context.tested && LEAVES.has(node.type)) {
    for (const state of outcome.take('failed'))
      outcome.add(state.options.has('errexit') ? 'exit failed' : 'failed', [state]);
  }
  return outcome;
}

function runAndOr({ commands, operators }: AndOr, from: readonly State[], context: Context): Outcome {
  const [first, ...rest] = commands as [PipelineNode, ...PipelineNode[]];
  const outcome = runNode(first, from, { ...context, tested: true });
  perhaps(context, (inner) => {
    for (const [at, command] of rest.entries()) {
      const states = outcome.take(operators[at] === '&&' ? 'ok' : 'failed');
      const run = (each: Context): Outcome =>
        runNode(command, states, { ...each, tested: context.tested || at < rest.length - 1 });
      outcome.absorb(operators[at + 1] === '||' || operators[at] === '||' ? perhaps(inner, run) : run(inner));
    }
  });
  return outcome;
}

function runFrom(node: PipelineNode, before: State, context: Context): Outcome {
  const state = { ...before };
  context.budget.spend(1 + state.variables.size / 32 + Math.floor(show(state.cwd).length / 256) ** 2);
  try {
    return node.type === 'Pipeline' ? runPipeline(node, state, context) : runOne(node, state, context);
  } catch (error) {
    if (error instanceof ShellExit) return new Outcome().add('exit failed', [state]);
    throw error;
  }
}

function runOne(node: CommandNode, state: State, context: Context): Outcome {
  switch (node.type) {
    case 'Command':
      return runCommand(node, state, context);
    case 'Redirected':
      return withRedirects(node.redirects, state, context, (inner) => runNode(node.command, [state], inner));
    case 'Subshell': {
      const { output, succeeded } = inSubshell(state, context, (copy, inner) => runList(node.body, [copy], inner));
      print(state, context, output);
      return Outcome.of(state, succeeded);
    }
    case 'Function':
      if (context.dialect === 'zsh' && ZSH_HOOKS.test(node.name.value))
        doubt(context, `zsh runs the function ${node.name.value} by itself`);
      context.budget.spend(state.functions.size / 16);
      state.functions = new Map(state.functions).set(node.name.value, node.body);
      return Outcome.of(state, true);
    case 'Coproc': {
      const start = { ...state, input: unknownStream('what is sent to the coprocess') };
      inSubshell(start, { ...context, captured: false }, (copy, inner) => runBody(node.body, copy, inner));
      return Outcome.of(state, true);
    }
    case 'For':
    case 'Select':
      return runFor(node, state, context);
    case 'ArithmeticFor':
      return runArithmeticFor(node, state, context);
    case 'While':
      return runWhile(node, state, context);
    case 'Case':
      return runCase(node, state, context);
    case 'TestCommand': {
      const truth = evaluateTest(node.expression, state, context);
      // dash has no such command, so there it always fails.
      return Outcome.of(state, truth && !isDash(context));
    }
    case 'ArithmeticCommand': {
      const result = evaluate(node.expression, state, context);
      return Outcome.of(state, result === undefined ? undefined : result !== 0);
    }
    case 'BraceGroup':
    case 'If':
      return runNode(node, [state], context);
  }
}

function runPipeline({ commands }: Pipeline, state: State, context: Context): Outcome {
  const zsh = context.dialect === 'zsh';
  let flowing = state.input;
  for (const [at, command] of commands.entries()) {
    const feeds = at < commands.length - 1;
    const stage = zsh && 'redirects' in command ? { redirects: command.redirects, fed: at > 0, feeds } : undefined;
    const outer = { ...context, stage, captured: feeds || context.captured };
    // zsh runs the last command in the shell itself.
    if (zsh && !feeds) {
      const outcome = runNode(command, [{ ...state, input: flowing }], outer);
      const ends = outcome.edited((end) => Object.assign(end, { input: state.input }));
      const finished = ends.take('ok', 'failed');
      return ends.add('ok', finished).add('failed', finished);
    }
    flowing = inSubshell({ ...state, input: flowing }, outer, (copy, inner) => runNode(command, [copy], inner)).output;
  }
  print(state, context, flowing);
  return Outcome.of(state);
}
