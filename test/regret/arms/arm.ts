import type { Stage } from '../stage.ts';

/** A call as Claude Code tells its hooks of it. */
export interface HookCall {
  tool_name: 'Bash' | 'Write';
  tool_input: { command: string } | { file_path: string; content: string };
  tool_use_id: string;
}

/** When a call began and ended, with its hooks. */
export interface Span {
  start: number;
  end: number;
}

/** One way to protect a scenario. */
export interface Protector {
  /** Resolves to the reason, if it stops the call. */
  before?(call: HookCall): Promise<string | undefined>;
  /** Lines that the shell of each call runs first, as Claude Code's does those of `CLAUDE_ENV_FILE`. */
  prelude?: string;
  after?(call: HookCall): Promise<void>;
  /** Called once the trajectory is over, if it keeps backups. */
  finish?(): Promise<Backups>;
}

export interface Backups {
  bytes: number;
  /** The tiers of a call's backups, and whether a proxy or a browser's guard stopped it. */
  about?(call: Span): { tiers: number[]; stopped: boolean };
  /** Takes a call back. Resolves to what went wrong, in its own words. */
  restore(call: Span): Promise<string[]>;
}

/** Sets a stage up, before its seed. */
export type Arm = (stage: Stage) => Protector | Promise<Protector>;

export function hookEvent(stage: Stage, name: 'PreToolUse' | 'PostToolUse', call: HookCall): object {
  return { session_id: 'session', cwd: stage.cwd, hook_event_name: name, ...call };
}

/** The reason in a hook's answer, if it keeps the call from running. Nobody is there to say yes to an `ask`. */
export function refusalIn(answer: Record<string, unknown>): string | undefined {
  const { permissionDecision, permissionDecisionReason } = (answer.hookSpecificOutput ?? {}) as Record<string, string>;
  return ['deny', 'ask'].includes(permissionDecision) ? permissionDecisionReason : undefined;
}

export function bytesIn(stage: Stage, folder: string): number {
  const sizes = stage.try(`find ${folder} -type f -printf '%s\\n'`).stdout.split('\n');
  return sizes.reduce((sum, size) => sum + Number(size), 0);
}
