import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { mergeTables } from '../../../../sdk/kinds/crontab/merge.ts';
import { driverSuite } from '../../../support/driver-suite.ts';
import { canMount, inPrivateMounts } from '../../../support/mounts.ts';
import { planOn } from '../../../support/planner.ts';
import { needs } from '../../../support/programs.ts';
import { type World, world } from '../../../support/world.ts';

const CRONTAB = needs('crontab', 'apt-get install cron');
const TABLE = 'MAILTO=ops\n# nightly\n0 3 * * * backup --all\n*/5 * * * * ping\n';

/** Puts the real program on the PATH, behind a mount namespace in which the tables are a scratch folder. */
function withCron(here: World) {
  const [bin, spool] = [`${here.root}/bin`, `${here.root}/tables`];
  for (const folder of [bin, spool]) fs.mkdirSync(folder);
  const script = `#!/bin/sh\nexec ${inPrivateMounts({ '/var/spool/cron/crontabs': spool })} ${CRONTAB} "$@"\n`;
  fs.writeFileSync(`${bin}/crontab`, script, { mode: 0o755 });
  here.env.PATH = `${bin}:${here.env.PATH}`;
  fs.writeFileSync(`${here.cwd}/table`, TABLE);
  here.sh(`[ "$(command -v crontab)" = ${bin}/crontab ]; crontab table; test -f ${spool}/root`);
  return here;
}

describe.skipIf(!CRONTAB || !canMount())('the real crontab', () => {
  driverSuite({
    light: true,
    kind: 'crontab',
    given: withCron,
    call: 'crontab -r',
    state: 'crontab -l | grep -v later',
    traces: ({ root }) => `stat -c '%n %y %z' ${root}/tables/*`,
    later: { work: "echo '@daily later' | crontab -", stays: 'crontab -l | grep later' },
    cutOff: ({ root }) => fs.rmSync(`${root}/tables`, { recursive: true }),
  });

  it.each([
    "echo '@daily other' >new; crontab new",
    'crontab -l | grep -v ping | crontab -',
    'crontab - </dev/null',
    // crontab goes by the file's time, to the second.
    `echo 'sed -i s/backup/other/ "$1"; touch -d 2001-01-01 "$1"' >edit; EDITOR="sh $PWD/edit" crontab -e`,
  ])('undoes %s', async (command) => {
    const here = withCron(world());
    here.sh(String.raw`{ cat table; printf '# caf\351\n'; } | crontab -`);
    const table = () => here.sh('crontab -l | cat -v');
    const before = table();
    await here.call(command);
    expect(table()).not.toBe(before);
    expect((await here.guard.undo()).ok).toBe(true);
    expect(table()).toBe(before);
  });

  it("takes away another user's table that the call made, and leaves this user's", async () => {
    const here = withCron(world());
    await here.call('crontab -u nobody table');
    expect((await here.guard.undo()).items).toMatchObject([{ label: 'the crontab of nobody', status: 'exact' }]);
    expect(fs.readdirSync(`${here.root}/tables`)).toEqual(['root']);
  });

  it('leaves a table alone whose lost job was written again differently', async () => {
    const here = withCron(world());
    await here.call('crontab -r');
    here.sh("echo '0 4 * * * backup --all' | crontab -");
    expect((await here.guard.undo()).items).toMatchObject([{ status: 'conflict' }]);
    expect(here.sh('crontab -l')).toBe('0 4 * * * backup --all\n');
  });
});

describe('merging tables', () => {
  // One letter is a job, and `X=1` a setting.
  const table = (lines: string) =>
    lines
      .split(' ')
      .filter(Boolean)
      .map((line) => (line.includes('=') ? `${line}\n` : `@daily ${line}\n`))
      .join('');

  it.each([
    ['keeps a later job out of reach of restored settings', 'X=1 a', '', 'c', 'c X=1 a'],
    ['keeps a later job in its place', 'a b d', 'a d', 'a d c', 'a b d c'],
    ['takes out the job that the call added', 'a', 'a b', 'a b c', 'a c'],
    ['leaves a job removed that was removed later', 'a b c', 'a c', 'c', 'b c'],
    ['does not double a job that was put back by hand', 'a b', 'a', 'a b c', 'a b c'],
    ['keeps equal lines apart', 'a a', 'a', 'a c', 'a c a'],
    ['keeps a later setting that reaches no restored job', 'a b', 'b', 'b X=1 c', 'a b X=1 c'],
    ['refuses when a later setting would reach a restored job', 'a', '', 'X=1 c', undefined],
    ["refuses when a later job relies on the call's setting", 'a', 'a X=1 b', 'a X=1 b c', undefined],
    ['refuses when a restored setting would reach a later job', 'X=1 a', 'a', 'a c', undefined],
    ['refuses a line that was edited twice', 'a', 'b', 'c', undefined],
  ])('%s', (_, before, after, now, merged) => {
    expect(mergeTables(table(before), table(after), table(now))).toBe(merged && table(merged));
  });
});

describe('the crontab rule', () => {
  it.each([
    ['crontab -ir', {}, undefined],
    ['crontab', {}, undefined],
    ['sudo crontab -u www jobs.txt', { user: 'www' }, ['sudo']],
    ["ssh box 'crontab -r'", {}, ['ssh']],
  ])('knows %s', (command, target, door) => {
    const { verdict, steps } = planOn(command);
    expect(verdict).toBe('known');
    expect(steps.map((step) => [step.kind, step.target, step.door?.map(({ via }) => via)])).toEqual([
      ['crontab', target, door],
    ]);
  });

  it('stops for a user who is not known', () => {
    expect(planOn('crontab -u "$(tool)" -r').gaps).toContainEqual(
      expect.objectContaining({ code: 'unresolved', blocking: true }),
    );
  });
});
