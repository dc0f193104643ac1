/** The package's public types. They import nothing, so that they need no other package either. */

/** What a script printed: whole, or as it comes. Only a stream keeps memory bounded. */
export type Output = string | Uint8Array | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

export interface Execution {
  stdout: Output;
  stderr?: Output;
  /** The exit status. A promise may settle only once the output has been read. */
  status: number | Promise<number>;
}

/**
 * Runs a script with `sh -c` where the state is, as the agent's user and with its variables. Input and output are
 * bytes. Without `stdin`, the script's input is empty.
 */
export type Exec = (
  script: string,
  options: { stdin?: ReadableStream<Uint8Array>; signal?: AbortSignal },
) => Execution | Promise<Execution>;

/** A shell call is `{ tool: 'shell', input: { command } }`, and an edit `{ tool: 'edit', input: { paths } }`. */
export interface Call {
  tool: string;
  input: Record<string, unknown>;
  /** Pairs `before` with `after`. */
  id?: string;
  cwd?: string;
  session?: string;
}

/** What one of your own tools does: nothing, run a line of shell, or change these paths and all below them. */
export type ToolEffect = 'read-only' | { command: string; cwd?: string } | readonly string[];

// biome-ignore lint/suspicious/noExplicitAny: each tool has its own type of input
export type Tools = Record<string, 'read-only' | ((input: any) => ToolEffect)>;

export type Coverage = 'full' | 'partial' | 'none';

export interface Gap {
  code: string;
  /** What was not saved, and why, for a person. */
  message: string;
  /** The call is known to destroy this state, so policy `onGap` applies. */
  blocking: boolean;
}

/** What was saved before a call, and whether the call should go ahead. */
export interface Protection {
  /** `pass` and `warn` let the call run. `ask` needs a person's consent first. */
  action: 'pass' | 'warn' | 'ask' | 'deny';
  /** The reason for the action. Absent for `pass`. */
  message?: string;
  verdict: 'read-only' | 'known' | 'opaque';
  /** The backup, if one was needed and could be recorded. */
  id?: string;
  coverage: Coverage;
  gaps: Gap[];
}

export interface ServiceOptions {
  url?: string;
  token?: string;
  /** Carries every request, those to the bucket too. The global `fetch` by default. */
  fetch?(request: Request): Promise<Response>;
  /** How many times to try again after a 429, a 5xx or no answer. 3 by default. */
  retries?: number;
  /** Milliseconds for each attempt. 30,000 by default. */
  timeout?: number;
}

export interface KeyOptions {
  /**
   * A secret of at least 32 characters, from which the vault's key is made. Without it, the key is kept on the machine
   * that has the state, where the `unregret` command finds it too.
   */
  key?: string;
  /** The id of the organisation's key, as `unregret keys status` shows it. The vault's key is wrapped to no other. */
  trust?: string;
}

export interface Listeners {
  /** Decides when policy says `ask`. Without it, the call is stopped. */
  confirm?(protection: Protection): boolean | Promise<boolean>;
  /** Called with what was saved, just before the call is made. */
  onProtected?(protection: Protection): void;
  /** Hears of a call that ran unprotected, or destroyed what was not saved. `console.warn` by default. */
  onLost?(message: string): void;
}

export interface GuardOptions extends Listeners, KeyOptions, ServiceOptions {
  /** Has `UNREGRET_URL`, `UNREGRET_TOKEN` and `UNREGRET_KEY`, and is the environment of the local shell. */
  env?: Record<string, string | undefined>;
  /** Runs scripts where the state is. The local shell by default. */
  exec?: Exec;
  /** On the machine that has the state. By default, where `exec` starts. */
  cwd?: string;
  /** Groups calls for `undo({ session })`. */
  session?: string;
  /** A tool that is not listed is opaque: the workspace is saved before it. */
  tools?: Tools;
  /** More paths to save before an opaque call. */
  protect?: string[];
  /** Counts until the service has told its policy, and from then on if it is stricter. */
  onGap?: 'ask' | 'deny' | 'warn';
  /** The longest that a call's commands may take to save its state. 240 by default. */
  deadlineSeconds?: number;
}

export interface RunResult {
  status: number;
  stdout: string;
  stderr: string;
  protection: Protection;
}

export interface UndoOptions {
  /** Without an id or a session: the newest change of this workspace that is not undone. */
  id?: string;
  session?: string;
  /** Only these paths or keys, with all below them. */
  only?: string[];
  dryRun?: boolean;
  /** Overwrites what may be later work. */
  force?: boolean;
  /** Accepted as the full SDK does. This one never asks. */
  yes?: boolean;
  /** Shows a person a restore command that a rule wrote. Without their yes, its item is `manual`. */
  approve?(command: string): boolean | Promise<boolean>;
}

export interface UndoItem {
  backup: string;
  kind: string;
  /** A path, a ref, a row or the like. */
  key: string;
  label: string;
  /** `restore` brings back what is missing, `revert` replaces what is there, `remove` takes away what the call made. */
  action: 'restore' | 'revert' | 'remove';
  note?: string;
  /** `ready` and `done` are for a dry run. */
  status: 'ready' | 'done' | 'kept' | 'conflict' | 'exact' | 'recreated' | 'manual' | 'failed' | 'lost';
}

export interface UndoReport {
  /** The calls that are taken back, newest first. */
  backups: { id: string; title: string; capturedAt: string }[];
  items: UndoItem[];
  /** What those backups did not save. */
  gaps: Gap[];
  /** False for a dry run. */
  applied: boolean;
  /** True if no item is `conflict`, `manual`, `failed` or `lost`. */
  ok: boolean;
  /** The backup of what the undo replaced. Undoing it takes the undo back. */
  undo?: string;
  /** Each call has such a backup. These are the others, newest first. */
  earlier?: string[];
}

export interface RunOptions extends Listeners {
  cwd?: string;
  session?: string;
}

export interface Aftermath {
  /** How many items differ. Absent if the call has no backup. */
  changed?: number;
  /** What the call destroyed that was not saved, for the person. */
  message?: string;
}

export interface Guard {
  /** Saves what a call is about to change. Make the call only if the action is `pass` or `warn`, or a person agrees. */
  before(call: Call): Promise<Protection>;
  /** Call it when the call has ended, well or badly. It lets undo tell the call's changes from later work. */
  after(call: Call): Promise<Aftermath>;
  /** Protects and runs a line of bash, or a program with its arguments. Throws `Stopped` if it may not run. */
  run(command: string | readonly string[], options?: RunOptions): Promise<RunResult>;
  /** A tool function, protected. Its first argument is the call's input. It throws `Stopped` as `run` does. */
  wrap<Args extends unknown[], Result>(
    name: string,
    tool: (...args: Args) => Result,
    listeners?: Listeners,
  ): (...args: Args) => Promise<Awaited<Result>>;
  /** Takes back a backup's call, a session, or the newest change. Later work stays. */
  undo(which?: string | UndoOptions): Promise<UndoReport>;
  /** A backup is on the service before its call, so neither this nor `close` has anything to wait for. */
  flush(): Promise<void>;
  close(): Promise<void>;
}
