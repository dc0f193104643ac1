import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { inBatches } from '../../../sdk/undo/perform.ts';
import { SegmentWriter } from '../../../sdk/vault/segment-writer.ts';
import { restartableService } from '../../support/restartable.ts';
import { world } from '../../support/world.ts';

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
    here.sh('mkdir node_modules; touch node_modules/x; head -c 20000 /dev/zero >big');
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

it('takes a long session back in batches, with no call split between two', () => {
  const backups = Array.from({ length: 150 }, (_, at) => ({ id: `${at}` }));
  const batches = inBatches(
    backups,
    backups.flatMap((backup) => [{ backup }, { backup }, { backup }]),
  );
  expect(batches.map((ids) => ids.length)).toEqual([66, 66, 18]);
  expect(batches.flat()).toEqual(backups.map(({ id }) => id));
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
