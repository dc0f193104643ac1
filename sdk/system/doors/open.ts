import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { refusal, through } from '../../../shared/doors/hops.ts';
import type { Hop } from '../../../shared/protocol/planning/step.ts';
import { system } from '../os/index.ts';
import type { Door, Env, RunOptions } from './door.ts';

const KEPT_ERROR_CHARACTERS = 4096;

export interface DoorOptions {
  hops?: readonly Hop[];
  env: Env;
  cwd: string;
  signal?: AbortSignal;
}

interface Running {
  child: ChildProcessWithoutNullStreams;
  finished: Promise<{ status: number; stderr: string }>;
}

export function openDoor({ hops = [], env, cwd, signal = new AbortController().signal }: DoorOptions): Door {
  function start(argv: readonly string[], options: RunOptions = {}): Running {
    signal.throwIfAborted();
    const refused = refusal(hops);
    if (refused) throw new Error(refused);
    const local = hops.length === 0;
    const [program = '', ...args] = local ? argv : through(hops, withSettings(argv, options));
    // Start a new session, so the child has no terminal for a password prompt, and can be killed as a group.
    const child = spawn(program, args, {
      cwd: (local && options.cwd) || (existsSync(cwd) ? cwd : '/'),
      env: local ? { ...env, ...options.env } : env,
      detached: true,
    });
    return { child, finished: supervise(child, options.input, signal) };
  }

  return {
    hops,
    env,
    cwd,
    signal,
    async run(argv, options) {
      const { child, finished } = start(argv, options);
      const [stdout, result] = await Promise.all([buffer(child.stdout), finished]);
      return { ...result, stdout };
    },
    async *stream(argv, options) {
      const { child, finished } = start(argv, options);
      finished.catch(() => {}); // Awaited below, unless the reader leaves early.
      try {
        yield* child.stdout;
        const { status, stderr } = await finished;
        if (status !== 0) throw new Error(`${argv[0]} exited with ${status}: ${stderr.trim()}`);
      } finally {
        end(child);
      }
    },
  };
}

function withSettings(argv: readonly string[], { cwd, env = {} }: RunOptions): readonly string[] {
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const command = assignments.length > 0 ? ['env', ...assignments, ...argv] : argv;
  return cwd === undefined ? command : ['sh', '-c', 'cd -- "$0" && exec "$@"', cwd, ...command];
}

function supervise(
  child: ChildProcessWithoutNullStreams,
  input: RunOptions['input'],
  signal: AbortSignal,
): Running['finished'] {
  return new Promise((resolve, reject) => {
    let stderr = '';
    const fail = (error: unknown): void => {
      reject(error);
      end(child);
    };
    const abort = (): void => fail(signal.reason);
    signal.addEventListener('abort', abort);
    child.stderr.on('data', (data: Buffer) => {
      stderr = (stderr + data).slice(-KEPT_ERROR_CHARACTERS);
    });
    child.on('error', reject).on('close', (status) => {
      signal.removeEventListener('abort', abort);
      resolve({ status: status ?? 128, stderr });
    });

    // If the input fails, kill the program before it sees a clean EOF. EPIPE is fine: a program may stop reading.
    async function* source(): AsyncIterable<string | Uint8Array> {
      try {
        if (typeof input === 'string' || input instanceof Uint8Array) yield input;
        else if (input) yield* input;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EPIPE') fail(error);
      }
    }
    pipeline(Readable.from(source(), { objectMode: false }), child.stdin).catch(() => {});
  });
}

function end(child: ChildProcessWithoutNullStreams): void {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  try {
    // Windows has no process groups.
    process.kill(system.name === 'win32' ? child.pid : -child.pid, 'SIGTERM');
  } catch {
    // The kill fails if the child has just exited, or runs as root under sudo. Closing its output then ends it.
  }
  child.stdout.destroy();
}
