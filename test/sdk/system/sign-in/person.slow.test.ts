import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { Client } from '../../../../sdk/client/index.ts';
import { askPerson } from '../../../../sdk/system/service/sign-in/provider.ts';
import { Renewal } from '../../../../sdk/system/service/sign-in/renewal.ts';
import { fromLogin, readSaved, save, signInFile } from '../../../../sdk/system/service/sign-in/saved.ts';
import { browse, CLIENT_ID, oidcProvider } from '../../../support/oidc.ts';
import { runCommand, runHere, servedService } from '../../../support/served.ts';
import { all } from '../../../support/service.ts';
import { world } from '../../../support/world.ts';

const MEMBER = 'dev@example.com';
const HOUR = 3_600_000;

async function organisation() {
  const [service, provider] = [await servedService(), await oidcProvider()];
  const { issuer } = provider;
  const rule = {
    signIn: 'person',
    issuer,
    audience: CLIENT_ID,
    claims: { email: '*@example.com' },
    member: '{email}',
    role: 'agent',
  };
  await service.admin.trust.set({ revision: 0, rules: [rule], blocked: [] });
  const machine = world(null);
  const file = signInFile(machine.env.UNREGRET_HOME, service.url);
  /** As if the token had been received that long ago. */
  const age = (milliseconds) => save(file, { ...readSaved(file), receivedAt: Date.now() - milliseconds });
  return { ...service, ...provider, machine, file, age };
}

/** What `unregret login` does, in this process. */
async function signedIn() {
  const context = await organisation();
  const { url, file, org, machine } = context;
  const { login } = new Client({ url, token: null });
  const provider = await login.provider();
  const { idToken, refreshToken } = await askPerson(
    provider,
    (invitation) => browse(invitation.url, { as: MEMBER }),
    {},
  );
  const { id } = save(file, fromLogin(await login.exchange({ idToken }), { provider, refreshToken }));
  machine.configure({ url });
  const newClient = () =>
    new Client({ url, token: new Renewal(url, { file, org, member: MEMBER }, {}).token, retries: 0 });
  return { ...context, id, newClient };
}

test('a person signs in, and days later several processes share one renewal', async () => {
  const { machine, url, org, file, age, state, admin } = await organisation();
  const onLink = (link) => browse(link, { as: 'Dev@Example.com' });
  const login = await runCommand(machine, ['login', '--url', url, '--json'], { onLink });
  expect(login.json()).toMatchObject({ org, member: MEMBER, role: 'agent' });
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(login.stdout + login.stderr).not.toContain(readSaved(file).token);

  age(5 * 24 * HOUR);
  const lists = await Promise.all([1, 2, 3].map(() => runCommand(machine, ['list', '--json'])));
  expect(lists.map(({ stdout }) => stdout)).toEqual(['[]\n', '[]\n', '[]\n']);
  expect(state.refreshes).toBe(1);
  expect(await all(admin.tokens.list({ member: MEMBER }))).toMatchObject([{ id: login.json().id, signIn: 'person' }]);
  const actions = (await all(admin.audit.list({ member: MEMBER }))).map(({ action }) => action);
  expect(actions).toEqual(['login.renew', 'login.person']);

  expect((await runHere(machine, ['logout'])).status).toBe(0);
  expect((await runHere(machine, ['list'])).stderr).toMatch(/no token.*unregret login/);
});

test('a stranger, or a person who says no, changes nothing on the machine', async () => {
  const { machine, url } = await organisation();
  const attempt = (person) => runHere(machine, ['login', '--url', url], { onLink: (link) => browse(link, person) });
  const stranger = await attempt({ as: 'dev@example.org' });
  const refuser = await attempt({ as: MEMBER, refuse: true });
  expect(stranger).toMatchObject({ status: 1, stderr: expect.stringMatching(/no trust rule matches/) });
  expect(refuser).toMatchObject({ status: 1, stderr: expect.stringMatching(/aborted.*Nothing was changed/) });
  expect(fs.existsSync(machine.env.UNREGRET_HOME)).toBe(false);
});

