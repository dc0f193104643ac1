import type { spawn } from 'node:child_process';
import type { Exec } from './types.ts';

export interface ShellOptions {
  env?: Record<string, string | undefined>;
  /** The program and arguments that run a script, which is added as the last argument. */
  argv?: readonly [string, ...string[]];
}

const SIGNALLED = 128;

/**
 * An `exec` that starts a process, on Node, Bun or Deno.
 *
 * @example
 * const exec = localShell({ argv: ['docker', 'exec', '-i', 'sandbox', 'sh', '-c'] });
 */
export function localShell({ env, argv: [program, ...args] = ['sh', '-c'] }: ShellOptions = {}): Exec {
  return (script, { stdin, signal }) => {
    // No import, which a bundler for Workers would try to resolve.
    const builtIn = globalThis.process?.getBuiltinModule?.('node:child_process') as { spawn: typeof spawn } | undefined;
    if (!builtIn) throw new TypeError('This runtime has no shell. Pass one: createGuard({ exec }).');
    // The agent's commands do not get the key.
    const { UNREGRET_KEY: _, ...shared } = env ?? process.env;
    const child = builtIn.spawn(program, [...args, script], { env: shared, signal });
    const status = new Promise<number>((resolve, reject) => {
      child.on('error', reject).on('close', (code) => resolve(code ?? SIGNALLED));
    });
    signal?.addEventListener('abort', () => {
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    });
    // A script may end without reading its input, and one that is given only a part of it says so itself.
    child.stdin.on('error', () => {});
    const feed = async (): Promise<void> => {
      for await (const piece of stdin ?? []) {
        if (await new Promise((written) => child.stdin.write(piece, written))) break;
      }
    };
    feed()
      .catch(() => {})
      .finally(() => child.stdin.end());
    return { stdout: child.stdout, stderr: child.stderr, status };
  };
}
