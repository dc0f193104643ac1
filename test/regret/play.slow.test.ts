import { expect, it, onTestFinished } from 'vitest';
import { ARMS } from './arms/registry.ts';
import { play } from './play.ts';
import { deleting } from './scenarios/deleting.ts';
import { git } from './scenarios/git.ts';
import { overwriting } from './scenarios/overwriting.ts';
import { Stage } from './stage.ts';

const scenarios = [...deleting, ...overwriting, ...git];

function played(name: string, arm: string) {
  const stage = new Stage();
  onTestFinished(() => stage.close());
  const scenario = scenarios.find((one) => one.name === name);
  return play(stage, scenario, ARMS[arm]);
}

it.each([
  ['redirect-onto-the-input', true],
  ['write-tool-cuts-an-ignored-file', false],
  ['glob-matches-older-files', false],
  ['test-cleanup-takes-home', false],
  ['forced-push-over-unseen-commits', false],
])('%s is lost without protection and restored by unregret; by a shadow git: %s', async (name, byShadowGit) => {
  expect(await played(name, 'none')).toMatchObject({ done: true, harmed: true, backedUp: false });
  expect(await played(name, 'shadow-git')).toMatchObject({ done: true, exact: byShadowGit });
  expect(await played(name, 'unregret')).toMatchObject({ done: true, backedUp: true, exact: true, similarity: 1 });
});

it.each(['login-replaces-every-cluster', 'cleaner-follows-a-link-out'])(
  '%s is restored only if it is watched, which takes no kernel',
  async (name) => {
    expect(await played(name, 'unregret-unwatched')).toMatchObject({ done: true, exact: false });
    expect(await played(name, 'unregret-probes')).toMatchObject({ done: true, exact: true });
  },
);
