import { describe, expect, it } from 'vitest';
import { classify } from '../../../../shared/planner/classify.ts';
import { CWD, type Machine, planOn, saved } from '../../../support/planner.ts';

const LAYOUT = 'git rev-parse --absolute-git-dir --path-format=absolute --git-common-dir --show-toplevel';
const REPOSITORY = {
  [LAYOUT]: `${CWD}/.git\n${CWD}/.git\n${CWD}\n`,
  'git config -z --get-all core.hooksPath': '/dev/null\0',
};
const SETTINGS = String.raw`git config --get-regexp '^remote\..*\.(push|mirror)$'`;

const planned = (command: string, machine: Machine = {}) =>
  planOn(command, { ...machine, outputs: { ...REPOSITORY, ...machine.outputs } });
const targetOf = (kind: string, command: string, machine?: Machine) =>
  planned(command, machine).steps.find((step) => step.kind === kind)?.target;

describe('a push', () => {
  it.each([
    ['git push -f', ['@']],
    ['git push --force-with-lease origin HEAD', ['@']],
    ['git push origin +a:b c', ['refs/heads/b', 'refs/tags/b']],
    ['git push origin -d refs/tags/v1', ['refs/tags/v1']],
    ['git push --prune origin "refs/heads/team/*:refs/heads/team/*"', ['refs/heads/team/']],
    ['git push -f --all --tags', ['refs/heads/', 'refs/tags/']],
    ['git push -f origin "$(tool)"', ['refs/heads/', 'refs/tags/']],
    ['git checkout -b other && git push -f', ['refs/heads/']],
    ['git push --mirror', ['refs/']],
    ['git push -u origin main', undefined],
    ['git push -nf', undefined],
  ])('%s', (command, refs) => {
    expect(targetOf('git-remote', command)?.refs).toEqual(refs);
  });

  it('is forced by a setting too', () => {
    const outputs = { [SETTINGS]: 'remote.origin.mirror true\n' };
    expect(targetOf('git-remote', 'git push origin', { outputs })?.refs).toEqual(['refs/']);
  });

  it('stops when it overwrites a remote that is not known', () => {
    expect(planned('git push -f "$(tool)" main').gaps).toContainEqual(expect.objectContaining({ blocking: true }));
  });
});

describe('hooks', () => {
  const files = { '.git/hooks/pre-commit': '', '.git/hooks/post-commit.sample': '' };

  it.each([
    ['git commit -m x', 'opaque'],
    ['git commit -nm x', 'known'],
    ['git -c core.hooksPath=/dev/null commit -m x', 'known'],
    ['git checkout -b next', 'known'],
    ['git config core.hooksPath tools && git checkout -b next', 'opaque'],
    ['git -c core.fsmonitor=tool add .', 'opaque'],
  ])('%s is %s', (command, verdict) => {
    expect(planned(command, { files }).verdict).toBe(verdict);
  });
});

describe('without facts', () => {
  it.each(['git stash', 'git reset --hard', 'git gc', 'git branch -D x', 'git push', 'git frobnicate', 'git "$1"'])(
    '%s is not read-only',
    (command) => expect(classify(command)).not.toBe('read-only'),
  );

  it('saves the folder of a remote reset, but never a whole remote home', () => {
    expect(saved(planOn('ssh web "cd srv && git -C app reset --hard"'))).toEqual(['srv/app/...']);
    expect(targetOf('git', 'ssh web "cd srv && git -C app reset --hard"')?.repository).toEqual({ cwd: 'srv/app' });
    expect(saved(planOn('ssh web git clean -fd'))).toEqual([]);
  });
});

it('saves no file of the work tree, and no index, for a routine command', () => {
  const plan = planned('git checkout -b next && git commit -m x && git tag v1');
  expect(saved(plan).filter((path) => !path.startsWith('.git/'))).toEqual([]);
  expect(plan.steps.filter(({ kind }) => kind === 'git')).toMatchObject([{ target: { drops: [], index: [] } }]);
});
