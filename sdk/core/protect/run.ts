import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { text } from 'node:stream/consumers';
import { randomId } from '../../../shared/protocol/ids.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import { commandLine } from '../../../shared/shell/quote.ts';
import { argumentsOfLoneRemoval } from '../../../shared/tools/lone-removal.ts';
import { errorCode, messageOf } from '../../system/errors.ts';
import { watchedCommand } from '../../system/watch/environment.ts';
import type { Caller } from '../context.ts';
import type { Protection } from './before.ts';
import type { CallOptions, Engine } from './engine.ts';

/** The call was not made, because what it would destroy could not be saved. */
export class Stopped extends Error {
  override readonly name = 'Stopped';

  constructor(readonly protection: Protection) {
    super(protection.message);
  }
}

/** What guards a call: an engine in this process, or the resident process's. */
export type Guarding = Pick<Engine, 'before' | 'after' | 'refused' | 'launchOf'>;

export type Supervision = CallOptions & Listeners;

/** Callbacks from the guard, for a program that makes calls itself. */
export interface Listeners {
  /** Decides when policy says `ask`. Without it, the call is stopped. */
  confirm?(protection: Protection): boolean | Promise<boolean>;
  /** Called with what was saved, just before the call is made. */
  onProtected?(protection: Protection): void;
  /** Called with the unsaved state that the call destroyed. Defaults to a process warning. */
  onLost?(message: string): void;
}

/** Backs up, makes the call, and reads the state again however the call ends. */
export async function guarded<Result>(
  engine: Guarding,
  caller: Caller,
  call: ToolCall,
  { confirm, onProtected, onLost = process.emitWarning, ...options }: Supervision,
  make: (protection: Protection) => Promise<Result> | Result,
): Promise<Result> {
  const protection = await engine.before(caller, call, options);
  let made = false;
  try {
    const { action } = protection;
    if (action === 'deny' || (action === 'ask' && !(await confirm?.(protection)))) throw new Stopped(protection);
    onProtected?.(protection);
    made = true;
    return await make(protection);
  } finally {
    // Ignore errors here: the call's own result matters more, and undo is safe without an after record.
    const lost = protection.id && made ? (await engine.after(caller, call).catch(() => undefined))?.message : undefined;
    if (protection.id && !made) await engine.refused(caller, call).catch(() => {});
    if (lost) onLost(lost);
  }
}

export interface RunOptions extends Listeners {
  session?: string;
  /** `pipe`, the default, collects the output. `stderr` is `inherit` with standard output sent to standard error. */
  stdio?: 'pipe' | 'inherit' | 'stderr';
}

export interface RunResult {
  /** As a shell gives it: 127 for a missing program, 128 + the number of a signal. */
  status: number;
  stdout: string;
  stderr: string;
  protection: Protection;
}

/** A string is a line of bash. A list is a program and its arguments, run as they are. */
export type Command = string | readonly string[];

export function shellCall(command: Command, cwd: string): ToolCall {
  return { tool: 'shell', input: { command: typeof command === 'string' ? command : commandLine(command) }, cwd };
}

export async function runCommand(
  engine: Engine,
  caller: Caller,
  command: Command,
  options: RunOptions,
  guarding: Guarding = engine,
): Promise<RunResult> {
  const { session, stdio = 'pipe', ...supervision } = options;
  const call = { ...shellCall(command, caller.cwd), id: randomId(), session, harness: 'run' };
  const renamed = await renameInstead(engine, caller, call);
  if (renamed) {
    const { protection, rest } = renamed;
    supervision.onProtected?.(protection);
    return { ...(rest ? await execute(rest, caller, stdio) : { status: 0, stdout: '', stderr: '' }), protection };
  }
  return guarded(guarding, caller, call, { ...supervision, wayIn: 'direct' }, async (protection) => {
    const argv = typeof command === 'string' ? ['bash', '-c', command] : command;
    const launch = guarding.launchOf(call);
    const { argv: watched, env } = launch ? watchedCommand(argv, caller.env, launch) : { argv, env: caller.env };
    return { ...(await execute(watched, { ...caller, env }, stdio)), protection };
  });
}

/** Tier 1: where it can, a lone `rm` is done by moving its operands into the spool. */
async function renameInstead(
  engine: Engine,
  caller: Caller,
  call: ToolCall,
): Promise<{ protection: Protection; rest?: string[] } | undefined> {
  const command = String(call.input.command);
  // If the context fails to open, fall back to the usual path, which reports the error.
  const context = argumentsOfLoneRemoval(command) && (await engine.context(caller).catch(() => undefined));
  if (!context) return undefined;
  const [{ renamable }, { hold }] = await Promise.all([import('../rewrite/removal.ts'), import('../rewrite/held.ts')]);
  const removal = await renamable(context, command);
  const id = removal && (await hold(context, call, removal.scope));
  if (!removal || !id) return undefined;
  engine.uploadSoon(context);
  const { gaps, rest } = removal;
  return {
    protection: { action: 'pass', verdict: 'known', id, coverage: gaps.length > 0 ? 'partial' : 'full', gaps },
    rest,
  };
}

async function execute(
  [program = '', ...args]: readonly string[],
  { env, cwd }: Caller,
  stdio: RunOptions['stdio'],
): Promise<Omit<RunResult, 'protection'>> {
  const child = spawn(program, args, {
    env,
    cwd,
    stdio: stdio === 'pipe' ? ['ignore', 'pipe', 'pipe'] : [0, stdio === 'stderr' ? 2 : 1, 2],
  });
  try {
    const output = [child.stdout, child.stderr].map((stream) => (stream ? text(stream) : ''));
    const [[status, signal], stdout = '', stderr = ''] = await Promise.all([once(child, 'close'), ...output]);
    return { status: status ?? 128 + constants.signals[signal as NodeJS.Signals], stdout, stderr };
  } catch (error) {
    const missing = errorCode(error) === 'ENOENT';
    const stderr = `${program}: ${missing ? 'command not found' : messageOf(error)}\n`;
    return { status: missing ? 127 : 126, stdout: '', stderr };
  }
}
