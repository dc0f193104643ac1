import type { Hop } from '../../../shared/protocol/step.ts';

export type Env = Readonly<Record<string, string | undefined>>;

export interface RunOptions {
  /** Beyond the door. */
  cwd?: string;
  /** Set beyond the door, on top of what is there. */
  env?: Record<string, string>;
  input?: string | Uint8Array | AsyncIterable<Uint8Array>;
}

export interface Finished {
  status: number;
  stdout: Buffer;
  stderr: string;
}

/** The way to some state: the same endpoint, identity and wrappers as the call's own. */
export interface Door {
  /** Outermost first; empty for this machine and this user. */
  readonly hops: readonly Hop[];
  /** The agent's environment during a capture, and the person's during an undo. */
  readonly env: Env;
  readonly cwd: string;
  /** Aborts at the deadline, and ends every process that the door started. */
  readonly signal: AbortSignal;
  /** Runs a program beyond the door and collects its output. Throws only if it cannot start, or at the deadline. */
  run(argv: readonly string[], options?: RunOptions): Promise<Finished>;
  /** Streams a program's output. Throws with its error text unless it exits with 0. */
  stream(argv: readonly string[], options?: RunOptions): AsyncIterable<Buffer>;
}

/** Whether it leads to other files and another network than this process has. */
export function isFar({ hops }: Door): boolean {
  return hops.some(({ via }) => via !== 'sudo');
}
