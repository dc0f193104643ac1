import fs from 'node:fs';
import net from 'node:net';
import type { Env } from '../system/doors/door.ts';
import { ownFolder } from '../system/home.ts';
import type { Self } from '../system/processes.ts';
import { processLink, processNamespace, socketPath } from '../system/sockets.ts';
import { build } from '../system/version.ts';
import type { Envelope, Reply, Request } from './protocol.ts';

/** This file is on every hook's path, so it loads next to nothing. */

const POLL_MILLISECONDS = 15;
const START_MILLISECONDS = 10_000;
/** A resident process that is working sends a space this often. One that has been silent for longer is stuck. */
export const PULSE_MILLISECONDS = 1000;
const SILENCE_MILLISECONDS = 10_000;
/** It saves about 40 MB, and can only be said at the start. */
const SMALL_HEAP = '--max-semi-space-size=4';

/** `undefined` if no resident process of this build answers. */
export function ask(env: Env, request: Request): Promise<Reply | undefined> {
  return new Promise((resolve) => {
    const pieces: Buffer[] = [];
    const file = socketPath(ownFolder(env));
    const socket = net.connect(file);
    const listener = listenerOn(file);
    socket.setTimeout(SILENCE_MILLISECONDS, () => {
      const read = socket.bytesRead;
      // It may be this process that stood still, so what has come meanwhile is read first.
      setImmediate(() => {
        if (socket.bytesRead > read || socket.destroyed) return;
        const answered = parseReply(Buffer.concat(pieces).toString()) !== undefined;
        if (answered || socket.connecting || listener !== listenerOn(file) || !kill(listener)) socket.destroy();
        // The connection closes when it has gone, and its locks with it.
        else setTimeout(() => socket.destroy(), PULSE_MILLISECONDS).unref();
      });
    });
    socket.on('data', (piece) => pieces.push(piece)).on('error', () => {});
    socket.on('close', () => resolve(parseReply(Buffer.concat(pieces).toString())));
    socket.end(JSON.stringify({ build: build.id, request } satisfies Envelope));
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
  // The agent's own Node options, such as a debugger or a loader, are not meant for it.
  const own = { ...env, UNREGRET_HOME: ownFolder(env), NODE_OPTIONS: undefined };
  const child = spawn(node, [SMALL_HEAP, script, 'resident'], { env: own, cwd: '/', detached: true, stdio: 'ignore' });
  child.on('error', () => {}).unref();
  for (const giveUp = Date.now() + START_MILLISECONDS; Date.now() < giveUp; ) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    // It ends at once if another one won the race, which may be listening by now.
    const ended = child.exitCode !== null || child.signalCode !== null || child.pid === undefined;
    if (await ask(env, { type: 'ping' })) return true;
    if (ended) break;
  }
  return false;
}

function listenerOn(socket: string): number | undefined {
  try {
    const [pid, namespace] = fs.readlinkSync(processLink(socket)).split(' ');
    return namespace === processNamespace() && Number(pid) > 1 ? Number(pid) : undefined;
  } catch {
    return undefined;
  }
}

/** One that is stuck would cost every hook the same wait, and keep its locks. All that it knows is on the disk. */
function kill(pid: number | undefined): boolean {
  try {
    return pid !== undefined && process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}

function parseReply(text: string): Reply | undefined {
  try {
    const reply: Reply = JSON.parse(text);
    return reply.stale ? undefined : reply;
  } catch {
    return undefined;
  }
}
