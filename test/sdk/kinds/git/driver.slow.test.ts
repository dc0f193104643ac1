import { describe, expect, it } from 'vitest';
import { planLocally } from '../../../../sdk/core/facts/facts.ts';
import { git } from '../../../../sdk/kinds/git/index.ts';
import { gitRemote } from '../../../../sdk/kinds/git/remote.ts';
import { openDoor } from '../../../../sdk/system/doors/open.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';
import { driverSuite } from '../../../support/driver-suite.ts';
import type { World } from '../../../support/world.ts';
import { expectUndone, REMOTE, REPOSITORY, repository, STATE, THEIRS, UNSAVED } from './fixtures.ts';

const LIMITS = { never: { paths: [], tables: [], hosts: [] }, ownFolder: '/own', home: '/home/dev' };
const EVERY_FILE = `cd ~; find . -type f -printf '%p %T@ ' -exec sha1sum {} ';' | LC_ALL=C sort; find . -type d | sort`;
/** Programs that the repository names, each of which leaves a trace if it runs. */
const TRAPS = `printf '#!/bin/sh\ntouch ~/ran\n' >~/trap; chmod +x ~/trap; git config core.fsmonitor ~/trap; touch src/*`;

driverSuite({
  light: true,
  kind: 'git',
  given: (here) => here.sh(`${REPOSITORY}; echo x >src/app.js; git stash -q; ${UNSAVED}`),
  call: 'git reset -q --hard HEAD~1; git branch -qD topic; git stash drop -q',
  state: STATE,
  traces: EVERY_FILE,
  later: { work: 'git branch LATER; echo 1 >LATER.txt; git add LATER.txt', stays: 'git rev-parse LATER :LATER.txt' },
  cutOff: (here) => here.sh('echo [ >>.git/config'),
});

driverSuite({
  light: true,
  kind: 'git-remote',
  given: (here) => here.sh(`${REPOSITORY}${REMOTE}${THEIRS}; git commit -qm ours --allow-empty`),
  call: 'git push -q --force',
  state: STATE,
  traces: EVERY_FILE,
  later: { work: 'git push -q origin main:LATER', stays: 'git -C ~/remote.git rev-parse LATER' },
  cutOff: (here) => here.sh('mv ~/remote.git ~/elsewhere'),
});

async function statuses(here: World) {
  const { items } = await here.guard.undo();
  return Object.fromEntries(items.map(({ label, status }) => [label.replace(/ (in|on) .*/, ''), status]));
}

/** How many objects the backup of a call holds. */
async function packed(here: World, command: string) {
  const { env, cwd } = here;
  const facts = {
    env,
    policy: DEFAULT_POLICY,
    workspace: { root: cwd, protect: [] },
    signal: new AbortController().signal,
  };
  const { plan } = await planLocally({ tool: 'shell', input: { command }, cwd }, facts);
  const door = openDoor({ env, cwd });
  const scope = await git.resolve(plan.steps.find(({ kind }) => kind === 'git')?.target, door, LIMITS);
  const pieces = [];
  for await (const item of git.payload?.(scope, door) ?? []) {
    for await (const piece of ('content' in item && item.content?.open()) || []) pieces.push(piece);
  }
  return pieces.length > 0 ? Buffer.concat(pieces).readUInt32BE(8) : 0;
}

describe('a backup of a repository', () => {
  it('holds only the objects that the call may make unreachable', async () => {
    const here = repository(`git tag -d v1; git branch -D topic
      for n in 1 2 3 4 5; do echo $n >src/app.js; git commit -qam $n; done`);
    expect(await packed(here, 'git checkout -b next && git add -A && git commit -m all')).toBe(0);
    // A commit, two trees and a blob.
    expect(await packed(here, 'git commit --amend -m better')).toBe(4);
    expect(await packed(here, 'git reset --hard HEAD~2')).toBe(8);
  });

  it('starts no program that the repository names', async () => {
    const here = repository(`${UNSAVED}; ${TRAPS}`);
    const traces = here.sh(EVERY_FILE);
    await here.guard.before({ tool: 'shell', input: { command: 'git stash -u; git clean -fd; git gc --prune=now' } });
    expect(here.sh(EVERY_FILE)).toBe(traces);
  });

  it('leaves out staged content that policy never captures', async () => {
    const here = repository('git add -f .env').configure({ neverCapture: { paths: ['.env'] } });
    const { gaps } = await here.guard.before({ tool: 'shell', input: { command: 'git reset' } });
    expect(gaps).toMatchObject([{ code: 'excluded', message: expect.stringContaining('.env') }]);
  });

  it('brings back what only a reflog held', async () => {
    const here = repository('git commit -qm lost --allow-empty; git reset -q --hard HEAD~1');
    await here.call('git reflog expire --expire=now --all && git gc -q --prune=now');
    expect((await here.guard.undo()).items.filter(({ status }) => status !== 'exact')).toEqual([]);
    expect(here.sh('git log -1 --format=%s HEAD@{1}')).toBe('lost\n');
  });

  it('works before the first commit, and with SHA-256', async () => {
    const here = repository('rm -rf .git; git init -q --object-format=sha256; git add src');
    await expectUndone(here, 'git add . && git commit -qm first');
  });
});

