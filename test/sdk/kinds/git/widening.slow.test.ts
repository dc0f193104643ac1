import { describe, expect, it } from 'vitest';
import { planLocally } from '../../../../sdk/core/facts/facts.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';
import { quote } from '../../../../shared/shell/quote.ts';
import { expectUndone, REMOTE, repository, THEIRS } from './fixtures.ts';

const ADD = 'git -c protocol.file.allow=always submodule -q';
/** `sub`, and `sub/inner` in it, each on a branch and with unsaved work. */
const SUBMODULES = `
  for name in inner lib; do git init -q -b main ~/$name; (cd ~/$name; echo v1 >file; git add .; git commit -qm one); done
  (cd ~/lib; ${ADD} add ~/inner inner; git commit -qm inner)
  ${ADD} add ~/lib sub; ${ADD} update --init --recursive; git commit -qm sub
  echo work >>sub/file; echo work >>sub/inner/file; echo staged >sub/new; git -C sub add new`;
const IN_SUBMODULES = 'git submodule foreach -q --recursive "git status -sb; cat file"';

describe('git clean', () => {
  it('names all that git itself would remove, whatever the pathspec', async () => {
    const here = repository(`mkdir -p data/run loose/deep src/cache; printf '*.pyc\\ncache/\\n' >>.gitignore
      touch data/run/{a.pyc,b} loose/{a.pyc,b,deep/c} src/{a.pyc,new,cache/a.pyc,cache/b}`);
    const facts = { env: here.env, policy: DEFAULT_POLICY, workspace: { root: here.cwd, protect: [] } };
    const forms = [
      ...[
        'data/run/a.pyc',
        './data//run/a.pyc',
        '*.pyc',
        'd*/run/b',
        ':(glob)**/a.pyc',
        'loose/deep/c',
        'data/none',
      ].map((path) => ['.', path]),
      ...[
        ['src', '../data/run/b'],
        ['src', 'cache/b'],
        ['src', ':/data/run/b'],
        ['data/run', 'b'],
        ['data/run', '.'],
      ],
    ] as [folder: string, pathspec: string][];
    const unsaved = [];
    for (const flags of ['-X', '-dX', '-dx', '-d', '-X -e loose']) {
      for (const [folder, pathspec] of forms) {
        const command = (how: string) => `git -C ${folder} clean ${how} ${flags} -- ${quote(pathspec)}`;
        const call = { tool: 'shell', input: { command: command('-f') }, cwd: here.cwd };
        const { plan } = await planLocally(call, { ...facts, signal: new AbortController().signal });
        const saved = plan.steps.flatMap(({ target }) => target.paths as { path: string; recursive?: boolean }[]);
        const listing = `${command('-n')} | sed -n 's/^Would remove //p' | (cd ${folder}; xargs -r realpath)`;
        for (const gone of here.sh(listing).split('\n').filter(Boolean)) {
          if (!saved.some(({ path, recursive }) => recursive && `${gone}/`.startsWith(`${path}/`)))
            unsaved.push([command('-f'), gone]);
        }
      }
    }
    expect(unsaved).toEqual([]);
  });
});

describe('submodules', () => {
  it.each([
    ['git config submodule.recurse true', 'git reset -q --hard'],
    ['git config --global submodule.recurse 1', 'git checkout -q -- .'],
    [':', 'git restore --recurse-submodules sub'],
    [':', 'git config submodule.recurse true && git checkout -qf -b other'],
    ['git config submodule.recurse true; git -C sub commit -qm ahead', 'git reset -q --hard'],
  ])('come back after `%s` and `%s`', async (given, command) => {
    const here = repository(`${SUBMODULES}; ${given}`);
    const before = here.sh(IN_SUBMODULES);
    expect((await here.call(command)).coverage).toBe('full');
    expect(here.sh(IN_SUBMODULES)).not.toBe(before);
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh(IN_SUBMODULES)).toBe(before);
  });
});

describe('a setting that widens a command', () => {
  const LOCAL_TAG = 'git tag -am mine mine $(git commit-tree -m only HEAD^{tree})';

  it.each([
    [`${LOCAL_TAG}; git config fetch.prune true; git config fetch.pruneTags true`, 'git fetch -q'],
    [`${LOCAL_TAG}; git config remote.origin.pruneTags true`, 'git remote update -p'],
    ["git config --add remote.origin.fetch '+refs/heads/main:refs/heads/topic'", 'git fetch -q'],
    [
      `${THEIRS}; git config push.default upstream; git config branch.topic.merge refs/heads/main`,
      'git push -qf origin topic',
    ],
    [`${THEIRS}; git config remote.origin.push +refs/heads/topic:refs/heads/main`, 'git push -q origin topic'],
  ])('is followed: %s', async (given, command) => {
    await expectUndone(repository(`${REMOTE}\n${given}`), command);
  });

  it('makes a call opaque if it is a hook that any change of a ref runs, or another index', async () => {
    const here = repository('mkdir .git/hooks; touch .git/hooks/reference-transaction');
    expect((await here.call('git branch other')).verdict).toBe('opaque');
    here.sh('rm -r .git/hooks');
    expect((await here.call('git add .')).coverage).toBe('full');
    const guard = here.newGuard({ env: { ...here.env, GIT_INDEX_FILE: `${here.cwd}/.git/other` } });
    expect((await guard.before({ tool: 'shell', input: { command: 'git add .' } })).verdict).toBe('opaque');
  });
});

it('a deleted branch comes back with its reflog', async () => {
  const here = repository();
  const log = here.sh('git log -g --format=%H%gs topic');
  await expectUndone(here, 'git branch -qD topic', ':');
  expect(here.sh('git log -g --format=%H%gs topic')).toContain(log);
});

describe('the standing set', () => {
  it.each([
    ['a linked worktree', 'git worktree add -q ~/side -b side'],
    ['a separate git folder', 'git clone -q --separate-git-dir ~/store . ~/side'],
    ['a submodule', `git clone -q . ~/lib; ${ADD} add ~/lib sub; ln -s $PWD/sub ~/side`],
  ])('has the refs of %s', async (_, given) => {
    const here = repository(
      `${given}; cd ~/side; git branch keep $(git commit-tree -m only HEAD^{tree}); git pack-refs --all`,
    );
    const state = () => here.sh('cd ~/side; git for-each-ref; git log --format=%s keep; git status -sb');
    const [before, guard] = [state(), here.newGuard({ cwd: `${here.home}/side` })];
    const call = { tool: 'shell', input: { command: 'unknown-tool' } };
    await guard.before(call);
    here.sh('cd ~/side; git reset -q --hard HEAD~1; git branch -qD keep; git gc -q --prune=now');
    await guard.after(call);
    expect((await guard.undo()).ok).toBe(true);
    expect(state()).toBe(before);
  });
});
