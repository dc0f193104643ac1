import { describe, expect, it } from 'vitest';
import { world } from '../../../../support/world.ts';
import { expectUndone, PRUNE, repository, STATE, UNSAVED } from '../../git/fixtures.ts';

/** The rules cannot see what this runs. */
const hidden = (script: string) => `"$(command -v sh)" -c '${script}'`;

describe('a repository as files', () => {
  it('comes back byte for byte, with packed refs and a nested repository', async () => {
    const here = repository(
      `git gc -q; ${UNSAVED}; git init -q data/inner; git -C data/inner commit -qm a --allow-empty`,
    );
    const before = here.tree();
    await here.call('cd .. && rm -rf app');
    const { items, undo } = await here.guard.undo();
    expect(items.filter(({ status }) => status !== 'exact')).toEqual([]);
    expect(here.tree()).toBe(before);
    expect((await here.guard.undo({ id: undo })).ok).toBe(true);
    expect(here.sh('ls ~/work')).toBe('');
  });

  it.each([2, 4])('shows no change after housekeeping, with index version %i', async (version) => {
    const here = repository(`git update-index --index-version ${version}; git add -Nf .env; touch -d 2020-01-01 src/*`);
    const call = { tool: 'shell', input: { command: hidden('git status; git fetch . topic; git checkout main') } };
    await here.guard.before(call);
    here.sh(call.input.command);
    expect(await here.guard.after(call)).toEqual({ changed: 0 });
  });

  it.each([
    'git reset --hard HEAD~1; git branch -D topic; git tag v2',
    'git stash -u; git commit --amend -m better; git gc --prune=now',
  ])('takes back `%s` after a later status and prune', async (script) => {
    await expectUndone(repository(UNSAVED), hidden(script), `git status; ${PRUNE}`);
  });

  it('comes out clean beside a git step', async () => {
    const command = `git reset --hard HEAD~1 && ${hidden('rm .env')}`;
    await expectUndone(repository(UNSAVED), command, `git status; ${PRUNE}`);
  });

  it('leaves the index to a git step when more has been staged since', async () => {
    const here = repository(UNSAVED);
    const before = here.sh(STATE);
    await here.call(`git reset --hard && ${hidden('rm .env')}`);
    here.sh('echo 1 >LATER; git add LATER');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh(`git rev-parse :LATER >/dev/null; ${STATE}`)).toBe(before);
  });

  it('keeps the objects that a later commit needs', async () => {
    const here = repository(UNSAVED);
    await here.call(hidden('git add -A; git commit -m all'));
    here.sh('git branch later $(git commit-tree -p HEAD -m later HEAD^{tree})');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh('git fsck --no-dangling; git log -1 --format=%s; git show later:src/new.js')).toBe('second\nnew\n');
  });

  it('goes wholly if the call made it, and comes back wholly if that is undone', async () => {
    const here = world();
    here.sh('echo a >a');
    await here.call(hidden('git init; git add a; git commit -m first'));
    here.sh('git gc -q');
    const { ok, undo } = await here.guard.undo();
    expect([ok, here.sh('ls -A')]).toEqual([true, 'a\n']);
    await here.guard.undo({ id: undo });
    expect(here.sh('git fsck; git show HEAD:a')).toBe('a\n');
  });

  it('stays wholly if the call made it and it holds later commits', async () => {
    const here = world();
    await here.call('git init');
    here.sh('echo a >a; git add a; git commit -qm later');
    await here.guard.undo();
    expect(here.sh('git fsck; git show HEAD:a')).toBe('a\n');
  });
});
