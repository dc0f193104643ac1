import fs from 'node:fs';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { socketPath } from '../../../sdk/system/sockets.ts';
import { restartableService } from '../../support/restartable.ts';
import { runCommand } from '../../support/served.ts';
import { all } from '../../support/service.ts';
import { type World, world } from '../../support/world.ts';

const SILENCE = { status: 0, stdout: '', stderr: '' };
const socketOf = (here: World) => socketPath(here.env.UNREGRET_HOME as string);

/** The resident process's answer to a client of another build. */
async function greet(here: World) {
  const socket = net.connect(socketOf(here)).end(JSON.stringify({ build: 'another', request: { type: 'ping' } }));
  return JSON.parse(await text(socket));
}

function isRunning(pid: number): boolean {
  try {
    return (
      process.kill(pid, 0) && !/\) Z /.test(fs.existsSync('/proc') ? fs.readFileSync(`/proc/${pid}/stat`, 'utf8') : '')
    );
  } catch {
    return false;
  }
}

describe('the resident process', () => {
  it('is private, makes way for another build, and ends when its folder is deleted', async () => {
    const here = world(null);
    here.env.UNREGRET_HOME = `${here.root}/${'long'.repeat(30)}`;
    here.configure({ local: true });
    expect(here.hook('PreToolUse', 'ls')).toMatchObject(SILENCE);
    expect(fs.statSync(socketOf(here)).mode & 0o077).toBe(0);
    const { pid, stale } = await greet(here);
    expect(stale).toBe(true);
    await expect.poll(() => isRunning(pid), { timeout: 60_000 }).toBe(false);

    here.hook('PreToolUse', 'ls');
    const next = here.unregret(['status', '--json']).json().resident.pid;
    here.sh('rm -r "$UNREGRET_HOME"');
    await expect.poll(() => isRunning(next), { timeout: 60_000 }).toBe(false);
    expect(fs.existsSync(here.env.UNREGRET_HOME)).toBe(false);
  });

  it('goes on with its uploads after it was killed', async () => {
    const service = await restartableService();
    const here = world(service.settings);
    here.sh('echo a >a');
    await service.stop();
    expect(here.hook('PreToolUse', 'rm a')).toMatchObject(SILENCE);
    here.sh('rm a');
    process.kill(here.unregret(['status', '--json']).json().resident.pid, 'SIGKILL');

    expect(here.hook('PostToolUse', 'rm a')).toMatchObject(SILENCE);
    await service.resume();
    await expect
      .poll(async () => (await all(service.admin.backups.list()))[0]?.after?.changed, { timeout: 60_000 })
      .toBe(1);
  });

  it('does a flush, and leaves it to the command to say why one fails', async () => {
    const service = await restartableService();
    const here = world(service.settings);
    here.sh('echo a >a');
    await service.stop();
    here.hook('PreToolUse', 'rm a');
    expect(await runCommand(here, ['flush'])).toMatchObject({ status: 1, stderr: expect.stringContaining('are safe') });
    await service.resume();
    expect((await runCommand(here, ['flush', '--json'])).json()).toEqual({ pending: 0 });
    expect(await all(service.admin.backups.list())).toHaveLength(1);
  });

  it('is not needed for a call to be protected', async () => {
    const here = world();
    here.sh(`echo a >a; mkdir -p ${socketOf(here)}/in-the-way`);
    expect(here.hook('PreToolUse', 'rm a')).toMatchObject(SILENCE);
    here.sh('rm a');
    await here.guard.undo();
    expect(here.sh('cat a')).toBe('a\n');
  });
});

describe('a hook', () => {
  it('names what is wrong with an event, and never with the status that blocks a call', () => {
    const here = world();
    const send = (input: string, harness = 'claude-code') => here.unregret(['hook', harness], { input });
    expect(send('{"tool_name": ')).toMatchObject({ status: 1, stderr: expect.stringContaining('not valid JSON') });
    expect(send('{}', 'other')).toMatchObject({ status: 1, stderr: expect.stringContaining('claude-code') });
    expect(here.hook('PreToolUse', 'rm a', { cwd: 7 })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('cwd'),
    });
  });

  it('tells the user when nothing is set up, and makes no folder', () => {
    const here = world(null);
    expect(here.hook('PreToolUse', 'rm a').json().systemMessage).toContain('unregret init');
    expect(fs.existsSync(here.env.UNREGRET_HOME as string)).toBe(false);
  });
});

it('seals a large backup on its threads, which leave out a damaged chunk', async () => {
  const service = await restartableService();
  const here = world(service.settings);
  here.sh('mkdir many; for n in $(seq 1200); do echo "file $n." >many/$n; done');
  const before = here.tree('many');
  await service.stop();
  await here.call('rm -r many');
  await here.guard.close();
  here.sh(`sed -i 's/file 77\\./file 78,/' "$UNREGRET_HOME"/spool/*/*.segment`);

  await service.resume();
  expect((await runCommand(here, ['flush'])).status).toBe(0);
  const { items } = (await runCommand(here, ['undo', '--yes', '--json'])).json();
  expect(items.filter(({ status }) => status !== 'exact')).toMatchObject([{ key: `${here.cwd}/many/77` }]);
  expect(here.tree('many')).toBe(before.replace(/^.*\.\/77\n/gm, ''));
});
