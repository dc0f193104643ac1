import { expect, test } from 'vitest';
import { createApp } from '../../functions/app.ts';
import { DAY } from '../../functions/service.ts';
import { Client } from '../../sdk/client/index.ts';
import { DEFAULT_POLICY } from '../../shared/protocol/backups/policy.ts';
import { newOrg, OPERATOR_SECRET, testService } from '../support/service.ts';

test('a policy that an admin sets reaches its own agents, with defaults for the rest', async () => {
  const { admin, join, endpoint } = await testService();
  const { client } = await join('dev');
  expect(await client.policy.get()).toEqual(DEFAULT_POLICY);
  const expected = { ...DEFAULT_POLICY, onGap: 'deny' };
  expect(await admin.policy.set({ onGap: 'deny' })).toEqual(expected);
  expect(await client.policy.get()).toEqual(expected);
  expect(await (await newOrg(endpoint, OPERATOR_SECRET)).admin.policy.get()).toEqual(DEFAULT_POLICY);
});

test('of two admins who change the same policy, the second is told; a retry is not', async () => {
  const { admin } = await testService();
  const { etag } = await admin.policy.getTagged();
  const [first, second] = await Promise.allSettled(
    ['deny', 'warn'].map((onGap) => admin.policy.set({ onGap }, { ifMatch: etag })),
  );
  const [won, lost] = first.status === 'fulfilled' ? [first, second] : [second, first];
  expect(lost.reason).toMatchObject({ status: 412, code: 'precondition-failed' });
  expect(await admin.policy.set(won.value, { ifMatch: etag })).toEqual(won.value);

  const current = await admin.policy.getTagged();
  expect(current.policy).toEqual(won.value);
  expect(await admin.policy.set({}, { ifMatch: `"other", W/${current.etag}` })).toEqual(DEFAULT_POLICY);
});

test('an instance that has planned before sees a new policy, a new rule and the end of a token at once', async () => {
  const { admin, endpoint, service, clock } = await testService();
  const other = createApp({ ...service });
  const at = (token) => new Client({ ...endpoint, token, fetch: async (request) => other.fetch(request) });
  const { token } = await admin.tokens.create({ role: 'agent', member: 'dev', days: 1 });
  const call = { tool: 'shell', input: { command: 'jot purge' }, cwd: '/srv/app' };
  const plan = (client = at(token)) =>
    client.plans.create({ call, facts: [{ kind: 'workspace' }, { kind: 'env', name: 'HOME' }] });
  expect(await plan()).toMatchObject({ policy: { onGap: 'ask' } });

  for (const onGap of ['deny', 'warn']) {
    await admin.policy.set({ onGap });
    expect(await plan()).toMatchObject({ policy: { onGap } });
  }
  const steps = [{ kind: 'files', paths: ['/srv/notes'], reason: 'jot deletes them' }];
  const { id } = await admin.rules.add({ description: 'jot', when: [{ program: 'jot', args: ['purge'] }], steps });
  expect((await plan()).explained).toBe(true);
  expect(await plan((await newOrg(endpoint, OPERATOR_SECRET)).admin)).toMatchObject({ policy: { onGap: 'ask' } });
  await admin.rules.decide(id, 'rejected');
  expect((await plan()).explained).toBeUndefined();

  await expect(plan(at(`${token.slice(0, -8)}AAAAAAAA`))).rejects.toMatchObject({ code: 'unauthenticated' });
  clock.now += DAY;
  await expect(plan()).rejects.toMatchObject({ code: 'token-expired' });
});
