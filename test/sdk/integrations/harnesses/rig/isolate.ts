import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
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

/** Runs an agent with the scripted model as all that it can reach. Returns what it printed and what it told the model. */
export async function runIsolated(world: Scratch, argv: string[], env: Record<string, string>, script: Turn[]) {
  const run = fs.mkdtempSync(path.join(world.root, 'run-'));
  const [socket, log] = [path.join(run, 'model'), path.join(run, 'log')];
  const { requests } = await scriptedModel(script, socket);
  const relay = [process.execPath, path.join(import.meta.dirname, 'relay.mjs'), String(PORT), socket];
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
