import type { Hop } from '../../../shared/protocol/planning/step.ts';

export type Env = Readonly<Record<string, string | undefined>>;

export interface RunOptions {
  /** The working directory beyond the door. */
  cwd?: string;
  /** Variables added to the environment beyond the door. */
  env?: Record<string, string>;
  input?: string | Uint8Array | AsyncIterable<Uint8Array>;
}

export interface Finished {
  status: number;
  stdout: Buffer;
  stderr: string;
}

/** Access to some state, with the same endpoint, identity and wrappers that the call uses. */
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

/** Whether the door leads to a different file system and network from this process's. */
export function isFar({ hops }: Door): boolean {
  return hops.some(({ via }) => via !== 'sudo');
}
