import { execFile, spawnSync } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import type { Guard } from '../../sdk/index.ts';

export const WINDOWS = process.platform === 'win32';
/** Wine makes no junctions or symbolic links. */
export const WINE = Boolean(process.env.UNREGRET_TEST_WINE);
export const CLI = path.resolve(import.meta.dirname, '../../dist/cli.js');
const LIBRARY = pathToFileURL(path.resolve(CLI, '../index.js')).href;

/** A scratch home and project, with the built package. All paths here are the system's own. */
export class Machine {
  readonly home: string;
  readonly cwd: string;
  readonly own: string;
  readonly env: Record<string, string | undefined>;
  #guard: Guard | undefined;
  #usedCommand = false;

  constructor(readonly root: string) {
    this.home = path.join(root, 'home');
    this.cwd = path.join(this.home, 'my app');
    this.own = path.join(this.home, '.local/state/unregret');
    const { PATH, SystemRoot } = process.env;
    const home = WINDOWS
      ? { USERPROFILE: this.home, Path: PATH, SystemRoot, OS: 'Windows_NT' }
      : { HOME: this.home, PATH };
    this.env = { ...home, UNREGRET_SYSTEM_ROOT: path.join(root, 'system') };
    for (const folder of [this.cwd, this.own]) fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(this.own, 'config.json'), '{ "local": true }');
  }

  /** Writes files, by their paths from the project. */
  write(files: Record<string, string | Buffer>): this {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.at(name)), { recursive: true });
      fs.writeFileSync(this.at(name), content);
    }
    return this;
  }

  at(name: string): string {
    return path.resolve(this.cwd, name);
  }

  read(name: string): string {
    return fs.readFileSync(this.at(name), 'utf8');
  }

  remove(name: string): void {
    fs.rmSync(this.at(name), { recursive: true });
  }

  /** Each entry's name, mode, and link target or time and content. */
  tree(folder = '.'): string[] {
    const names = fs.readdirSync(this.at(folder)).sort();
    return names.flatMap((name) => {
      const file = this.at(`${folder}/${name}`);
      const stats = fs.lstatSync(file, { bigint: true });
      const line = `${folder}/${name} ${stats.mode.toString(8)}`;
      if (stats.isDirectory()) return [line, ...this.tree(`${folder}/${name}`)];
      if (stats.isSymbolicLink()) return `${line} ${path.normalize(fs.readlinkSync(file)).replace(/\\$/, '')}`;
      return `${line} ${stats.mtimeNs} ${hash('sha256', fs.readFileSync(file))}`;
    });
  }

  async guard(): Promise<Guard> {
    const { createGuard } = await import(/* @vite-ignore */ LIBRARY);
    this.#guard ??= createGuard({ env: this.env, cwd: this.cwd, session: 'session' }) as Guard;
    return this.#guard;
  }

  /** A call of the library's guard, whose `effect` is made here: the machine may lack the command's shell. */
  async call(command: string, effect: () => unknown) {
    const [guard, call] = [await this.guard(), { tool: 'shell', input: { command }, id: randomUUID() }];
    const protection = await guard.before(call);
    expect(protection, protection.message).toMatchObject({ action: 'pass' });
    await effect();
    await guard.after(call);
    return protection;
  }

  unregret(args: string[], input = '') {
    this.#usedCommand = true;
    return this.start(process.execPath, [CLI, ...args], input);
  }

  start(program: string, args: string[], input = '', options: object = {}) {
    return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
      const child = execFile(program, args, { cwd: this.cwd, env: this.env, ...options }, (_, stdout, stderr) =>
        resolve({ status: child.exitCode ?? -1, stdout, stderr }),
      );
      child.stdin?.on('error', () => {}).end(input);
    });
  }

  async json(...args: string[]) {
    const { stdout, stderr } = await this.unregret([...args, '--json']);
    expect(stdout, stderr).not.toBe('');
    return JSON.parse(stdout);
  }

  async close(): Promise<void> {
    await this.#guard?.close();
    if (this.#usedCommand) await this.unregret(['stop']);
  }
}

/** A machine that ends with the current test. */
export function machine(within = fs.realpathSync.native(os.tmpdir())): Machine {
  const made = new Machine(fs.mkdtempSync(path.join(within, 'unregret-')));
  onTestFinished(async () => {
    await made.close();
    fs.rmSync(made.root, { recursive: true, force: true, maxRetries: 5 });
  });
  return made;
}

/** Runs a line of cmd, which must succeed. */
export function cmd(line: string, cwd: string): string {
  const options = { cwd, windowsVerbatimArguments: true, encoding: 'utf8' } as const;
  const { status, stdout, stderr } = spawnSync('cmd.exe', ['/d', '/s', '/c', `"${line}"`], options);
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

/** A native path as Git Bash spells it. */
export function inBash(file: string): string {
  return WINDOWS ? file.replace(/^\w:/, (drive) => `/${drive[0]?.toLowerCase()}`).replaceAll('\\', '/') : file;
}
