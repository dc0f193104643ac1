import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import { quote } from '../../shared/shell/quote.ts';
import { Engine } from '../core/protect/engine.ts';
import { undo } from '../core/undo/undo.ts';
import type { Env } from '../system/doors/door.ts';
import { changeSettings, type Settings } from '../system/settings/settings.ts';
import { kernelWatch } from '../system/watch/abilities.ts';
import { writeStartup } from '../system/watch/startup.ts';

/** A program that destroys a file in the home folder. Its call does not show which, since it reads that from its input. */
interface Canary {
  title: string;
  file: string;
  program: string;
}

const COMPILED = `read -r file && : >"$file"`;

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
    fs.symlinkSync('/bin/sh', path.join(cwd, 'sh'));
    changeSettings(env, { local: true, watch });
    const canaries = canariesFor(kernelWatch({ watch }).place !== undefined);
    for (const { file } of canaries) fs.writeFileSync(path.join(home, file), file);

    const command = canaries.map(({ program }, at) => `${program} <&${at + 3}`).join('; ');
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

    const isWhole = ({ file }: Canary): boolean => fs.readFileSync(path.join(home, file), 'utf8') === file;
    // A program that is not installed destroys nothing.
    const destroyed = canaries.filter((canary) => !isWhole(canary));
    await undo(await engine.context({ env, cwd }), { yes: true }).catch(() => {});
    const titles = (some: Canary[]): string[] => some.map(({ title }) => title);
    return { restored: titles(destroyed.filter(isWhole)), lost: titles(destroyed.filter((one) => !isWhole(one))) };
  } finally {
    await engine.close();
    fs.rmSync(root, { recursive: true, force: true });
  }
}

function canariesFor(kernel: boolean): Canary[] {
  const node = `const fs = require('fs'); fs.writeFileSync(fs.readFileSync(0, 'utf8').trim(), '')`;
  return [
    { title: 'Python', file: 'python.txt', program: `python3 -c 'open(input(), "w")'` },
    { title: 'Node', file: 'node.txt', program: `${quote(process.execPath)} -e ${quote(node)}` },
    kernel
      ? { title: 'a compiled program', file: 'compiled.txt', program: `./sh -c ${quote(COMPILED)}` }
      : {
          title: 'a compiled program that overwrites a dotfile',
          file: '.compiled',
          program: `./sh -c ${quote(COMPILED)}`,
        },
  ];
}
