import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { writeEntry } from '../../../../sdk/system/watch/entry.ts';
import { quote } from '../../../../shared/shell/quote.ts';
import { needs } from '../../../support/programs.ts';
import { flag, flagged, hasKernelWatch, hiddenProgram, until, watchedWorld } from '../../../support/watched.ts';
import type { World } from '../../../support/world.ts';

const zsh = needs('zsh', 'apt-get install zsh');

/** A world whose harness has a way in. The built hook and its resident process guard the calls. */
function harnessWorld(settings = {}): World {
  const here = watchedWorld(settings);
  here.env.UNREGRET_WATCHED = '1';
  writeEntry(here.env);
  return here;
}

/** Runs a command as a harness's shell does: quoted, after the entry script. */
async function inShell(here: World, command: string, shell = 'bash') {
  const script = `set -u; . ${here.root}/unregret/watch/enter.sh && eval ${quote(command)}`;
  const child = spawn(shell, ['-c', script], { cwd: here.cwd, env: here.env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [[status], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  return { status, stdout, stderr };
}

function undo(here: World): void {
  const { status, stdout, stderr } = here.unregret(['undo', '--yes']);
  expect(status, stdout + stderr).toBe(0);
}

function residentOf(here: World): number {
  const link = fs.readdirSync(`${here.root}/unregret`).find((name) => name.endsWith('.pid'));
  return Number.parseInt(fs.readlinkSync(`${here.root}/unregret/${link}`), 10);
}

describe.skipIf(!hasKernelWatch || !zsh)("a harness's shell", () => {
  test.each(['bash', 'zsh'])('enters the watch of its own call, and no other: %s', async (shell) => {
    const here = harnessWorld();
    hiddenProgram(here, 'tidy', `unlink "notes/$ARGV[0]"; print "é $ARGV[1]"; exit 7`);
    const before = here.tree();
    const [short, long] = ['tidy n1', `tidy n2 "it's \\$n1!"`];
    for (const command of [short, long]) here.hook('PreToolUse', command, { agent_id: command });
    expect(await inShell(here, 'printenv UNREGRET_WATCH', shell)).toEqual({ status: 1, stdout: '', stderr: '' });
    expect(await inShell(here, long, shell)).toEqual({ status: 7, stdout: "é it's $n1!", stderr: '' });
    await inShell(here, short, shell);
    for (const command of [short, long])
      expect(here.hook('PostToolUse', command, { agent_id: command }).stdout).toBe('');

    undo(here);
    expect(here.sh('ls ~/notes')).toBe('n2\nn3\nold\n');
    undo(here);
    expect(here.tree()).toBe(before);
    expect(here.sh('cd "$UNREGRET_HOME"; ls watch/expected; ls spool/*/watched').trim()).toBe('');
  });

  test.each([
    ['bash', 'probes'],
    ['zsh', 'probes'],
    ['bash', 'kernel'],
    ['zsh', 'kernel'],
  ])("a call that sets a probe's variable keeps the probe: %s, %s", async (shell, watch) => {
    const here = harnessWorld({ watch });
    here.sh(`mkdir src; echo 'import os; os.remove(os.path.expanduser("~/notes/n1")); print(__name__)' >src/tidy.py
      printf '#!${process.execPath}\nrequire("./src/tidy.js")' >tidy; chmod +x tidy
      echo 'require("fs").rmSync(process.env.HOME + "/notes/n2"); console.log(process.title)' >src/tidy.js`);
    const before = here.tree();
    const command = `cd . && PYTHONPATH=src python3 -Bc 'import tidy'; export NODE_OPTIONS="--title=own"; ./tidy | cat`;
    here.hook('PreToolUse', command);
    expect(await inShell(here, command, shell)).toEqual({ status: 0, stdout: 'tidy\nown\n', stderr: '' });
    here.hook('PostToolUse', command);
    undo(here);
    expect(here.tree()).toBe(before);
    if (shell !== 'bash') return;
    expect(here.unregret(['run', '--', command]).stdout).toBe('tidy\nown\n');
    undo(here);
    expect(here.tree()).toBe(before);
  });

  test('a call that was interrupted, and so never reported, is undone like any other', async () => {
    const here = harnessWorld();
    hiddenProgram(here, 'tidy', `put 'notes/n1', 'new'; kill KILL => $$`);
    const before = here.tree();
    here.hook('PreToolUse', 'tidy');
    await inShell(here, 'tidy');
    undo(here);
    expect(here.tree()).toBe(before);
  });

  test('a background call that is reported before its shell starts is watched to its end', async () => {
    const here = harnessWorld();
    hiddenProgram(here, 'tidy', `await 'reported'; put 'notes/n1', 'new'`);
    const before = here.tree();
    const input = { tool_input: { command: 'tidy', run_in_background: true } };
    here.hook('PreToolUse', 'tidy', input);
    here.hook('PostToolUse', 'tidy', input);
    flag(here, 'reported');
    await inShell(here, 'tidy');
    undo(here);
    expect(here.tree()).toBe(before);
  });

  test.each(['SIGKILL', 'SIGSTOP'])(
    'after %s of the resident process the program goes on, and the backup says so',
    async (signal) => {
      const here = harnessWorld();
      hiddenProgram(
        here,
        'tidy',
        `put 'notes/n1', 'new'; flag 'half'; await 'gone'; unlink 'photos/p1', 'photos/p2' or die`,
      );
      here.hook('PreToolUse', 'tidy');
      const running = inShell(here, 'tidy');
      await flagged(here, 'half');
      const resident = residentOf(here);
      process.kill(resident, signal);
      flag(here, 'gone');
      expect(await running).toEqual({ status: 0, stdout: '', stderr: '' });
      if (signal === 'SIGSTOP') process.kill(resident, 'SIGCONT');
      here.hook('PostToolUse', 'tidy');

      const [backup] = here.unregret(['list', '--json']).json();
      expect(backup).toMatchObject({ coverage: 'partial', gaps: expect.arrayContaining(['unwatched']) });
      expect(here.unregret(['undo', '--yes']).stdout).toMatch(/watch stopped before the call did/);
      expect(here.sh('cat ~/notes/n1')).toBe('note 1\n');
    },
  );

  test('a capture that must wait for approval is taken when the call starts', async () => {
    const here = harnessWorld();
    const heard: string[] = [];
    const server = http.createServer(({ method, url }, response) => {
      heard.push(`${method} ${url}`);
      const gone = heard.some((request) => request.startsWith('DELETE'));
      response.writeHead(gone ? 404 : 200, { 'content-type': 'application/json' }).end('{"name":"a"}');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    // The proxy makes this test's own server stand for another host.
    Object.assign(here.env, {
      http_proxy: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      KEY: 'tok-4f9a8b7c6d5e',
    });
    const command = 'curl -s -X DELETE -H "Authorization: Bearer $KEY" http://shop.test/items/1';

    expect(here.hook('PreToolUse', command, { permission_mode: 'default' }).stdout).toBe('');
    expect(heard).toEqual([]);
    await inShell(here, command);
    expect(heard.at(0)).toBe('GET http://shop.test/items/1');
    expect(heard.at(-1)).toBe('DELETE http://shop.test/items/1');
    here.unregret(['stop']);
    const [{ items, gaps }] = here.unregret(['list', '--all', '--json']).json();
    expect(items).toBe(1);
    expect(gaps).not.toContain('unapproved');
  });

  test('such a capture stops its call once a call of the session has run outside the watch', () => {
    const here = harnessWorld();
    Object.assign(here.env, { http_proxy: 'http://127.0.0.1:9', KEY: 'tok-4f9a8b7c6d5e' });
    for (const event of ['PreToolUse', 'PostToolUse'] as const) here.hook(event, 'unknown-tool');
    const command = 'curl -X DELETE -H "Authorization: Bearer $KEY" http://shop.test/items/1';
    expect(here.hook('PreToolUse', command, { permission_mode: 'default' }).stdout).toMatch(/not approved yet/);
  });

  test('a job of `unregret run` is watched after that command has exited', async () => {
    const here = watchedWorld();
    hiddenProgram(here, 'tidy', `await 'exited'; put 'notes/n1', 'new'; flag 'done'`);
    const before = here.tree();
    expect(here.unregret(['run', '--', 'tidy >/dev/null 2>&1 &']).status).toBe(0);
    flag(here, 'exited');
    await flagged(here, 'done');
    undo(here);
    expect(here.tree()).toBe(before);
  });

  test('with the setting off, and after unregret is gone, a shell is left alone', async () => {
    const here = harnessWorld({ watch: 'off' });
    here.hook('PreToolUse', 'unknown-tool; printenv UNREGRET_WATCH');
    expect((await inShell(here, 'unknown-tool; printenv UNREGRET_WATCH')).stdout).toBe('');

    here.configure({ watch: 'kernel' });
    hiddenProgram(here, 'tidy', `unlink 'notes/n1' or die`);
    here.hook('PreToolUse', 'tidy');
    const resident = residentOf(here);
    process.kill(resident, 'SIGKILL');
    await until(() => !fs.existsSync(`/proc/${resident}/fd/0`));
    expect(await inShell(here, 'tidy')).toEqual({ status: 0, stdout: '', stderr: '' });
  });
});
