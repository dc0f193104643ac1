import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { INSTALLED_LIB } from '../../../support/installed.ts';
import { world } from '../../../support/world.ts';

const GIVEN =
  'mkdir -p big/deep; echo 1 >big/deep/a; echo 2 >file; echo 3 >-x; echo 4 >one; ln one two; ln -s big link';

describe('a lone rm under run', () => {
  it.each([
    [1, 'rm -rf big'],
    [1, 'rm -r big/ missing file'],
    [1, 'rm -f f* nothing*'],
    [1, 'rm link'],
    [1, 'rm -- -x'],
    [1, 'rm -r "$PWD"/{big,file}'],
    [2, 'rm big file'],
    [2, 'rm -rv big'],
    [2, 'rm -r big/deep big'],
    [2, 'rm -r link link/deep'],
    [2, 'rm -r big/. file'],
    [2, 'rm file file'],
    [2, 'rm one'],
    [2, 'rm -r link/'],
    [2, 'rm file && echo done'],
  ])('is tier %i for `%s`, ends as rm does, and is undone', async (tier, command) => {
    const [here, plain] = [world(), world()];
    for (const one of [here, plain]) one.sh(GIVEN);
    const before = here.tree();
    const { status, stdout, stderr } = plain.try(command);
    expect(await here.guard.run(command)).toMatchObject({ status, stdout, stderr });
    expect(here.sh('find . | sort')).toBe(plain.sh('find . | sort'));

    await here.forgetLocalCopies();
    const report = await here.guard.undo();
    expect([report.ok, report.backups[0]?.tiers, here.tree()]).toEqual([true, [tier], before]);
  });

  it('moves rather than copies, and can be undone at once with later work kept', async () => {
    const here = world();
    here.sh(`${GIVEN}; cd big; ${INSTALLED_LIB}`);
    const { ino } = fs.statSync(`${here.cwd}/big/deep/a`);
    const { protection } = await here.guard.run(['rm', '-rf', 'big']);
    expect(protection.gaps.map(({ code }) => code)).toEqual(['rebuildable']);
    expect(here.sh(`find "$UNREGRET_HOME/spool" -inum ${ino}`)).toContain('big/deep/a');

    here.sh('mkdir big; echo mine >big/later');
    const report = await here.newGuard().undo();
    expect(report.gaps.map(({ message }) => message)).toEqual([
      `${here.cwd}/big/node_modules is left out: \`npm ci\` in ${here.cwd}/big installs it again`,
    ]);
    expect(here.sh('cat big/deep/a big/later; find "$UNREGRET_HOME/spool" -name deep')).toBe('1\nmine\n');
  });

  it('is what a hook rewrites a call to, only for a user who opted in', () => {
    const here = world();
    here.sh(GIVEN);
    expect(here.hook('PreToolUse', 'rm -r big').stdout).toBe('');
    here.configure({ rewrite: true });
    const answer = here.hook('PreToolUse', 'rm -rf big').json().hookSpecificOutput;
    expect(answer.permissionDecision).toBeUndefined();

    here.sh(answer.updatedInput.command);
    expect(fs.existsSync(`${here.cwd}/big`)).toBe(false);
    expect(here.unregret(['undo', '--yes', '--json']).json().backups[0]).toMatchObject({
      tiers: [1],
      session: 'session',
    });
    expect(here.sh('cat big/deep/a')).toBe('1\n');
  });
});
