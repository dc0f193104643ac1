import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { SETTLED_MILLISECONDS } from '../../../../sdk/kinds/files/disk/content.ts';
import * as system from '../../../../sdk/system/disk/syscalls.ts';
import { INSTALLED_LIB } from '../../../support/installed.ts';
import { type World, world } from '../../../support/world.ts';

const SEED = `mkdir -p src/deep empty; echo one >src/a; echo two >src/deep/b; ln -s a src/link
  ${INSTALLED_LIB}; echo note >~/notes`;
const FUSE = 0x65735546;
const settle = () => sleep(SETTLED_MILLISECONDS.fine + 20);

/** A world whose standing set has just been snapshotted, and has not changed. */
async function snapshotted(seed = '', settings = {}) {
  const here = world({ local: true, protect: ['~/notes', '~/later'], ...settings });
  here.sh(`${SEED}\n${seed}`);
  await settle();
  return { here, first: await here.call('./missing') };
}

/** How many entries of the workspace were described meanwhile. */
async function described(here: World, work: () => Promise<unknown>): Promise<number> {
  const read = vi.spyOn(system, 'readXattrs');
  onTestFinished(() => read.mockRestore());
  await work();
  return read.mock.calls.filter(([path]) => path.startsWith(here.cwd)).length;
}

async function loseAllAndUndo(here: World) {
  const call = { tool: 'shell', input: { command: './wipe' } };
  const { id } = await here.guard.before(call);
  here.sh('rm -rf src empty new ~/notes ~/later ~/shop.db*');
  await here.guard.after(call);
  await here.forgetLocalCopies();
  return here.guard.undo({ id });
}

describe('a snapshot of what has not changed', () => {
  it('walks nothing, before the call or after it, and has the same gaps', async () => {
    const { here, first } = await snapshotted();
    expect(await described(here, async () => expect((await here.call('./missing')).gaps).toEqual(first.gaps))).toBe(0);
    expect(first.gaps.map(({ code }) => code)).toContain('rebuildable');
  });

  it.each([
    ['in the spool', async () => {}],
    ['uploaded', (here: World) => here.guard.flush()],
    ['lost with the spool', async (here: World) => void here.sh('rm -r "$UNREGRET_HOME"/spool')],
  ])('restores by itself when the last one is %s', async (_, meanwhile) => {
    const { here } = await snapshotted();
    const before = here.tree('src');
    await meanwhile(here);
    expect((await loseAllAndUndo(here)).ok).toBe(true);
    expect(here.tree('src')).toBe(before);
  });

  it('is made anew under another budget', async () => {
    const { here, first } = await snapshotted('head -c 2000000 /dev/urandom >big', { snapshot: { megabytes: 1 } });
    expect(first.gaps.map(({ code }) => code)).toContain('too-large');
    const { gaps } = await here.configure({ snapshot: { megabytes: 10 } }).call('./missing');
    expect(gaps.map(({ code }) => code)).not.toContain('too-large');
  });
});

describe('a snapshot sees what changed since the last', () => {
  it.each([
    'touch -r src/a ~/time; echo ONE >src/a; touch -r ~/time src/a; rm ~/time',
    'chmod 600 src/deep/b',
    'chmod 700 src/deep',
    'echo new >empty/file',
    'mkdir new',
    'rm src/deep/b',
    'mv src/a src/c',
    'ln -sfn deep src/link',
    'ln src/a src/twin',
    'echo more >>~/notes',
    'echo now >~/later',
  ])('%s', async (change) => {
    const { here } = await snapshotted();
    here.sh(change);
    await settle();
    const state = () => ['src', 'empty', 'new'].map((name) => here.tree(name)) + here.try('cat ~/notes ~/later').stdout;
    const before = state();
    expect((await loseAllAndUndo(here)).ok).toBe(true);
    expect(state()).toBe(before);
  });

  it('a new file on a mount whose folders keep their times', async () => {
    const [lstat, times] = [fs.lstatSync, { mtimeNs: 1n, ctimeNs: 1n }];
    const mocks = [
      vi.spyOn(fs, 'statfsSync').mockImplementation(() => ({ type: FUSE, bavail: 1e9, bsize: 4096 })),
      vi.spyOn(system, 'quickStat').mockReturnValue(undefined),
      vi.spyOn(fs, 'lstatSync').mockImplementation((path, options) => {
        const stats = lstat(path, options);
        return stats?.isDirectory() && options?.bigint ? Object.assign(stats, times) : stats;
      }),
    ];
    onTestFinished(() => {
      for (const mock of mocks) mock.mockRestore();
    });
    const { here } = await snapshotted();
    await here.call('unknown-tool', { during: 'echo new >empty/file' });
    expect((await here.guard.undo()).items).toMatchObject([{ key: `${here.cwd}/empty/file`, action: 'remove' }]);
  });

  it.each([': >package-lock.json', 'git add -f node_modules'])(
    'a folder that is not rebuildable after `%s`',
    async (edit) => {
      const { here, first } = await snapshotted('git init -q');
      here.sh(edit);
      expect((await here.call('./missing')).gaps).toHaveLength(first.gaps.length - 1);
    },
  );

  it('a commit that is only in the log of a database that is protected by name', async () => {
    const { default: Database } = await import('libsql');
    const here = world({ local: true, protect: ['~/shop.db'] });
    const database = new Database(`${here.home}/shop.db`);
    database.exec('PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1)');
    await settle();
    await here.call('./missing');
    database.exec('INSERT INTO t VALUES (2)');
    await settle();
    await loseAllAndUndo(here);
    const restored = new Database(`${here.home}/shop.db`);
    expect(restored.prepare('SELECT n FROM t').pluck().all()).toEqual([1, 2]);
    for (const open of [restored, database]) open.close();
  });
});

it('reads no file twice in a folder of thousands, even in a new process', async () => {
  const { here } = await snapshotted('mkdir many; cd many; seq 2500 | split -l 1 -a 4');
  await here.guard.flush();
  await here.restart();
  const open = vi.spyOn(fs, 'openSync');
  onTestFinished(() => open.mockRestore());
  await here.call('./missing');
  expect(open.mock.calls.filter(([file]) => String(file).includes('/many/'))).toEqual([]);
});
