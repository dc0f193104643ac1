import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';
import { scriptedModel, type Turn } from '../../../../support/model/server.ts';
import { missing } from '../../../../support/programs.ts';
import type { Scratch } from '../../../../support/scratch.ts';

const PORT = 8765;
export const MODEL_URL = `http://127.0.0.1:${PORT}`;

const UNSHARE = ['--net', '--mount', ...(process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'])];

/** Brings up loopback, and puts the scratch folder's `system/etc` in place of this machine's agent settings. */
const ENTER = `set -e
  PATH=$PATH:/usr/sbin:/sbin ip link set lo up
  [ ! -d "$0/etc" ] || mount -t overlay overlay -o "lowerdir=$0/etc:/etc" /etc
  for agent in claude-code codex gemini-cli github-copilot opencode hermes; do
    [ ! -d "/etc/$agent" ] || { mkdir -p "$0/etc/$agent"; mount --bind "$0/etc/$agent" "/etc/$agent"; }
  done
  exec setpriv --ambient-caps=-all --inh-caps=-all "$@"`;

export function canIsolate(): boolean {
  const { status } = spawnSync('unshare', [...UNSHARE, 'sh', '-c', ENTER, '/nonexistent', 'true']);
  return status === 0 || Boolean(missing('A private network namespace', 'use Linux, with util-linux and iproute2'));
}

/**
 * Runs an agent with the scripted model, and the test's servers at these `ports`, as all that it can reach. Returns what
 * it printed and what it told the model.
 */
export async function runIsolated(
  world: Scratch,
  argv: string[],
  env: Record<string, string>,
  script: Turn[],
  ports: number[] = [],
  say?: (request: string) => string,
) {
  const run = fs.mkdtempSync(path.join(world.root, 'run-'));
  const [sockets, log] = [path.join(run, 'ports'), path.join(run, 'log')];
  fs.mkdirSync(sockets);
  const { requests } = await scriptedModel(script, `${sockets}/${PORT}`, say);
  for (const port of ports) {
    const server = net.createServer((client) => pipeline(client, net.connect(port, '127.0.0.1'), client, () => {}));
    await once(server.listen(`${sockets}/${port}`), 'listening');
    onTestFinished(() => void server.close());
  }
  const relay = [process.execPath, path.join(import.meta.dirname, 'relay.mjs'), sockets];
  // A file, unlike a pipe, does not make us wait for the processes that the agent leaves behind.
  const output = fs.openSync(log, 'w');
  const child = spawn('unshare', [...UNSHARE, 'sh', '-c', ENTER, world.env.UNREGRET_SYSTEM_ROOT, ...relay, ...argv], {
    cwd: world.cwd,
    env: { ...world.env, PWD: world.cwd, SHELL: '/bin/bash', TMPDIR: run, ...env },
    stdio: ['ignore', output, output],
    detached: true,
  });
  fs.closeSync(output);
  onTestFinished(() => void spawnSync('kill', ['-KILL', '--', `-${child.pid}`]));
  const [status] = await once(child, 'exit');
  return { status, output: fs.readFileSync(log, 'utf8'), requests };
}
