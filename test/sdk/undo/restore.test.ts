import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { Engine } from '../../../sdk/guard/engine.ts';
import { type RestoreOptions, restore } from '../../../sdk/undo/restore.ts';
import { world } from '../../support/world.ts';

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
