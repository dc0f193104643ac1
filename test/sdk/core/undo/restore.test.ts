import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { type RestoreOptions, restore } from '../../../../sdk/core/undo/restore.ts';
import { restartableService } from '../../../support/restartable.ts';
import { world } from '../../../support/world.ts';

function project() {
  const here = world();
  here.sh('mkdir -p src/deep; for name in a b deep/c; do echo good >src/$name; done');
  const engine = new Engine();
  onTestFinished(() => engine.close());
  const moment = async () => {
    await sleep(20);
    return new Date(Date.now() - 10);
  };
  const restoreSrc = async (options: RestoreOptions) => restore(await engine.context(here), 'src', options);
  return { here, moment, restoreSrc };
}

it('brings a folder back as of a time from all the backups since, and no file that was made later', async () => {
  const { here, moment, restoreSrc } = project();
  await here.call('echo wanted >src/a');
  const at = await moment();
  for (const command of [
    'echo bad >src/a',
    'echo new >src/new',
    'echo worse >src/a',
    'rm src/b src/new',
    'rm -r src/deep',
  ]) {
    await here.call(command);
  }
  await restoreSrc({ at, to: '../copy' });
  expect(here.sh('cd ../copy; grep -r . src | sort')).toBe('src/a:wanted\nsrc/b:good\nsrc/deep/c:good\n');

  expect((await restoreSrc({ at })).items.filter(({ status }) => status === 'conflict')).toHaveLength(1);
  expect((await restoreSrc({ at, force: true })).ok).toBe(true);
  expect(here.sh('grep -r . src | sort')).toBe('src/a:wanted\nsrc/b:good\nsrc/deep/c:good\n');
});

it('takes from an earlier snapshot only what is missing', async () => {
  const { here, moment, restoreSrc } = project();
  await here.call('unknown-tool');
  here.sh('echo mine >src/b');
  const at = await moment();
  await here.call('echo bad >src/a');
  here.sh('rm src/deep/c');
  await restoreSrc({ at, force: true });
  expect(here.sh('grep -r . src | sort')).toBe('src/a:good\nsrc/b:mine\nsrc/deep/c:good\n');
});

it("takes no version from another machine's disk at the same path, unless this one has none", async () => {
  const { settings } = await restartableService();
  const here = world(settings);
  const engine = new Engine();
  onTestFinished(() => engine.close());
  const on = (machine: string) => ({ ...here.env, UNREGRET_HOME: `${here.root}/${machine}` });
  const guardOf = (machine: string) => here.newGuard({ ...settings, env: on(machine) });
  const restoreOn = async (machine: string, path: string, options: RestoreOptions = {}) => {
    const env = { ...on(machine), UNREGRET_URL: settings.url, UNREGRET_TOKEN: settings.token };
    return restore(await engine.context({ env, cwd: here.cwd }), path, options);
  };
  const at = new Date(Date.now() - 1000);
  for (const [machine, files] of Object.entries({ mine: 'a', theirs: 'a b' })) {
    here.sh(`mkdir -p src; for name in ${files}; do echo ${machine} >src/$name; done`);
    const guard = guardOf(machine);
    await guard.run(`cd src && rm -f ${files} && true`);
    await guard.flush();
    here.sh(`cd ..; mv app ${machine}; mkdir app`);
  }
  here.sh('cd ..; rmdir app; mv mine app');
  await restoreOn('mine', 'src/a');
  expect(here.sh('cat src/a; rm src/a')).toBe('mine\n');
  await restoreOn('mine', 'src', { at });
  expect(here.sh('cat src/*')).toBe('mine\n');
  await restoreOn('heir', 'src/b');
  expect(here.sh('cat src/b')).toBe('theirs\n');
});

it('says why it leaves a file that differs in a folder', async () => {
  const { here, restoreSrc } = project();
  await here.call('rm -r src');
  here.sh('mkdir src; echo later >src/a');
  const { items } = await restoreSrc({});
  expect(items.filter(({ status }) => status === 'conflict')).toMatchObject([{ note: 'it may be later work' }]);
});
