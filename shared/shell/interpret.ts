import { isLiteral, unknown } from './arg.ts';
import { Budget, type Context, doubt, type Interpreter, newContext, OverBudget } from './context.ts';
import { type Alternative, type Dialect, dialectOf, loginDialect, Reading } from './dialect.ts';
import { expand } from './expand/words.ts';
import type { Findings } from './findings.ts';
import { Inquiry } from './inquiry.ts';
import { mentionIn } from './mentions.ts';
import { ANYWHERE, collapse } from './paths.ts';
import { runPowerShell } from './powershell/evaluate.ts';
import { profileOptions } from './profile.ts';
import { cacheRecent } from './recent.ts';
import type { Rulebook } from './rules/rule.ts';
import { runList, runNode } from './run/nodes.ts';
import { runShell, runText } from './run/shells.ts';
import { newState, possible, type State } from './state.ts';
import { runCmd } from './windows/cmd.ts';

const ALONE: State = { ...newState(ANYWHERE), parameters: [unknown('$0', { single: true }), unknown('$@')] };

/** Follows shell commands without running them, given what some programs do. */
export class Shell implements Interpreter {
  readonly languages = { pwsh: runPowerShell, powershell: runPowerShell, cmd: runCmd };
  readonly runList = runList;
  readonly runNode = runNode;
  readonly expand = expand;
  /** A hook needs this analysis before its call, while planning it, and after it. */
  readonly #alone = cacheRecent(() => new Map<Dialect, Findings>());

  constructor(readonly rulebook: Rulebook) {}

  /** Follows every way through a command, once for each shell that may run it. What no fact tells is taken as unknown. */
  analyse(command: string, cwd: string, inquiry: Inquiry): Findings {
    return this.#readAll(command, newState(collapse(cwd)), inquiry);
  }

  /** What can be told of a command from its text alone, wherever it runs and whatever its `$1` is. */
  analyseAlone(command: string, dialect: Dialect = 'bash'): Readonly<Findings> {
    const known = this.#alone(command);
    const findings = known.get(dialect) ?? this.#readAll(command, ALONE, new Inquiry(), dialect);
    known.set(dialect, findings);
    return findings;
  }

  canProduce(command: string): boolean {
    const { verdict, reachesOut } = this.analyseAlone(command);
    return verdict === 'read-only' && !reachesOut;
  }

  /** The folders in which a command may leave its shell, as far as the facts tell. `null` is one that they do not. */
  endFolders(command: string, cwd: string, inquiry: Inquiry, ofPowerShell = false): (string | null)[] {
    const context = newContext(this, inquiry, command.length);
    try {
      const outcome = runText(command, newState(collapse(cwd)), context);
      if (ofPowerShell) return context.findings.powerShellFolders;
      return possible(outcome.take(...outcome.exits), context).map((end) => (isLiteral(end.cwd) ? end.cwd : null));
    } catch (error) {
      if (isTooIntricate(error)) return [null];
      throw error;
    }
  }

  #readAll(command: string, state: State, inquiry: Inquiry, dialect?: Dialect): Findings {
    const readings = new Map([['', new Reading()]]);
    let findings: Findings | undefined;
    for (const reading of readings.values()) {
      const context = newContext(this, inquiry, command.length, reading);
      this.#read(command, state, { ...context, dialect: dialect ?? agentsDialect(context) });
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

  #read(command: string, state: State, context: Context): void {
    try {
      runShell(command, { ...state, options: profileOptions(context) }, context);
    } catch (error) {
      if (!isTooIntricate(error)) throw error;
      doubt(context, 'the command is too intricate to follow to its end');
      // Text that was not reached may still name paths, so scan it with a fresh budget.
      mentionIn(command, state, { ...context, budget: new Budget(command.length) });
    }
    if (context.inquiry.mute) return;
    const { guesses, writes, doubts } = context.findings;
    if (doubts.size === 0 && context.disk.mayBeStale())
      guesses.add('the call reads what it changed under another name, through a link');
    // `find . $FLAGS` only reads if the guess is right, and `echo $NAME` does in any case.
    if (guesses.size > 0 && (writes || this.analyseAlone(command, context.dialect).writes))
      for (const why of guesses) doubt(context, why);
  }
}

/** Nesting and calls each have a limit, but their product may still overflow the stack. */
function isTooIntricate(error: unknown): boolean {
  return error instanceof OverBudget || error instanceof RangeError;
}

/** Bash, unless the client says otherwise. A shell that is not read still has much in common with those that are. */
function agentsDialect(context: Context): Dialect {
  const { shell } = context.inquiry;
  if (!shell) return 'bash';
  const dialect = shell.program === undefined ? undefined : dialectOf(shell.program);
  if (shell.program === 'pwsh') {
    doubt(context, "the agent's shell is pwsh, or bash in its place");
    return context.reading.takes('pwsh') ? 'pwsh' : 'bash';
  }
  if (!dialect && shell.program !== undefined)
    doubt(context, `the agent's shell is ${shell.program}, whose language is not read`);
  return dialect ?? loginDialect(context);
}
