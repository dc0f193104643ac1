import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { organisation } from '../../support/model/organisation.ts';
import { runHere } from '../../support/served.ts';
import { CLI, type World, world } from '../../support/world.ts';

const SETTINGS = '{\n  "model": "mine"\n}\n';

function newcomer() {
  const here = world(null);
  here.sh('git init -q; echo a >a; mkdir ~/.claude ~/.codex');
  fs.writeFileSync(`${here.home}/.claude/settings.json`, SETTINGS);
  return here;
}

/** A call through the hook. Returns what the hook said before it. */
function call(here: World, command: string, fields = {}) {
  const { stdout } = here.hook('PreToolUse', command, fields);
  if (!stdout.includes('"ask"')) here.sh(command);
  here.hook('PostToolUse', command, fields);
  return stdout;
}

describe('init', () => {
  it('says what is covered and exposed, and protects that when asked', () => {
    const here = newcomer();
    here.sh('mkdir ~/uploads; echo photo >~/uploads/one; ln -s ~/uploads media; ln -s ~ home');
    here.sh('echo DATABASE_URL=postgres://app:secret@db.invalid/shop >.env');
    const { stdout, status } = here.unregret(['init']);
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /covered:\n.*work\/app .*\nExposed.*\n.*db.invalid\/shop.*\n.*uploads, to which.*\n.*--protect/,
    );
    expect([stdout.includes('secret'), fs.existsSync(`${here.cwd}/.unregret.json`)]).toEqual([false, false]);

    // Policy keeps the test from looking for that host.
    here.install({ psql: 'exit 2' });
    fs.writeFileSync(`${here.cwd}/.unregret.json`, '// ours\n{ "neverCapture": { "hosts": ["db.invalid"] } }\n');
    expect(here.unregret(['init', '--protect', '--json']).json()).toMatchObject({
      exposed: [],
      databases: [{ standing: true }],
      covered: [{ path: here.cwd }, { path: `${here.home}/uploads` }],
    });
    expect(here.sh('head -n 1 .unregret.json')).toBe('// ours\n');
    here.sh('rm .env');
    call(here, `"$(command -v node)" -e "eval(atob('${btoa("fs.rmSync('media/one')")}'))"`);
    here.unregret(['undo', '--yes']);
    expect(here.sh('cat ~/uploads/one')).toBe('photo\n');
  });

  it.each([[[]], [['--no-hooks']]])('leaves doctor content for a day, with %j', (flags) => {
    const here = newcomer();
    here.unregret(['init', ...flags]);
    expect(here.unregret(['doctor'])).toMatchObject({ status: 0, stdout: expect.stringMatching(/todo +claude-code/) });
    here.sh(`find ~ "$UNREGRET_HOME/config.json" -type f -exec touch -d '2 days ago' {} +`);
    expect(here.unregret(['doctor'])).toMatchObject({ status: 1, stdout: expect.stringMatching(/FIX +claude-code/) });
  });

  it('finishes an upgrade: the hooks name the new copy, and old backups still undo', () => {
    const here = newcomer();
    const old = `${here.root}/old/dist/cli.js`;
    fs.cpSync(path.dirname(CLI), path.dirname(old), { recursive: true });
    for (const name of ['node_modules', 'package.json'])
      fs.symlinkSync(path.resolve(CLI, '../..', name), `${here.root}/old/${name}`);
    for (const args of [['init'], ['run', 'rm a'], ['stop']])
      expect(spawnSync(process.execPath, [old, ...args], { env: here.env, cwd: here.cwd }).status).toBe(0);
    fs.rmSync(`${here.root}/old`, { recursive: true });

    expect(here.unregret(['init']).status).toBe(0);
    expect(here.sh('cat ~/.claude/settings.json')).not.toContain(old);
    expect([here.unregret(['undo', '--yes']).status, here.sh('cat a')]).toEqual([0, 'a\n']);
  });
});

describe('a pause', () => {
  it('saves nothing, is told to each session and shown by status and list, and ends', () => {
    const here = newcomer();
    here.unregret(['init']);
    here.sh('echo b >b; echo c >c');
    expect(['0m', '2d', 'soon'].map((length) => here.unregret(['pause', length]).status)).toEqual([2, 2, 2]);
    expect(here.unregret(['pause', '20m']).status).toBe(0);
    expect(here.unregret(['status']).stdout).toContain('paused until');
    expect([call(here, 'rm a'), call(here, 'touch d'), call(here, 'rm b', { session_id: 'other' })]).toEqual([
      expect.stringMatching(/systemMessage.*paused until/),
      '',
      expect.stringContaining('paused until'),
    ]);
    expect(here.unregret(['list']).stdout).toContain('[skipped] rm a');

    here.unregret(['resume']);
    expect(here.unregret(['status']).stdout).not.toContain('paused');
    call(here, 'rm c');
    here.unregret(['undo', '--yes']);
    expect(here.sh('ls')).toBe('c\nd\n');
  });

  it('is not for the agent to begin, and leaves the backups guarded', () => {
    const here = newcomer();
    here.unregret(['init']);
    expect(here.hook('PreToolUse', 'unregret pause').stdout).toContain('"ask"');
    here.unregret(['pause']);
    for (const command of [`rm -r ${here.env.UNREGRET_HOME}`, 'unregret uninstall --all --purge --yes'])
      expect(here.hook('PreToolUse', command).stdout).toContain('"ask"');
  });

  it.each([true, false])('is up to policy on a service: %s', async (member) => {
    const machine = await (await organisation({ policy: { backups: { overrides: { member } } } })).member();
    await machine.call('touch a');
    expect((await runHere(machine, ['pause'])).status).toBe(member ? 0 : 1);
    expect((await machine.call('rm a')).coverage).toBe(member ? 'none' : 'full');
  });
});

describe('uninstall --all', () => {
  it('takes out every hook, and with --purge leaves nothing behind', () => {
    const here = newcomer();
    const before = here.sh('find ~ | sort');
    here.unregret(['init']);
    here.unregret(['install', 'claude-code', '--project']);
    call(here, 'touch b');
    here.sh('rm b');
    const { pid } = here.unregret(['status', '--json']).json().resident;

    expect(here.unregret(['uninstall', '--all', '--purge']).status).toBe(2);
    expect(here.sh('cat ~/.claude/settings.json')).toContain('hook');
    expect(here.unregret(['uninstall', '--all', '--purge', '--yes', '--json']).json()).toMatchObject({ left: [] });
    expect([here.sh('find ~ | sort'), here.sh('cat ~/.claude/settings.json')]).toEqual([before, SETTINGS]);
    expect(fs.existsSync(here.env.UNREGRET_HOME as string)).toBe(false);
    expect(here.try(`ps -o stat= -p ${pid}`).stdout).not.toMatch(/^[RS]/);
  });

  it('keeps the backups without --purge, and never deletes what is not its own', () => {
    const here = newcomer();
    here.unregret(['init']);
    call(here, 'rm a');
    here.unregret(['uninstall', '--all']);
    expect(here.sh('cat ~/.claude/settings.json')).toBe(SETTINGS);
    expect([here.unregret(['undo', '--yes']).status, here.sh('cat a')]).toEqual([0, 'a\n']);

    here.sh('echo mine >"$UNREGRET_HOME/notes"; mkdir -p ~/other/cache');
    here.unregret(['uninstall', '--all', '--purge', '--yes']);
    here.unregret(['uninstall', '--all', '--purge', '--yes'], { env: { UNREGRET_HOME: `${here.home}/other` } });
    expect(here.sh('ls "$UNREGRET_HOME"; ls ~/other')).toBe('notes\ncache\n');
  });
});
