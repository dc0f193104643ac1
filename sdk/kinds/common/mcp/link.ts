import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { constants } from 'node:os';
import type { McpHop } from '../../../../shared/protocol/servers/mcp.ts';
import { errorCode, messageOf } from '../../../system/errors.ts';
import { type Link, type LinkOptions, linesOf } from './messages.ts';

/** Grace period for a server to exit after its input closes. */
const GRACE_MILLISECONDS = 2000;

export async function openLink({ server }: McpHop, options: LinkOptions): Promise<Link> {
  if ('url' in server) return (await import('./http-link.ts')).openHttpLink(server, options);

  const { env, hear, stderr } = options;
  const [program = '', ...args] = server.argv;
  const settings = Object.entries(server.settings).map(([name, value]) => [name, value ?? undefined]);
  const child = spawn(program, args, {
    cwd: fs.existsSync(server.cwd) ? server.cwd : '/',
    env: { ...env, ...Object.fromEntries(settings) },
    stdio: ['pipe', 'pipe', stderr],
  });
  await once(child, 'spawn').catch((error) => {
    const why = errorCode(error) === 'ENOENT' ? 'there is no such program' : messageOf(error);
    throw new Error(`The MCP server ${program} did not start: ${why}.`);
  });
  // A server that has ended is reported by `ended`.
  child.stdin.on('error', () => {});

  async function listen(): Promise<number> {
    const exited = once(child, 'exit');
    try {
      for await (const line of linesOf(child.stdout)) hear(line);
    } catch (error) {
      child.kill();
      throw error;
    }
    const [status, signal] = await exited;
    return status ?? 128 + constants.signals[signal as NodeJS.Signals];
  }

  return {
    send: (line) => void child.stdin.write(`${line}\n`),
    close() {
      child.stdin.end();
      setTimeout(() => child.kill(), GRACE_MILLISECONDS).unref();
    },
    ended: listen(),
  };
}
