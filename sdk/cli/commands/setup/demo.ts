import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { commandLine } from '../../../../shared/shell/quote.ts';
import type { Env } from '../../../system/doors/door.ts';
import { system } from '../../../system/os/index.ts';
import type { Self } from '../../../system/processes.ts';
import { command, EXIT } from '../../command.ts';
import { count, type Output } from '../../output.ts';

export default command({
  usage: `demo
    Starts a service, sends the real hook an agent's rm -rf, and undoes it, all in a scratch folder that it removes.`,
  async run({ self, env, output }) {
    const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'unregret-demo-')));
    const demo = new Demo(
      self,
      root,
      { PATH: env.PATH, TZ: env.TZ, HOME: root, UNREGRET_HOME: `${root}/client` },
      output,
    );
    try {
      const result = await demo.play();
      const verdict = result.ok
        ? `All ${count(result.items, 'item')} are back: the same bytes, modes and times.`
        : 'The restored folder differs from the original.';
      output.result(result, ['', verdict]);
      return result.ok ? EXIT.done : EXIT.failed;
    } finally {
      await demo.end();
      fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    }
  },
});

class Demo {
  #service: ChildProcess | undefined;

  constructor(
    private readonly self: Self,
    private readonly root: string,
    private readonly env: Env,
    private readonly output: Output,
  ) {}

  async play(): Promise<{ ok: boolean; items: number }> {
    const { root, output } = this;
    const thesis = path.join(root, 'thesis');
    writeThesis(thesis);
    const before = fingerprints(thesis);
    output.text(`1. ${thesis} holds ${count(before.length, 'item')}, with no copy anywhere.`);

    const { url, adminToken } = await this.#serve();
    this.#unregret(['init', '--url', url, '--token', adminToken, '--no-hooks']);
    output.text(`2. The service runs at ${url}.`);

    const removal =
      system.name === 'win32' ? ['cmd.exe', '/c', 'rd', '/s', '/q', path.basename(thesis)] : ['rm', '-rf', thesis];
    const event = {
      session_id: 'demo',
      cwd: root,
      tool_name: 'Bash',
      tool_input: { command: commandLine(removal) },
      tool_use_id: '1',
    };
    const objection = this.#unregret(['hook', 'claude-code'], { ...event, hook_event_name: 'PreToolUse' });
    if (objection) throw new Error(`The hook did not let the call pass: ${objection}`);
    spawnSync(removal[0] as string, removal.slice(1), { env: this.env, cwd: root });
    this.#unregret(['hook', 'claude-code'], { ...event, hook_event_name: 'PostToolUse', tool_response: {} });
    const lost = !fs.existsSync(thesis);
    output.text(`3. An agent runs \`${commandLine(removal)}\`. The folder is ${lost ? 'gone' : 'still there'}.`);

    for (const step of ['flush', 'stop']) this.#unregret([step]);
    for (const local of ['spool', 'cache'])
      fs.rmSync(path.join(root, 'client', local), { recursive: true, force: true });
    output.text(["4. The client's local copies are deleted, so only the service has it.", '', '$ unregret undo --yes']);
    output.text(this.#unregret(['undo', '--yes']));
    return { ok: lost && fingerprints(thesis).join() === before.join(), items: before.length };
  }

  async end(): Promise<void> {
    spawnSync(this.self[0], [this.self[1], 'stop'], { env: this.env });
    if (this.#service?.exitCode === null && this.#service.kill()) await once(this.#service, 'exit');
  }

  async #serve(): Promise<{ url: string; adminToken: string }> {
    const args = [this.self[1], 'serve', '--json', '--port', '0', '--data', path.join(this.root, 'service')];
    const service = spawn(this.self[0], args, { env: this.env, stdio: ['ignore', 'pipe', 'ignore'] });
    this.#service = service;
    for await (const line of createInterface({ input: service.stdout })) {
      const started = JSON.parse(line);
      if (started.error) throw new Error(`The service did not start: ${started.error.message}`);
      return started;
    }
    throw new Error('The service did not start.');
  }

  #unregret(args: string[], event?: object): string {
    const options = { env: this.env, cwd: this.root, input: JSON.stringify(event), encoding: 'utf8' } as const;
    const { status, stdout, stderr } = spawnSync(this.self[0], [this.self[1], ...args], options);
    if (status !== 0) throw new Error(`unregret ${args[0]} failed: ${stderr || stdout}`);
    return stdout.trimEnd();
  }
}

function writeThesis(folder: string): void {
  fs.mkdirSync(path.join(folder, 'data'), { recursive: true });
  fs.writeFileSync(path.join(folder, 'chapter-1.md'), '# Three years of work\n');
  fs.writeFileSync(path.join(folder, '.env'), 'DATASET=trial-7\n', { mode: 0o600 });
  fs.writeFileSync(path.join(folder, 'data/measurements.bin'), randomBytes(3 << 20));
  // Windows lets few users make a symbolic link.
  if (system.name !== 'win32') fs.symlinkSync('chapter-1.md', path.join(folder, 'latest'));
}

function fingerprints(folder: string): string[] {
  return ['', ...fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()].map((name) => {
    const file = path.join(folder, name);
    const stats = fs.lstatSync(file, { bigint: true });
    const content = stats.isFile()
      ? hash('sha256', fs.readFileSync(file))
      : stats.isSymbolicLink() && fs.readlinkSync(file);
    return [name, stats.mode, stats.mtimeNs, content].join(' ');
  });
}
