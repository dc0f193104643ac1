import { expect, it } from 'vitest';
import { planOn } from '../../../support/planner.ts';

it.each([
  ['redis-cli get a', 'read-only', []],
  ['redis-cli config get maxmemory; redis-cli -c client list', 'read-only', []],
  ["printf 'DEL a\\r\\n' | redis-cli --pipe", 'known', [{ 0: ['a'] }]],
  ['redis-cli -n 2 hset h f v', 'known', [{ 2: ['h'] }]],
  ['redis-cli -u redis://:pw@cache:1/3 FLUSHDB', 'known', [{ 3: true }]],
  ['redis-cli --scan --pattern "a*" | xargs redis-cli del', 'known', [{ 0: true }]],
  ['redis-cli eval "return 1" 0', 'known', [undefined]],
  ['redis-cli config set dir /srv', 'opaque', [undefined]],
])('`%s` is %s', (command, verdict, databases) => {
  const plan = planOn(command);
  expect([
    plan.verdict,
    plan.steps.filter(({ kind }) => kind === 'redis').map(({ target }) => target.databases),
  ]).toEqual([verdict, databases]);
});

it('logs in as an AUTH on the input does', () => {
  const [{ target }] = planOn('redis-cli <<END\nAUTH bo pw\nDEL a\nEND').steps;
  expect(target.connection).toMatchObject({ user: 'bo', password: 'pw' });
});
