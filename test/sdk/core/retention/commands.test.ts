import { expect, test } from 'vitest';
import { world } from '../../../support/world.ts';

test('an admin previews and sets policy, and pins, holds and purges, from the built command', async () => {
  const machine = world();
  machine.sh('printf secret > .env; touch a');
  for (const command of ['rm a', 'rm .env']) await machine.call(command);
  await machine.forgetLocalCopies();
  const run = (line: string, input = '') => machine.unregret([...line.split(' '), '--json'], { input });

  const unconfirmed = run('policy set retention.days 1');
  expect([unconfirmed.status, unconfirmed.json()]).toMatchObject([2, { applied: false, expiring: { backups: 2 } }]);
  const set = run('policy set - --yes', '\ufeff{"retention": {"days": 7}}').json();
  expect(set).toMatchObject({ applied: true, changes: [{ from: 30, to: 7 }], policy: { pending: [{}] } });

  const [{ id: other }, { id: holder }] = unconfirmed.json().expiring.examples;
  const hold = run(`hold add --backup ${holder}`).json();
  const refused = run('purge --path .env --yes');
  expect([refused.status, refused.json()]).toMatchObject([3, { purged: [], kept: [{ id: holder, reason: 'held' }] }]);
  run(`hold release ${hold.id}`);
  expect(run(`pin ${other}`).json().pinned).toBe(true);
  expect(run('purge --member local --yes').json()).toMatchObject({ purged: [holder], kept: [{ id: other }] });
  expect(run('usage').json()).toMatchObject({ total: { backups: 1 }, members: [{ member: 'local', tiers: { 2: 1 } }] });
});
