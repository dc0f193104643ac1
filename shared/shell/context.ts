import type { CommandNode, Statement } from 'unbash';
import type { Hop } from '../protocol/planning/step.ts';
import { type Dialect, Reading } from './dialect.ts';
import { Disk } from './disk.ts';
import type { ExpansionAtom, Piece } from './expand/atoms.ts';
import { Findings, type Suspect } from './findings.ts';
import type { Inquiry } from './inquiry.ts';
import { LIMITS } from './limits.ts';
import type { Rulebook } from './rules/rule.ts';
import type { Outcome } from './run/outcome.ts';
import type { State } from './state.ts';
import type { Stream } from './stream.ts';

/** The top of the interpreter. A shell's grammar is recursive, so the parts below call back into it through these. */
export interface Interpreter {
  readonly rulebook: Rulebook;
  /** The shells with a grammar of their own. Each follows text in a new shell, and returns what that prints. */
  readonly languages: Partial<Record<Dialect, (text: string, state: State, context: Context) => Stream>>;
  runList(list: { readonly commands: readonly Statement[] }, from: readonly State[], context: Context): Outcome;
  runNode(node: CommandNode, from: readonly State[], context: Context): Outcome;
  expand(atom: ExpansionAtom, state: State, context: Context): Piece[];
  /** Whether a command may be run in bash before a call to get its output: it is read-only, local, and terminates. */
  canProduce(command: string): boolean;
}

/** What surrounds a command, and is the same on every way to it. */
export interface Context {
  readonly interpreter: Interpreter;
  readonly inquiry: Inquiry;
  readonly disk: Disk;
  readonly findings: Findings;
  readonly budget: Budget;
  readonly reading: Reading;
  readonly dialect: Dialect;
  readonly door: readonly Hop[];
  /** The nesting depth of functions, scripts and wrappers. */
  readonly calls: number;
  /** How many loops a `break` can leave from here. */
  readonly loops: number;
  /** Whether the command is in a function or a sourced file, which `return` leaves. */
  readonly returns: boolean;
  /** The conditional branch that the command is in. Once that is left, whether the command ran is unknown. */
  readonly branch: { left: boolean };
  /**
   * Where the command's text is from. A stored script has branches for many uses, and this call may take none of them.
   */
  readonly origin: 'call' | 'script' | 'branch of a script';
  /** Whether the command's output goes to a pipe, a substitution or a file. */
  readonly captured: boolean;
  /** The stage of a zsh pipeline, by its redirections, which add to the pipes before and after it. */
  readonly stage: { redirects: unknown; fed: boolean; feeds: boolean } | undefined;
  /** Whether the command's exit status is tested, so that `set -e` does not apply. */
  readonly tested: boolean;
}

export class OverBudget extends Error {}

/** The interpreter's work budget. It counts work instead of timing it, so that a plan depends only on its request. */
export class Budget {
  #spent = 0;

  /** `size` is the call's length. The budget allows one more pass over it, unless its words are extremely short. */
  constructor(private readonly size: number) {}

  /** Whether the budget is running out. The rest is then spent on reading the call to its end, not on detail. */
  get low(): boolean {
    return this.#spent > LIMITS.work;
  }

  spend(work: number): void {
    this.#spent += work;
    if (this.#spent > 2 * LIMITS.work + this.size / 2) throw new OverBudget();
  }
}

export function newContext(interpreter: Interpreter, inquiry: Inquiry, size: number, reading = new Reading()): Context {
  return {
    interpreter,
    inquiry,
    disk: new Disk(inquiry),
    findings: new Findings(),
    budget: new Budget(size),
    reading,
    dialect: 'bash',
    door: [],
    calls: 0,
    loops: 0,
    returns: false,
    branch: { left: false },
    origin: 'call',
    captured: false,
    stage: undefined,
    tested: false,
  };
}

/** Whether a door ends on this machine, whose files the facts describe. */
export function isLocal(door: readonly Hop[]): boolean {
  return door.every(({ via }) => via === 'sudo');
}

/** Makes the call opaque. */
export function doubt({ findings, inquiry }: Context, why: string, suspect?: Suspect): void {
  findings.doubt(why, !inquiry.waiting, suspect);
}

/** Follows code that may not run. */
export function perhaps<Result>(context: Context, follow: (context: Context) => Result): Result {
  const branch = { left: false };
  const result = follow({ ...context, branch, origin: context.origin === 'call' ? 'call' : 'branch of a script' });
  branch.left = true;
  return result;
}

/** The context one call deeper, or `undefined` where the call is no longer followed. */
export function deeper(context: Context, what: string): Context | undefined {
  const { calls, budget } = context;
  if (calls < (budget.low ? 3 : LIMITS.calls)) return { ...context, calls: calls + 1 };
  doubt(context, `${what} is nested too deeply to follow`);
  return undefined;
}
