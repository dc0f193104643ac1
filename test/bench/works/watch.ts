import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { writeStartup } from '../../../sdk/system/watch/startup.ts';
import { tree } from '../inputs.ts';
import { type Machine, onMachine, peerProgram } from '../machine.ts';
import { inTurn, type Row, row, timed } from '../measure.ts';
import { peakRow, residentPeak } from './memory.ts';

const PROJECT = path.resolve(import.meta.dirname, '../../..');
const PEERS = path.join(PROJECT, '.tools/peers');
/** The values of the setting `watch` that are measured: root's default, and an ordinary user's. */
const SETTINGS = ['kernel', 'probes'] as const;
const MOST_ADDED_MILLISECONDS = 60;
const FILES_REMOVED = 200_000;

interface Job {
  name: string;
  seed: string;
  /** Runs before each round, unwatched and untimed. */
  reset?: string;
  command: string;
  target: number;
}

export const watchPytest = () =>
  ratios({
    name: "click's pytest suite",
    seed: `cp -r ${PEERS}/click/. .`,
    command: `${PEERS}/python/bin/pytest -q`,
    target: 1.05,
  });

export const watchVitest = () =>
  ratios({
    name: "unregret's vitest suite of kinds",
    seed: `cp -r ${PROJECT}/{package.json,shared,sdk,functions,test} . && mkdir node_modules && ln -s ${PROJECT}/node_modules/* node_modules`,
    command: 'node node_modules/vitest/vitest.mjs run --no-isolate --testTimeout 120000 test/shared/kinds',
    target: 1.05,
  });

export const watchGo = () =>
  ratios({
    name: 'a Go build of gofmt, with an empty cache',
    seed: 'true',
    reset: 'rm -rf gofmt ~/.cache/go-build',
    command: `${peerProgram('go')} build -o gofmt cmd/gofmt`,
    target: 1.05,
  });

export const watchNpm = () =>
  ratios({
    name: 'npm ci',
    seed: `cp ${PEERS}/app/package*.json . && cp -r ${PEERS}/npm-cache ~/.npm`,
    command: 'npm ci --offline --no-audit --no-fund',
    target: 1.25,
  });

export function watchIdle(): Promise<Row[]> {
  return onMachine(async (machine) => {
    const rows: Row[] = [];
    fs.copyFileSync('/bin/true', `${machine.cwd}/idle`);
    for (const name of ['idle.py', 'idle.js']) fs.writeFileSync(`${machine.cwd}/${name}`, '');
    for (const command of ['./idle', `${PEERS}/python/bin/python idle.py`, 'node idle.js']) {
      const [bare, ...watched] = await rounds(machine, 31, { command });
      for (const [at, { time }] of watched.entries()) {
        const name = `Added by the watch (${SETTINGS[at]}) to ${path.basename(command)}`;
        rows.push(row({ name, ours: time - bare.time, peer: MOST_ADDED_MILLISECONDS, against: 'limit', target: 1 }));
      }
    }
    return rows;
  });
}

/** One program removes many files outside the workspace, one at a time. */
export function watchMemory(): Promise<Row[]> {
  return onMachine(async (machine) => {
    tree(FILES_REMOVED).write(`${machine.home}/data`);
    const program = 'for folder, _, names in os.walk(where):\n  for name in names: os.remove(f"{folder}/{name}")';
    // The rules would find a path in the script's own text, and save it before the call.
    fs.writeFileSync(`${machine.cwd}/where`, `${machine.home}/data`);
    fs.writeFileSync(`${machine.cwd}/clean.py`, `import os\nwhere = open("where").read()\n${program}`);
    machine.configure({ watch: 'kernel' });
    watchedRun(machine, `${PEERS}/python/bin/python clean.py`);
    machine.command('flush');
    machine.checkBackup(FILES_REMOVED);
    return [peakRow(`watching ${FILES_REMOVED.toLocaleString('en')} removals`, residentPeak(machine))];
  });
}

function ratios(job: Job): Promise<Row[]> {
  return onMachine(async (machine) => {
    machine.sh(job.seed);
    machine.sh(job.command);
    const [bare, ...watched] = await rounds(machine, 5, job);
    return watched.map(({ time: ours }, at) =>
      row({
        name: `Watched (${SETTINGS[at]}): ${job.name}`,
        ours,
        peer: bare.time,
        against: 'bare',
        target: job.target,
      }),
    );
  });
}

function rounds(machine: Machine, count: number, { reset = '', command }: Pick<Job, 'reset' | 'command'>) {
  const bare = () => {
    machine.sh(reset);
    return { time: timedShell(machine, command, {}) };
  };
  const watched = SETTINGS.map((watch) => () => {
    machine.configure({ watch }).sh(reset);
    const time = watchedRun(machine, command);
    machine.command('flush');
    return { time };
  });
  return inTurn(count, bare, ...watched);
}

/** Times only the command's shell, between its hooks. It fails if that shell did not get into a watch. */
function watchedRun(machine: Machine, command: string): number {
  const [call, startup] = [machine.shellCall(command), writeStartup(machine.env)];
  machine.env.UNREGRET_WATCHED = '1';
  machine.fire('PreToolUse', call);
  const time = timedShell(machine, `: "\${UNREGRET_WATCH?}"; ${command}`, startup);
  machine.fire('PostToolUse', call);
  return time;
}

function timedShell({ cwd, env }: Machine, command: string, more: object): number {
  return timed(() => {
    const stdio = ['ignore', 'pipe', 'pipe'] as const;
    const { status, stdout, stderr } = spawnSync('bash', ['-c', command], { cwd, env: { ...env, ...more }, stdio });
    if (status !== 0) throw new Error(`${command} exited with ${status}: ${stdout}${stderr}`);
  });
}
