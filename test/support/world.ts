import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { createGuard, type Guard, type GuardOptions } from '../../sdk/index.ts';
import { changeSettings } from '../../sdk/system/settings/settings.ts';
import { Scratch } from './scratch.ts';

export const CLI = path.resolve(import.meta.dirname, '../../dist/cli.js');

/** Type, mode, link count, owner, time to the nanosecond, link target and content of everything in a folder. */
const TREE = String.raw`
  find . -type d -printf 'd %m %U:%G %p\n' -o -type l -printf 'l %p %l\n' -o -printf '%y %m %n %U:%G %T@ %p\n' | LC_ALL=C sort | cat -v
  find . -type f -print0 | LC_ALL=C sort -z | xargs -0r sha256sum | cat -v`;

/** A scratch machine with unregret on it, reached in this process (`guard`, `call`) or as the built command. */
export class World extends Scratch {
  readonly #guards: Guard[] = [];
  #guard: Guard | undefined;
  #usedCommand = false;

  get guard(): Guard {
    this.#guard ??= this.newGuard();
    return this.#guard;
  }

  newGuard(options: GuardOptions = {}): Guard {
    const guard = createGuard({ env: this.env, cwd: this.cwd, ...options });
    this.#guards.push(guard);
    return guard;
  }

  configure(settings: Record<string, unknown>): this {
    changeSettings(this.env, settings);
    return this;
  }

  /** A shell call as a harness makes it. It is not run if the guard stops it. `during` is what others do meanwhile. */
  async call(command: string, { session = 'session', during = '', reported = true } = {}) {
    const call = { tool: 'shell', input: { command }, id: randomUUID(), session };
    const protection = await this.guard.before(call);
    if (protection.action === 'ask' || protection.action === 'deny') return protection;
    this.try(command);
    if (during) this.sh(during);
    if (reported) await this.guard.after(call);
    return protection;
  }

  /** The next call gets a guard that knows only what is on the disk. */
  async restart(): Promise<void> {
    await this.guard.close();
    this.#guard = undefined;
  }

  /** Uploads, then loses the spool and the cache, so that what follows can only come from the service. */
  async forgetLocalCopies(): Promise<void> {
    await this.guard.flush();
    await this.restart();
    for (const name of ['spool', 'cache']) {
      fs.rmSync(path.join(this.env.UNREGRET_HOME as string, name), { recursive: true, force: true });
    }
  }

  tree(folder = this.home): string {
    return this.sh(`cd ${folder} 2>/dev/null || exit 0; ${TREE}`);
  }

  /** Runs the built command. */
  unregret(args: string[], { input = '', env = {} }: { input?: string | Buffer; env?: Record<string, string> } = {}) {
    this.#usedCommand = true;
    const cwd = fs.existsSync(this.cwd) ? this.cwd : this.root;
    const options = { cwd, env: { ...this.env, ...env }, input, encoding: 'utf8', maxBuffer: 1 << 28 } as const;
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], options);
    return { status, stdout, stderr, json: () => JSON.parse(stdout) };
  }

  /** Sends the built hook one of Claude Code's events about a shell command. */
  hook(event: 'PreToolUse' | 'PostToolUse', command: string, fields: object = {}) {
    const about = { tool_name: 'Bash', tool_input: { command }, tool_use_id: command.slice(0, 200), ...fields };
    const input = JSON.stringify({ session_id: 'session', cwd: this.cwd, hook_event_name: event, ...about });
    return this.unregret(['hook', 'claude-code'], { input });
  }

  async close(): Promise<void> {
    for (const guard of this.#guards) await guard.close();
    if (this.#usedCommand) this.unregret(['stop']);
    this.remove();
  }
}

/** A world that ends with the current test: in local mode, or with these settings. */
export function world(settings: Record<string, unknown> | null = { local: true }): World {
  const made = new World();
  onTestFinished(() => made.close());
  return settings ? made.configure(settings) : made;
}
