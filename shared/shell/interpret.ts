import { isLiteral, type Unknown, unknown } from './arg.ts';
import { Budget, type Context, doubt, type Interpreter, newContext, OverBudget } from './context.ts';
import { type Alternative, type Dialect, dialectOf, loginDialect, Reading } from './dialect.ts';
import { expand } from './expand/words.ts';
import type { Findings } from './findings.ts';
import { Inquiry } from './inquiry.ts';
import { mentionIn } from './mentions.ts';
import { ANYWHERE, collapse } from './paths.ts';
import { profileOptions } from './profile.ts';
import type { Rulebook } from './rules/rule.ts';
import { runList, runNode } from './run/nodes.ts';
import { runShell, runText } from './run/shells.ts';
import { newState, possible, type State } from './state.ts';

const INTERPRETER: Interpreter = { runList, runNode, expand, canProduce };

/**
 * Follows every way through a command without running it, once for each shell that may run it. What the facts do not
 * tell is taken as unknown.
 */
export function interpret(
  rulebook: Rulebook,
  command: string,
  cwd: string,
  inquiry: Inquiry,
  args: readonly Unknown[] = [],
  dialect?: Dialect,
): Findings {
  const start = newState(collapse(cwd));
  const state = { ...start, parameters: [...start.parameters, ...args] };
  const readings = new Map([['', new Reading()]]);
  let findings: Findings | undefined;
  for (const reading of readings.values()) {
    const context = { ...newContext(INTERPRETER, rulebook, inquiry, command.length), reading };
    read(command, state, { ...context, dialect: dialect ?? agentsDialect(context) });
    if (findings) findings.include(context.findings);
    else findings = context.findings;
    for (const alternative of reading.met) {
      const taken = new Set<Alternative>([...reading.taken, alternative]);
      const key = [...taken].sort().join();
      if (!readings.has(key)) readings.set(key, new Reading(taken));
    }
  }
  return findings as Findings;
}

function read(command: string, state: State, context: Context): void {
  try {
    runShell(command, { ...state, options: profileOptions(context) }, context);
  } catch (error) {
    // Nesting and calls each have a limit, but their product may still overflow the stack.
    if (!(error instanceof OverBudget || error instanceof RangeError)) throw error;
    doubt(context, 'the command is too intricate to follow to its end');
    // Text that was not reached may still name paths, so scan it with a fresh budget.
    mentionIn(command, state, { ...context, budget: new Budget(command.length) });
  }
  const { guesses, writes, doubts } = context.findings;
  if (doubts.size === 0 && !context.inquiry.mute && context.disk.mayBeStale())
    guesses.add('the call reads what it changed under another name, through a link');
  // `find . $FLAGS` only reads if the guess is right, and `echo $NAME` does in any case.
  if (
    guesses.size > 0 &&
    !context.inquiry.mute &&
    (writes || interpretAlone(context.rulebook, command, context.dialect).writes)
  )
    for (const why of guesses) doubt(context, why);
}

/** Bash, unless the client says otherwise. A shell that is not read still has much in common with those that are. */
function agentsDialect(context: Context): Dialect {
  const { shell } = context.inquiry;
  if (!shell) return 'bash';
  const dialect = shell.program === undefined ? undefined : dialectOf(shell.program);
  if (!dialect && shell.program !== undefined)
    doubt(context, `the agent's shell is ${shell.program}, whose language is not read`);
  return dialect ?? loginDialect(context);
}

/** What can be told of a command from its text alone, wherever it runs and whatever its `$1` is. */
export function interpretAlone(rulebook: Rulebook, command: string, dialect: Dialect = 'bash'): Findings {
  return interpret(rulebook, command, ANYWHERE, new Inquiry(), [unknown('$@')], dialect);
}

/** Whether a command may be run in bash before a call to get its output: it is read-only, local, and terminates. */
export function canProduce(rulebook: Rulebook, command: string): boolean {
  const { verdict, reachesOut } = interpretAlone(rulebook, command);
  return verdict === 'read-only' && !reachesOut;
}

/** The folders in which a command may leave the shell that runs it, as far as the facts tell. `null` is one that they do not. */
export function endFolders(rulebook: Rulebook, command: string, cwd: string, inquiry: Inquiry): (string | null)[] {
  const context = newContext(INTERPRETER, rulebook, inquiry, command.length);
  try {
    const outcome = runText(command, newState(collapse(cwd)), context);
    return possible(outcome.take(...outcome.exits), context).map((end) => (isLiteral(end.cwd) ? end.cwd : null));
  } catch (error) {
    if (error instanceof OverBudget || error instanceof RangeError) return [null];
    throw error;
  }
}
