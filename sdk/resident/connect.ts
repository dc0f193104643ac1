import net from 'node:net';
import type { Env } from '../system/doors/door.ts';
import { quietly } from '../system/errors.ts';
import { ownFolder } from '../system/home.ts';
import { system } from '../system/os/index.ts';
import type { Self } from '../system/processes.ts';
import { noteAt, processLink, processNamespace, sendRequest, socketPath } from '../system/sockets.ts';
import { build } from '../system/version.ts';
import type { Envelope, Reply, Request } from './protocol.ts';

/** Every hook loads this file, so it keeps its imports minimal. */

const POLL_MILLISECONDS = 15;
const START_MILLISECONDS = 10_000;
/** Heartbeat interval: a busy resident process sends a space this often. A long silence means that it is stuck. */
export const PULSE_MILLISECONDS = 1000;
const SILENCE_MILLISECONDS = 10_000;
/** This flag saves about 40 MB, and can only be set at startup. */
const SMALL_HEAP = '--max-semi-space-size=4';

/** `undefined` if no resident process of this build answers. */
export function ask(env: Env, request: Request): Promise<Reply | undefined> {
  return new Promise((resolve) => {
    const pieces: Buffer[] = [];
    const file = socketPath(ownFolder(env));
    const socket = net.connect(system.addressOf(file));
    const listener = listenerOn(file);
    socket.setTimeout(SILENCE_MILLISECONDS, () => {
      const read = socket.bytesRead;
      // This process may be the one that stalled, so first read whatever has arrived meanwhile.
      setImmediate(() => {
        if (socket.bytesRead > read || socket.destroyed) return;
        const answered = parseReply(Buffer.concat(pieces).toString()) !== undefined;
        if (answered || socket.connecting || listener !== listenerOn(file) || !kill(listener)) socket.destroy();
        // The connection closes once the killed process has exited and released its locks.
        else setTimeout(() => socket.destroy(), PULSE_MILLISECONDS).unref();
      });
    });
    socket.on('data', (piece) => pieces.push(piece)).on('error', () => {});
    socket.on('close', () => resolve(parseReply(Buffer.concat(pieces).toString())));
    sendRequest(socket, JSON.stringify({ build: build.id, request } satisfies Envelope));
  });
}

/** Starts the resident process if need be. `undefined` if that did not help: the caller then does the work itself. */
export async function askOrStart(self: Self, env: Env, request: Request): Promise<Reply | undefined> {
  try {
    return (await ask(env, request)) ?? ((await start(self, env)) ? await ask(env, request) : undefined);
  } catch {
    return undefined;
  }
}

async function start([node, script]: Self, env: Env): Promise<boolean> {
  const { spawn } = await import('node:child_process');
  // Don't pass on the agent's Node options, such as a debugger or a loader.
  const own = { ...env, UNREGRET_HOME: ownFolder(env), NODE_OPTIONS: undefined };
  const child = spawn(node, [SMALL_HEAP, script, 'resident'], { env: own, cwd: '/', detached: true, stdio: 'ignore' });
  child.on('error', () => {}).unref();
  for (const giveUp = Date.now() + START_MILLISECONDS; Date.now() < giveUp; ) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    // The child exits at once if another process won the race, and that one may be listening by now.
    const ended = child.exitCode !== null || child.signalCode !== null || child.pid === undefined;
    if (await ask(env, { type: 'ping' })) return true;
    if (ended) break;
  }
  return false;
}

function listenerOn(socket: string): number | undefined {
  const [pid, namespace] = quietly(() => noteAt(processLink(socket)).split(' ')) ?? [];
  return Number(pid) > 1 && namespace === quietly(processNamespace) ? Number(pid) : undefined;
}

/** Kills a stuck resident process, which would delay every hook and keep its locks. All its state is on disk. */
function kill(pid: number | undefined): boolean {
  return pid !== undefined && quietly(() => process.kill(pid, 'SIGKILL')) === true;
}

function parseReply(text: string): Reply | undefined {
  const reply = quietly((): Reply => JSON.parse(text));
  return reply && !reply.stale ? reply : undefined;
}
