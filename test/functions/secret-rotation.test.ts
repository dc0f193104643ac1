import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { decodeJwt, SignJWT } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { Keyring } from '../../functions/crypto/keyring.ts';
import { serve } from '../../functions/node.ts';
import { vouchFor } from '../../functions/records/access/vouchers.ts';
import { keys } from '../../functions/records/keys.ts';
import { DAY } from '../../functions/service.ts';
import { Client } from '../../sdk/client/index.ts';
import { rotateSecret } from '../../sdk/vault/custody/secret.ts';
import { scratch } from '../support/scratch.ts';
import { runHere } from '../support/served.ts';
import { newOrg, OPERATOR_SECRET, testService } from '../support/service.ts';
import { world } from '../support/world.ts';

const [FIRST, SECOND, THIRD] = [1, 2, 3].map(() => randomBytes(32).toString('hex'));

async function twoOrganisations() {
  const context = await testService();
  const { service, endpoint } = context;
  const original = service.keyring;
  /** The test service's own first secret is not known, only its keyring. */
  const use = async (secret: string, ...older: (string | Keyring)[]) => {
    service.keyring = await Keyring.derive(secret);
    for (const old of older) service.keyring.older.push(typeof old === 'string' ? await Keyring.derive(old) : old);
  };
  const other = await newOrg(endpoint, OPERATOR_SECRET);
  const members = [await context.join('dev'), await other.join('dev')];
  const expectWorking = async () => {
    for (const { client, vault, key } of members) {
      expect(await client.vaults.key(vault)).toEqual({ key: key.toString('base64') });
    }
  };
  const operator = new Client({ ...endpoint, token: OPERATOR_SECRET });
  return { ...context, original, use, members, expectWorking, operator };
}

test('tokens and keys outlast two changes of secret, and a pass that is cut short is simply run again', async () => {
  const { join, original, use, members, expectWorking, operator } = await twoOrganisations();
  for (let made = 0; made < 16; made++) members.push(await join(`member-${made}`));

  await use(FIRST, original);
  await expectWorking();
  expect((await operator.keys.rotateSecret({ keepTokens: true })).cursor).toBeDefined();
  expect(await rotateSecret(operator, true)).toMatchObject({ keys: 1, tokens: 20, oldSecrets: [original.id] });
  await use(FIRST);
  await expectWorking();

  members.push(await join('later'));
  await use(SECOND, FIRST);
  expect(await rotateSecret(operator, true)).toMatchObject({ keys: 2 });
  await use(SECOND);
  await expectWorking();
});

test('a token that was carried over still expires and can be revoked, and the old secret makes no other', async () => {
  const { admin, adminToken, request, service, org, clock, original, use, members, operator } =
    await twoOrganisations();
  const brief = await admin.tokens.create({ role: 'agent', member: 'brief', days: 1 });
  await use(FIRST, original);
  await rotateSecret(operator, true);
  await use(FIRST);
  const answer = async (token) => (await (await request('GET /v1/orgs/self', token)).json()).code ?? 'served';

  const claims = decodeJwt(members[0].token);
  const raised = await new SignJWT({ ...claims, role: 'admin' })
    .setProtectedHeader({ alg: 'HS256', kid: original.id })
    .sign(original.current('token'));
  expect(await answer(raised)).toBe('unauthenticated');
  // Not even with a voucher put straight into the table.
  const { value, revision } = await service.table.get(keys.token(org, claims.jti));
  const voucher = await vouchFor(original, [raised], undefined);
  await service.table.replace(keys.token(org, claims.jti), { ...value, voucher }, revision);
  expect(await answer(raised)).toBe('unauthenticated');

  expect(await answer(brief.token)).toBe('served');
  await admin.tokens.revoke(brief.id);
  expect(await answer(brief.token)).toBe('token-revoked');
  clock.now += 2 * DAY;
  expect([await answer(brief.token), await answer(adminToken)]).toEqual(['token-expired', 'served']);
});

test('after a leak the keys are kept and the tokens are not, even those that a pass had carried over', async () => {
  const { admin, org, endpoint, original, use, members, operator } = await twoOrganisations();
  await use(FIRST, original);
  await rotateSecret(operator, true);
  await rotateSecret(operator, false);
  await use(FIRST);
  await expect(admin.orgs.self()).rejects.toMatchObject({ code: 'unauthenticated' });
  const { token } = await operator.orgs.adminToken(org, { member: 'admin' });
  const [{ vault, key }] = members;
  expect(await new Client({ ...endpoint, token }).vaults.key(vault)).toEqual({ key: key.toString('base64') });
});

test('the pass does not end while a key is under a secret that the service lacks', async () => {
  const { use, operator } = await twoOrganisations();
  await use(FIRST, THIRD);
  await expect(rotateSecret(operator, true)).rejects.toThrow(/Set UNREGRET_OLD_SECRET/);
});

test('on a server, an installation with the old token and old leases goes on backing up and undoing', async () => {
  const folder = path.join(scratch().root, 'server');
  let [running, port] = [undefined, 0];
  const restart = async (env) => {
    await running?.close();
    running = undefined;
    env.UNREGRET_OPERATOR_SECRET = OPERATOR_SECRET;
    running = await serve({ folder, host: '127.0.0.1', port, env, log() {} });
    port = Number(new URL(running.url).port);
    return running;
  };
  onTestFinished(() => running?.close());
  const { url, adminToken } = await restart({ UNREGRET_SECRET: FIRST });
  const machine = world({ url, token: adminToken });
  machine.sh('echo first > notes');
  await machine.call('rm notes');
  await machine.guard.undo();
  await machine.guard.flush();

  await expect(restart({ UNREGRET_SECRET: SECOND })).rejects.toThrow(/UNREGRET_OLD_SECRET/);
  await restart({ UNREGRET_SECRET: SECOND, UNREGRET_OLD_SECRET: `${THIRD} ${FIRST}` });
  const env = { UNREGRET_OPERATOR_SECRET: OPERATOR_SECRET };
  const { stdout } = await runHere(machine, ['keys', 'rotate-secret'], { env });
  expect(stdout).toContain('UNREGRET_OLD_SECRET may be dropped. 1 token will outlast it.');
  await restart({ UNREGRET_SECRET: SECOND });

  await machine.call('rm notes');
  await machine.guard.flush();
  await world({ url, token: adminToken }).guard.undo({ yes: true });
  expect(machine.sh('cat notes')).toBe('first\n');
});
