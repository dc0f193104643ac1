import { decodeJwt, SignJWT, UnsecuredJWT } from 'jose';
import { describe, expect, test, vi } from 'vitest';
import { Keyring } from '../../functions/crypto/keyring.ts';
import { DEFAULT_MAX_BODY_BYTES } from '../../functions/http/body.ts';
import { ROUTES } from '../../functions/routes/index.ts';
import { DAY } from '../../functions/service.ts';
import { leasedPack, newBackup, newOrg, OPERATOR_SECRET, testService } from '../support/service.ts';
import { SAMPLES } from './route-samples.ts';

/** Stated apart from the routes, so that opening one wider takes two edits. Any route that is not here is an admin's. */
const OPEN_TO = {
  anyone: ['health', 'login.provider', 'login.exchange', 'tickets.redeem'],
  operator: ['orgs.create', 'orgs.list', 'orgs.adminToken', 'keys.rotateSecret'],
  writer: [
    'orgs.self',
    'policy.get',
    'plans.create',
    'rules.guidance',
    'rules.learn',
    'vaults.create',
    'vaults.status',
    'packs.upload',
    'packs.lease',
    'backups.commit',
    'backups.commitAfter',
    'members.report',
    'plain.upload',
    'plain.commit',
  ],
  agent: [
    'vaults.list',
    'vaults.get',
    'vaults.key',
    'packs.list',
    'packs.get',
    'backups.list',
    'backups.get',
    'backups.timeline',
    'backups.open',
    'tickets.create',
    'plain.commitAfter',
    'plain.undo',
    'plain.get',
    'plain.download',
  ],
};

/** An organisation whose member `dev` has a backup, and a token of every kind in that member's name. */
async function world() {
  const context = await testService();
  const { admin, adminToken, service, clock, endpoint } = context;
  const issue = (role, days?) => admin.tokens.create({ role, member: 'dev', days });
  const [writer, expired, revoked] = [await issue('writer'), await issue('admin', 1), await issue('admin')];
  await admin.tokens.revoke(revoked.id);
  clock.now += DAY + 1000;

  const { token: agent, client, vault } = await context.join('dev');
  const { pack, lease } = await leasedPack(client, vault);
  const backup = await client.backups.commit(newBackup(vault, { leases: [lease] }));
  const other = await newOrg(endpoint, OPERATOR_SECRET);
  const foreign = await other.admin.tokens.create({ role: 'admin', member: 'dev' });

  const claims = decodeJwt(adminToken);
  const signed = (key) => new SignJWT(claims).setProtectedHeader({ alg: 'HS256', kid: service.keyring.id }).sign(key);
  const tokens = {
    none: undefined,
    nonsense: 'nonsense',
    unsigned: new UnsecuredJWT(claims).encode(),
    anotherService: await signed((await Keyring.derive('another')).current('token')),
    anotherPurpose: await signed(service.keyring.current('lease')),
    expired: expired.token,
    revoked: revoked.token,
    anotherOrg: foreign.token,
    writer: writer.token,
    agent,
    admin: adminToken,
    operator: OPERATOR_SECRET,
  };
  return { ...context, tokens, vault, pack: pack.id, lease, backup: backup.id };
}

/** Every key that the stores are asked about from now on, and those of the table that are written. */
function watch({ table, blobs }) {
  const spies = (store, names) => names.map((name) => vi.spyOn(store, name));
  const writes = spies(table, ['create', 'replace', 'delete']);
  const others = [...spies(table, ['get', 'getMany', 'query']), ...spies(blobs, ['signUpload', 'signDownload'])];
  const keys = (list) => list.flatMap(({ mock }) => mock.calls.map(([key]) => JSON.stringify(key)));
  return { written: () => keys(writes), touched: () => keys([...writes, ...others]) };
}

test('each route is open to whom it should be', () => {
  const expected = (name) => Object.keys(OPEN_TO).find((access) => OPEN_TO[access].includes(name)) ?? 'admin';
  expect(ROUTES.map(({ name, access }) => [name, access])).toEqual(ROUTES.map(({ name }) => [name, expected(name)]));
});

describe.each(ROUTES.filter(({ access }) => access !== 'anyone'))('$name', (route) => {
  test('serves its own, and refuses everyone else without a trace in the stores', async () => {
    const context = await world();
    const { tokens, org } = context;
    const { id, query, body } = (await SAMPLES[route.name]?.(context)) ?? {};
    const url = `${route.path.replace(/\{\w+\}/, id)}?${new URLSearchParams(query)}`;
    const send = async (token, init = { body: JSON.stringify(body) }) => {
      const response = await context.request(`${route.method.toUpperCase()} ${url}`, token, init);
      return { status: response.status, text: await response.text() };
    };
    const stores = watch(context.service);

    const tooWeak = { writer: [], agent: ['writer'], admin: ['writer', 'agent'] }[route.access];
    const refusals = {
      none: 'unauthenticated',
      nonsense: 'unauthenticated',
      unsigned: 'unauthenticated',
      anotherService: 'unauthenticated',
      anotherPurpose: 'unauthenticated',
      expired: 'token-expired',
      revoked: 'token-revoked',
      ...(route.access !== 'operator' && { operator: 'unauthenticated' }),
      ...Object.fromEntries((tooWeak ?? ['writer', 'agent', 'admin', 'anotherOrg']).map((who) => [who, 'forbidden'])),
    };
    for (const [who, code] of Object.entries(refusals)) {
      expect(JSON.parse((await send(tokens[who])).text), who).toMatchObject({ code });
    }
    expect(stores.written()).toEqual([]);

    // Another organisation's admin is served from their own, where this one's ids name nothing.
    vi.clearAllMocks();
    const foreign = await send(tokens.anotherOrg);
    expect(stores.touched().filter((key) => key.includes(org))).toEqual([]);
    if (id || query?.vault || body?.vault) expect([403, 404]).toContain(foreign.status);
    if (foreign.status < 400) for (const own of [org, context.vault]) expect(foreign.text).not.toContain(own);

    if (route.body) {
      const oversized = {
        body: '{}',
        headers: { 'content-length': `${(route.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES) + 1}` },
      };
      expect((await send(tokens[route.access], oversized)).status).toBe(413);
    }
    // This is what makes the refusals mean something. A new route fails here until it has a sample.
    expect(await send(tokens[route.access])).toMatchObject({ status: route.status ?? 200 });
  });
});
