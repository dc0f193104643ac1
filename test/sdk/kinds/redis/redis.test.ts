import { describe, expect, it } from 'vitest';
import { driverSuite } from '../../../support/driver-suite.ts';
import { world } from '../../../support/world.ts';
import { R, server, startRedis } from './server.ts';

const STATE = String.raw`printf '%s\n' 'GET "bin\xff,\"\\ /x"' 'PEXPIRETIME "bin\xff,\"\\ /x"' 'LRANGE list 0 -1' 'XRANGE stream - +' 'HGET hash f7' \
  'HLEN hash' 'SCARD set' 'SELECT 10' 'ZRANGE scores 0 -1 WITHSCORES' | ${R} --no-raw`;

describe.skipIf(!server)('Redis', () => {
  driverSuite({
    light: true,
    kind: 'redis',
    given: startRedis,
    call: `${R} flushall`,
    state: STATE,
    traces: `${R} info persistence | grep changes_since`,
    later: { work: `${R} set later 1`, stays: `${R} get later | grep -q 1` },
    cutOff: (here) => here.sh(`${R} client pause 60000`),
  });

  it('saves only the keys that are named, removes new ones, and never shows the password', async () => {
    const here = world();
    await startRedis(here);
    const before = here.sh(STATE);
    here.sh(`${R} config set requirepass hunter2-Secret`);
    expect((await here.call(`${R} del list`)).gaps).toMatchObject([{ code: 'unreachable', blocking: true }]);
    const { id = '' } = await here.call(
      `printf 'rename list moved\\nselect 10\\nzincrby scores 1 m\\n' | ${R} -a hunter2-Secret`,
    );
    expect(here.unregret(['show', id, '--json']).stdout).not.toContain('hunter2');

    const { items } = await here.guard.undo();
    expect(items.map(({ key, status }) => `${key.split(/:\d+\//)[1]} ${status}`)).toEqual([
      '0/list exact',
      '0/moved exact',
      '10/scores exact',
    ]);
    here.env.REDISCLI_AUTH = 'hunter2-Secret';
    expect(here.sh(STATE)).toBe(before);
  });

  it("keeps a key that others set during a flush, and removes one that the call's own script set", async () => {
    const here = world();
    await startRedis(here);
    const before = here.sh(STATE);
    await here.call(`${R} flushall`, { during: `${R} set session 1` });
    await here.guard.undo();
    here.install({ seed: `${R} mset seeded 1 list 1` });
    await here.call(`${R} flushall && perl -e 'exec "se" . "ed"'`);
    await here.guard.undo();
    expect([here.sh(STATE), here.sh(`${R} mget session seeded`)]).toEqual([before, '1\n\n']);
  });
});