describe('later work', () => {
  it('makes a branch that has moved a conflict', async () => {
    const here = repository();
    await here.call('git commit -q --amend -m better');
    const later = here.sh('git commit -qm later --allow-empty; git rev-parse HEAD');
    expect(await statuses(here)).toEqual({ 'branch main': 'conflict' });
    expect(here.sh('git rev-parse HEAD')).toBe(later);
  });

  it('keeps HEAD on a new branch that has been committed to', async () => {
    const here = repository();
    await here.call('git checkout -qb next');
    here.sh('git commit -qm later --allow-empty');
    expect(await statuses(here)).toEqual({ HEAD: 'conflict', 'branch next': 'conflict' });
  });

  it('keeps an entry that has been committed since', async () => {
    const here = repository('echo v3 >src/app.js');
    await here.call('git add .');
    here.sh('git commit -qm later');
    expect(await statuses(here)).toEqual({ 'staged src/app.js': 'kept' });
    expect(here.sh('git status --porcelain')).toBe('');
  });

  it('stays on top of a stash that comes back', async () => {
    const here = repository('for n in 1 2; do echo $n >src/app.js; git stash push -qm $n; done');
    await here.call('git stash drop -q');
    here.sh('echo 3 >src/app.js; git stash push -qm 3');
    await here.guard.undo();
    expect(here.sh('git stash list --format=%gs')).toBe('On main: 3\nOn main: 2\nOn main: 1\n');
  });

  it('stays on a remote that has been pushed to since', async () => {
    const here = repository(REMOTE + THEIRS);
    await here.call('git push -qf');
    here.sh('git commit -qm later --allow-empty; git push -q');
    expect(await statuses(here)).toEqual({ 'refs/heads/main': 'conflict' });
  });
});

describe('a forced push', () => {
  it('reaches no host that policy closes', async () => {
    const here = repository('git remote add origin http://dev:hunter2@127.0.0.1:1/app.git');
    const target = { repository: { cwd: here.cwd }, refs: ['@'] };
    await expect(gitRemote.resolve(target, openDoor(here), { ...LIMITS, remote: false })).rejects.toThrow(
      'doors.remote',
    );
    expect(JSON.stringify(await gitRemote.resolve(target, openDoor(here), LIMITS))).not.toContain('hunter2');

    here.configure({ neverCapture: { hosts: ['127.*'] } });
    const { action, gaps } = await here.guard.before({ tool: 'shell', input: { command: 'git push -f origin main' } });
    expect(action).toBe('ask');
    expect(gaps).toMatchObject([{ code: 'excluded', message: expect.stringContaining('never captures') }]);
  });

  it.each(['git push -qf', 'git push -qf origin HEAD', 'git push -q origin +main'])(
    'by %s is undone with its remote-tracking ref, so that a lease still guards the unseen commits',
    async (command) => {
      const here = repository(`${REMOTE + THEIRS}; git commit -qm ours --allow-empty`);
      const before = here.sh('git for-each-ref refs/remotes');
      await here.call(command);
      expect(here.sh('git for-each-ref refs/remotes')).not.toBe(before);
      expect((await here.guard.undo()).ok).toBe(true);
      expect(here.sh('git for-each-ref refs/remotes')).toBe(before);
      expect(here.try('git push --force-with-lease').stderr).toContain('stale info');
    },
  );

  it('is undone after the local repository has gone, and leaves no temporary folder', async () => {
    const here = repository(`${REMOTE + THEIRS}; mkdir ~/../tmp`);
    here.env.TMPDIR = `${here.root}/tmp`;
    const before = here.sh('git -C ~/remote.git rev-parse main');
    const { id } = await here.call('git push -qf');
    here.sh('rm -rf .git; git -C ~/remote.git gc -q --prune=now');
    expect((await here.guard.undo({ id })).items).toContainEqual(
      expect.objectContaining({ kind: 'git-remote', status: 'exact' }),
    );
    expect(here.sh('git -C ~/remote.git rev-parse main; ls "$TMPDIR"')).toBe(before);
  });
});
