import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Env } from '../../system/doors/door.ts';

/** What a harness's hook event means to the guard. */
export type HookEvent =
  /** `root` is the folder in which the agent started, where the harness tells. */
  | { type: 'before'; call: ToolCall; root?: string; shell?: PersistentShell }
  /** The call's `cwd` may be where it ended. It is `background` if the harness only then left it running. */
  | {
      type: 'after';
      call: ToolCall;
      shell?: PersistentShell;
      /** In milliseconds, less any wait for permission. */
      lasted?: number;
    }
  /** A user prompt. Any call of this session that has not reported back never will. */
  | { type: 'prompt'; session: string; text: string; cwd?: string }
  /** A session starts, or a plug-in asks how its shells get into the watch. */
  | { type: 'start' }
  | { type: 'other' };

export type CallEvent = Extract<HookEvent, { call: ToolCall }>;

/** Marks a call to a shell that keeps its folder from one call to the next, while the call's `cwd` does not follow. */
export interface PersistentShell {
  /** Where the shell is now, if this event tells. */
  folder?: string;
  /** This call names its own folder, which is its `cwd`. */
  named?: boolean;
  /** The harness may silently reset the shell to the call's `cwd`. */
  mayReset?: boolean;
  /** After a call: its command is known to have run, and so to have moved the shell. */
  ran?: boolean;
}

/** The guard's decision about an event. There is no "allow": a hook passes by saying nothing. */
export type Decision =
  | { action: 'pass' }
  /** The call goes ahead, and the user is told. */
  | { action: 'warn'; message: string }
  | { action: 'ask' | 'deny'; message: string }
  /** For the agent, in answer to a prompt. `warning` is for the user. */
  | { action: 'brief'; message: string; warning?: string }
  /** The prompt was our own command. The user gets this answer, and the model gets nothing. */
  | { action: 'answer'; message: string }
  /** The user opted in to rewrites: this shell command runs in place of the call's own. */
  | { action: 'rewrite'; command: string };

export interface HookReply {
  stdout: string;
  stderr: string;
  status: number;
}

/** Where hooks are installed, and what they run. */
export interface Site {
  scope: 'user' | 'project' | 'machine';
  env: Env;
  cwd: string;
  /** The program and arguments that start a hook; `hook NAME` follows them. */
  command: readonly string[];
  /** Stands in for `/` in a machine-wide install, as when an image is built. */
  systemRoot?: string;
  /** The user wants our status line. */
  statusLine?: boolean;
}

export interface Installation {
  /** The settings file that holds the hook. */
  file: string;
  changed: boolean;
  /** The command that the user can now type inside the agent. */
  command?: string;
  /** Whether our status line is shown, or could be. */
  statusLine?: 'on' | 'offered';
  /** What the user still has to do. */
  note?: string;
}

export interface Inspection {
  file: string;
  installed: boolean;
  /** What would keep the hook from firing, each with its remedy. */
  problems: string[];
}

/** In place of a harness's name, this asks a hook for Claude Code's status line. */
export const STATUS_LINE = 'status-line';

/** The command that a person types inside an agent. */
export interface SlashCommand {
  word: string;
  /** The event that carries it, if that is not the one for other prompts. */
  event?: string;
  /** Whether the person has a command of their own by this name. */
  isTaken?(env: Env, cwd: string): boolean;
}

/** One coding agent: its dialect of hook events, and its settings. */
export interface Harness {
  name: string;
  /** Whether the harness can ask its user. If not, `ask` becomes `deny`. */
  canAsk?: boolean;
  /** Whether a call can be rewritten without widening its permissions. */
  canRewrite?: boolean;
  /** Whether one agent runs its writing calls one at a time, so that its next call ends an unanswered one. */
  serial?: boolean;

  slash?: SlashCommand;

  /** Some harnesses also run this one's hooks. Names the adapter to which such an event belongs. */
  sender?(payload: unknown): string | undefined;
  /** Throws `InvalidInput`, naming the field, for a malformed event. */
  parse(payload: unknown, env: Env): HookEvent;
  reply(decision: Decision, payload: unknown): HookReply;
  /** Has each call's shell source `enter.sh`, if the harness offers a way. It sees every event, and may answer one. */
  wayIn?(event: HookEvent, env: Env): HookReply | undefined;
  /** Whether that way is set up, for a harness that shows it by no `start` event. */
  hasWayIn?(env: Env, cwd: string): boolean;
  /** For a harness that is watched only under `unregret watch`: the command to give that. */
  launch?: string;

  /** Whether the harness seems to be installed for this user. */
  detect(env: Env): boolean;
  install(site: Site): Promise<Installation>;
  uninstall(site: Site): Promise<Installation>;
  inspect(site: Site): Promise<Inspection>;
}

/** The half of an adapter that deals with settings. Harnesses that are configured alike share one. */
export type Installer = Pick<Harness, 'detect' | 'install' | 'uninstall' | 'inspect'>;

export interface HookRequest {
  type: 'hook';
  harness: string;
  event: string;
  env: Env;
  cwd: string;
}
