import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { needs } from '../support/programs.ts';
import { CLI, World } from '../support/world.ts';
import { MIB, timed } from './measure.ts';

/** A scratch machine on which unregret and its peers run as a user's would: as programs, from their installed form. */
export class Machine extends World {
  #hook = '';

  /** Forgets every backup. The resident process is left running, as it is in a session. */
  reinstall(): this {
    this.run(process.execPath, CLI, 'stop');
    fs.rmSync(this.env.UNREGRET_HOME, { recursive: true, force: true });
    for (const args of [
      ['init', '--local', '--no-hooks'],
      ['install', 'claude-code'],
    ])
      this.command(...args);
    const settings = JSON.parse(fs.readFileSync(path.join(this.home, '.claude/settings.json'), 'utf8'));
    this.#hook = settings.hooks.PreToolUse[0].hooks[0].command;
    const first = this.shellCall('touch first');
    for (const event of ['PreToolUse', 'PostToolUse']) this.fire(event, first);
    this.command('flush');
    return this;
  }

  shellCall(command: string) {
    return { tool_name: 'Bash', tool_input: { command }, tool_use_id: randomUUID() };
  }

  /** Runs a hook as Claude Code does. Returns how long it took to let the call pass. */
  fire(event: string, call: object, hook = this.#hook): number {
    const input = JSON.stringify({ session_id: 'bench', cwd: this.cwd, hook_event_name: event, ...call });
    return timed(() => {
      const { status, stdout, stderr } = spawnSync('sh', ['-c', hook], { cwd: this.cwd, env: this.env, input });
      if (status !== 0 || stdout.length > 0) throw new Error(`The hook did not pass the call: ${stdout}${stderr}`);
    });
  }

  command(...args: string[]): string {
    return this.run(process.execPath, CLI, ...args);
  }

  peer(name: string, ...args: string[]): string {
    return this.run(peerProgram(name), ...args);
  }

  run(program: string, ...args: string[]): string {
    const options = { cwd: this.cwd, env: this.env, encoding: 'utf8', maxBuffer: 1 << 28 } as const;
    const { status, stdout, stderr } = spawnSync(program, args, options);
    if (status !== 0) throw new Error(`${[program, ...args].join(' ')} exited with ${status}: ${stderr}`);
    return stdout;
  }

  /** So that nobody is timed while the disk writes another's data, or reads what borg has dropped from the page cache. */
  settle(): void {
    this.run('sh', '-c', 'find . -type f -exec cat {} + >/dev/null');
    this.run('sync', '--file-system', this.root);
  }

  mebibytesIn(folder: string): number {
    return Number.parseInt(this.run('du', '--summarize', '--bytes', folder), 10) / MIB;
  }

  /** Throws unless the newest backup has all that it should. A quick capture that left things out would mean nothing. */
  checkBackup(items: number): void {
    const [newest] = JSON.parse(this.command('list', '--all', '--limit', '1', '--json'));
    if (!(newest.items >= items)) throw new Error(`The backup is short: ${JSON.stringify(newest)}`);
  }
}

export function peerProgram(name: string): string {
  const found = needs(name, 'bash test/bench/install.sh');
  if (!found) throw new Error(`The benchmark cannot run without ${name}.`);
  return found;
}

export async function onMachine<Result>(work: (machine: Machine) => Promise<Result>): Promise<Result> {
  const machine = new Machine();
  try {
    return await work(machine.reinstall());
  } finally {
    machine.unregret(['stop']);
    await machine.close();
  }
}
