import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import { commandLine } from '../../shared/shell/quote.ts';
import type { Caller } from '../core/context.ts';
import { Engine } from '../core/protect/engine.ts';
import { shellCall } from '../core/protect/run.ts';
import { undo } from '../core/undo/undo.ts';
import type { Env } from '../system/doors/door.ts';
import { system } from '../system/os/index.ts';
import { changeSettings, type Settings } from '../system/settings/settings.ts';
import { kernelWatch } from '../system/watch/abilities.ts';
import { watchedCommand } from '../system/watch/environment.ts';
import { writeStartup } from '../system/watch/startup.ts';

/** A program that destroys a file in the home folder. Its call does not show which, since it reads that from its input. */
interface Canary {
  title: string;
  file: string;
  argv: string[];
}

const COMPILED = `read -r file && : >"$file"`;

const RUNS_EACH = `for (const [[program, ...args], input] of JSON.parse(require('fs').readFileSync(0, 'utf8')))
  require('child_process').spawnSync(program, args, { input })`;

export interface CanaryResult {
  restored: string[];
  lost: string[];
}

/** Makes a watched call that destroys some files, and undoes it. All that is in a scratch folder, with its own backups. */
export async function tryCanaries({ PATH, TMPDIR }: Env, { watch }: Pick<Settings, 'watch'>): Promise<CanaryResult> {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'unregret-canary-')));
  const [home, cwd] = [path.join(root, 'home'), path.join(root, 'work')];
  const env = { PATH, TMPDIR, HOME: home, UNREGRET_HOME: path.join(root, 'client') };
  const engine = new Engine({ resident: true });
  try {
    for (const folder of [home, cwd]) fs.mkdirSync(folder);
    changeSettings(env, { local: true, watch });
    const canaries = canariesFor(kernelWatch({ watch }).place !== undefined);
    for (const { file } of canaries) fs.writeFileSync(path.join(home, file), file);

    await (system.name === 'win32' ? destroyDirectly : destroyInShell)(engine, { env, cwd }, canaries, home);

    const isWhole = ({ file }: Canary): boolean => fs.readFileSync(path.join(home, file), 'utf8') === file;
    // A program that is not installed destroys nothing.
    const destroyed = canaries.filter((canary) => !isWhole(canary));
    await undo(await engine.context({ env, cwd }), { yes: true }).catch(() => {});
    const titles = (some: Canary[]): string[] => some.map(({ title }) => title);
    return { restored: titles(destroyed.filter(isWhole)), lost: titles(destroyed.filter((one) => !isWhole(one))) };
  } finally {
    await engine.close();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function destroyInShell(engine: Engine, { env, cwd }: Caller, canaries: Canary[], home: string): Promise<void> {
  fs.symlinkSync('/bin/sh', path.join(cwd, 'sh'));
  const command = canaries.map(({ argv }, at) => `${commandLine(argv)} <&${at + 3}`).join('; ');
  const call: ToolCall = { tool: 'shell', input: { command }, cwd };
  const shellEnv = { ...env, ...writeStartup(env) };
  await engine.before({ env, cwd }, call, { wayIn: 'shell' });
  const pipes = canaries.map(() => 'pipe' as const);
  const shell = spawn('bash', ['-c', command], {
    cwd,
    env: shellEnv,
    stdio: ['ignore', 'ignore', 'ignore', ...pipes],
  });
  for (const [at, { file }] of canaries.entries())
    (shell.stdio[at + 3] as NodeJS.WritableStream).on('error', () => {}).end(`${path.join(home, file)}\n`);
  await once(shell, 'exit');
  await engine.after({ env, cwd }, call);
}

/** Windows may have no bash, so a Node that `unregret run` would start runs each program. */
async function destroyDirectly(engine: Engine, caller: Caller, canaries: Canary[], home: string): Promise<void> {
  const argv = [process.execPath, '-e', RUNS_EACH];
  const call = shellCall(argv, caller.cwd);
  await engine.before(caller, call, { wayIn: 'direct' });
  const launch = engine.launchOf(call);
  const { env } = launch ? watchedCommand(argv, caller.env, launch) : caller;
  const runner = spawn(process.execPath, argv.slice(1), { cwd: caller.cwd, env, stdio: ['pipe', 'ignore', 'ignore'] });
  runner.stdin.end(JSON.stringify(canaries.map(({ argv, file }) => [argv, system.toNative(path.join(home, file))])));
  await once(runner, 'exit');
  await engine.after(caller, call);
}

function canariesFor(kernel: boolean): Canary[] {
  const node = `const fs = require('fs'); fs.writeFileSync(fs.readFileSync(0, 'utf8').trim(), '')`;
  const python = system.name === 'win32' ? 'python' : 'python3';
  const compiled = kernel
    ? { title: 'a compiled program', file: 'compiled.txt' }
    : { title: 'a compiled program that overwrites a dotfile', file: '.compiled' };
  return [
    { title: 'Python', file: 'python.txt', argv: [python, '-c', 'open(input(), "w")'] },
    { title: 'Node', file: 'node.txt', argv: [process.execPath, '-e', node] },
    ...(system.name === 'win32' ? [] : [{ ...compiled, argv: ['./sh', '-c', COMPILED] }]),
  ];
}
