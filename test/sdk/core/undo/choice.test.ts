import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { inBatches } from '../../../../sdk/core/undo/perform.ts';
import { SegmentWriter } from '../../../../sdk/vault/spool/segment-writer.ts';
import { INSTALLED_LIB } from '../../../support/installed.ts';
import { restartableService } from '../../../support/restartable.ts';
import { world } from '../../../support/world.ts';

const shell = (command: string) => ({ tool: 'shell', input: { command }, session: 'session' });

describe('the call that a bare undo takes', () => {
  it('is not a refused one whose snapshot differs only by an earlier undo', async () => {
    const here = world();
    here.sh('echo 0 >a; echo 0 >b');
    await here.call('echo 1 >a');
    await here.call('echo 1 >b; echo new >c');
    await here.guard.before(shell('./unknown'));
    await here.guard.undo({ yes: true });
    await here.guard.undo({ yes: true });
    expect(here.sh('cat a b; ls')).toBe('0\n0\na\nb\n');
  });

  it('is not a refused removal of what was only edited since', async () => {
    const here = world();
    here.sh('mkdir src; echo 0 >src/a; echo 0 >b');
    await here.call('echo 1 >b');
    const { id } = await here.guard.before(shell('cd src && rm -rf a'));
    here.sh('echo mine >src/a');
    const { ok, passedOver } = await here.guard.undo({ yes: true });
    expect([ok, passedOver?.map((call) => call.id), here.sh('cat src/a b')]).toEqual([true, [id], 'mine\n0\n']);
  });

  it('says nothing of a rebuildable folder that is still there', async () => {
    const here = world();
    here.sh(INSTALLED_LIB);
    await here.call('./unknown; echo 1 >a');
    expect((await here.guard.undo()).gaps.map(({ code }) => code)).toEqual(['opaque']);
  });

  it('is not the call in which the agent itself ran undo', async () => {
    const here = world();
    here.sh('echo a >a; echo b >b');
    await here.call('rm a');
    await here.call('rm b');
    for (const command of ['./undo-once', './undo-again']) {
      await here.guard.before(shell(command));
      await here.guard.undo({ yes: true });
      await here.guard.after(shell(command));
    }
    expect(here.sh('ls')).toBe('a\nb\n');
  });

  it.each([
    ['a rebuildable folder', 'rm -rf node_modules', 'rebuildable'],
    ['a file too large for the snapshot', './clean', 'too-large'],
  ])('is one that destroyed only %s, and not the call before it', async (_, command, code) => {
    const here = world({ local: true, snapshot: { fileMegabytes: 0.01 } });
    here.sh(`${INSTALLED_LIB}; head -c 20000 /dev/zero >big`);
    here.sh(`printf '#!/usr/bin/env perl\nunlink "big"' >clean; chmod +x clean`);
    await here.call('echo wanted >work');
    const { id } = await here.call(command);
    const report = await here.guard.undo({ yes: true });
    expect(report.backups.map((backup) => backup.id)).toEqual([id]);
    expect(report.gaps.map((gap) => gap.code)).toContain(code);
    expect(here.sh('cat work')).toBe('wanted\n');

    await here.guard.undo({ yes: true });
    expect(here.try('cat work').status).toBe(1);
  });

  it('is one that went ahead with a warning and overwrote what could not be saved', async () => {
    const service = await restartableService();
    await service.admin.policy.set({ onGap: 'warn', privacy: { neverCapture: { paths: ['.env'] } } });
    const here = world(service.settings);
    here.sh('echo key >.env');
    await here.call('echo wanted >work');
    const { id, action } = await here.call('echo other >.env');
    expect([action, (await here.guard.undo()).backups[0]?.id]).toEqual(['warn', id]);
  });
});

it('takes several backups only for very many stores, with no stage split between two', () => {
  const stages = (store: (at: number) => string) =>
    Array.from({ length: 150 }, (_, at) => ['a', 'b', 'c'].map((name) => ({ store: name + store(at) })));
  expect(inBatches(stages(String)).map(({ length }) => length)).toEqual([67, 67, 16]);
  expect(inBatches(stages(() => '')).map(({ length }) => length)).toEqual([150]);
});

it('goes ahead on a full disk only by force', async () => {
  const here = world();
  await here.call('echo filler >filler');
  await here.guard.flush();
  const publish = vi.spyOn(SegmentWriter.prototype, 'publish').mockRejectedValue({ code: 'ENOSPC' });
  onTestFinished(() => publish.mockRestore());
  await expect(here.guard.undo()).rejects.toThrow('the disk is full. `--force`');
  expect(await here.guard.undo({ force: true })).toMatchObject({ ok: true, undo: undefined });
  expect(here.sh('ls')).toBe('');
});

describe('a bare undo', () => {
  it("offers no other project's call in a repository, but one that changed this repository from outside", async () => {
    const here = world();
    here.sh('echo a >a; git init -q ~/other; echo x >~/other/x');
    await here.call('rm a');
    const there = here.newGuard({ cwd: `${here.home}/other` });
    await expect(there.undo()).rejects.toThrow('nothing to undo here');
    const { id } = await here.call('rm ~/other/x');
    expect((await there.undo()).backups[0]?.id).toBe(id);
  });

  it("takes no call of another machine with the same token and path, unless it is that machine's heir", async () => {
    const { settings } = await restartableService();
    const here = world(settings);
    const on = (machine: string) =>
      here.newGuard({
        ...settings,
        session: 'nightly',
        env: { ...here.env, UNREGRET_HOME: `${here.root}/${machine}` },
      });
    const [first, second] = [on('first'), on('second')];
    here.sh('git init -q; echo a >a; echo b >b');
    const { protection } = await first.run('rm a');
    await first.flush();
    expect((await on('heir').undo({ dryRun: true })).backups[0]?.id).toBe(protection.id);

    here.sh('cd ..; mv app first; git init -q app; echo b >app/b');
    await expect(second.undo()).rejects.toThrow('another installation');
    await second.run('rm b');
    await second.undo(protection.id as string);
    await second.flush();
    here.sh('cd ..; mv app second; mv first app');
    for (const which of [{}, { session: 'nightly' }]) {
      expect((await first.undo({ ...which, dryRun: true })).backups.map(({ id }) => id)).toEqual([protection.id]);
    }
  });
});

it('undoes a session with the service down, and says so if a part of it is out of reach', async () => {
  const service = await restartableService();
  const here = world(service.settings);
  here.sh('echo a >a; echo b >b; echo c >c');
  await here.call('rm a', { session: 'older' });
  await here.guard.flush();
  await service.stop();
  await here.call('rm b', { session: 'older' });
  await here.call('rm c', { session: 'newer' });
  expect(here.unregret(['log', 'c'])).toMatchObject({ status: 0, stdout: expect.stringContaining('rm c') });
  expect((await here.guard.undo({ session: 'newer' })).ok).toBe(true);
  const { ok, items } = await here.guard.undo({ session: 'older' });
  expect([ok, items.map(({ status }) => status), here.sh('ls')]).toEqual([false, ['exact', 'failed'], 'b\nc\n']);
});