test('the resident process renews the sign-in by itself', async () => {
  const { machine, age, admin, state } = await signedIn();
  machine.sh('touch a b');
  const hook = (command) => {
    const event = { hook_event_name: 'PreToolUse', cwd: machine.cwd, tool_name: 'Bash', tool_input: { command } };
    return runCommand(machine, ['hook', 'claude-code'], { input: JSON.stringify({ ...event, session_id: 's' }) });
  };
  const stored = () => expect.poll(() => all(admin.backups.list()), { timeout: 60_000 });
  try {
    await hook('rm a');
    await stored().toHaveLength(1);
    age(3 * 24 * HOUR);
    expect(await hook('rm b')).toMatchObject({ status: 0, stdout: '', stderr: '' });
    await stored().toHaveLength(2);
    expect(state.refreshes).toBe(1);
  } finally {
    expect((await runCommand(machine, ['stop'])).stdout).toMatch(/has ended/);
  }
});

test('a token past half its life is still used, while the next is fetched', async () => {
  const { newClient, age, file, state } = await signedIn();
  const { receivedAt } = age(0.6 * HOUR);
  await newClient().orgs.self();
  await expect.poll(() => readSaved(file).receivedAt, { timeout: 60_000 }).toBeGreaterThan(receivedAt);
  await newClient().orgs.self();
  expect(state.refreshes).toBe(1);
});

test("a token that has expired by the service's clock alone is renewed on its refusal", async () => {
  const { newClient, clock, age, state } = await signedIn();
  age(HOUR);
  clock.now -= 2 * HOUR;
  await newClient().orgs.self();
  clock.now += 2 * HOUR;
  expect(await newClient().orgs.self()).toMatchObject({ member: MEMBER });
  expect(state.refreshes).toBe(2);
});

test('a renewal that the service misses loses no refresh token', async () => {
  const { newClient, age, service, state } = await signedIn();
  age(HOUR);
  const broken = vi.spyOn(service.table, 'get').mockRejectedValue(new Error('down'));
  await expect(newClient().orgs.self()).rejects.toMatchObject({ status: 500 });
  broken.mockRestore();
  expect(await newClient().orgs.self()).toMatchObject({ member: MEMBER });
  expect(state.refreshes).toBe(2);
});

test.each([
  ['revoked', ({ admin, id }) => admin.tokens.revoke(id), /revoked.*unregret login/],
  ['gone from the provider', ({ state }) => state.departed.add(MEMBER), /sign-in has ended.*unregret login/],
  [
    'blocked',
    async ({ admin }) => admin.trust.set({ ...(await admin.trust.get()), blocked: ['DEV@example.com'] }),
    /blocked/,
  ],
  ['no longer trusted', ({ admin }) => admin.trust.set({ revision: 1, rules: [], blocked: [] }), /No trust rule/],
])('a person who is %s is not renewed, and does not keep asking', async (_, end, message) => {
  const context = await signedIn();
  await end(context);
  context.age(HOUR);
  const client = context.newClient();
  for (const _ of [1, 2]) await expect(client.orgs.self()).rejects.toThrow(message);
  expect(context.state.refreshes).toBe(1);
});

test('while the provider never answers, a call is still backed up, and it is uploaded afterwards', async () => {
  const { machine, age, state, admin, recover } = await signedIn();
  age(3 * 24 * HOUR);
  state.mode = 'silent';
  machine.sh('echo precious > notes.txt');
  const { id, ...protection } = await machine.call('rm notes.txt');
  expect(protection).toMatchObject({ action: 'pass', coverage: 'full' });
  expect(state.refreshes).toBe(0);

  recover();
  await machine.newGuard().flush();
  expect(await admin.backups.get(id)).toMatchObject({ member: MEMBER, coverage: 'full' });
});
