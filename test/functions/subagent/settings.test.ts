import { expect, test, vi } from 'vitest';
import { Keyring } from '../../../functions/crypto/keyring.ts';
import { keys } from '../../../functions/records/keys.ts';
import { changeKnowHow, readKnowHow } from '../../../functions/records/planning/know-how.ts';
import { rotateSecret } from '../../../functions/records/vaults/secret-rotation.ts';
import { objectToUrl } from '../../../functions/subagent/addresses.ts';
import { fetchPublic } from '../../../functions/subagent/fetch-public.ts';
import { readModelHosting } from '../../../functions/subagent/settings.ts';
import { listening } from '../../support/model/endpoint.ts';
import { all, testService } from '../../support/service.ts';
import { asking } from './asking.ts';

// Only the text of these URLs is judged. No request is made to any.
test('a private or plain-text URL is refused unless the operator lists it', () => {
  const hosts =
    'localhost localhost. db a.internal 127.0.0.1 0x7f.1 2130706433 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.0.7 100.64.0.1 [::1] [::] [fd00::1] [fe80::1] [::ffff:10.0.0.1] [2002:a00:1::]';
  for (const host of hosts.split(' ')) expect(objectToUrl(`https://${host}/v1`, undefined), host).toContain('private');
  expect(objectToUrl('http://api.example.com/v1', undefined)).toContain('not https');
  for (const host of ['api.example.com', '172.32.0.1', '[2606:4700::1]'])
    expect(objectToUrl(`https://${host}`, undefined)).toBeUndefined();
  const hosting = { privateHosts: ['llm.internal:8080'] };
  expect(objectToUrl('http://LLM.internal:8080/v1', hosting)).toBeUndefined();
  expect(objectToUrl('http://llm.internal:8081/v1', hosting)).toContain('private');
});

test('a name that resolves to a private address is not connected to', async () => {
  const { port } = new URL(await listening(vi.fn()));
  await expect(fetchPublic(new Request(`https://localhost:${port}/`))).rejects.toThrow('the name is private');
});

test("an organisation's URL is checked when it is set, and again when it is used", async () => {
  const { admin, service, model, plan } = await asking();
  service.model = { privateHosts: [] };
  await expect(admin.model.set({ api: 'openai', url: model.url, name: 'm' })).rejects.toThrow(
    'UNREGRET_MODEL_PRIVATE_HOSTS',
  );
  expect((await plan()).gaps.at(-1).message).toContain('private network');
  expect(model.requests).toEqual([]);

  service.model.fetchPublic = vi.fn(async () => new Response(null, { status: 503 }));
  await admin.model.set({ api: 'openai', url: 'https://model.invalid/v1', name: 'm' });
  expect((await plan()).gaps.at(-1).message).toContain('answered 503');
});

test('the key, rules and playbooks are stored encrypted, and the key is never returned', async () => {
  const { admin, service, org, logs } = await testService();
  const set = await admin.model.set({
    api: 'anthropic',
    url: 'https://model.invalid/v1',
    name: 'm',
    key: 'marker-key',
  });
  await admin.model.setPlaybook({ name: 'jot', tools: ['jot'], text: 'marker-text' });
  const { value } = await service.table.get(keys.knowHow(org));
  const decoded = value.sealed.split('.').map((part) => Buffer.from(part, 'base64url').toString());
  expect(JSON.stringify([value, decoded, logs, await all(admin.audit.list())])).not.toContain('marker');
  expect(JSON.stringify([set, await admin.model.get()])).not.toContain('marker-key');
  await admin.model.set({ api: 'anthropic', url: 'https://other.invalid/v1', name: 'm' });
  expect((await readKnowHow(service, org)).endpoint.key).toBeUndefined();
});

test('they outlive a change of the master secret', async () => {
  const { service, org } = await testService();
  const [old, next] = [await Keyring.derive('old'), await Keyring.derive('new', ['old'])];
  const playbooks = [{ name: 'a', tools: ['a'], text: 'a' }];
  await changeKnowHow({ ...service, keyring: old }, org, () => ({ playbooks, rules: [] }));
  next.older.push(service.keyring);
  await rotateSecret({ ...service, keyring: next }, {});
  expect(await readKnowHow({ ...service, keyring: await Keyring.derive('new') }, org)).toMatchObject({ playbooks });
});

test("the operator's settings name the variable at fault, and not its value", () => {
  const env = {
    UNREGRET_MODEL_URL: 'https://model.invalid/v1',
    UNREGRET_MODEL_NAME: 'm',
    UNREGRET_MODEL_API: 'Anthropic',
  };
  expect(readModelHosting({})).toEqual({ privateHosts: [] });
  expect(readModelHosting({ ...env, UNREGRET_MODEL_PRICES: '1, 5' }).endpoint).toMatchObject({
    api: 'anthropic',
    prices: { input: 1, output: 5 },
  });
  for (const [name, value] of Object.entries({
    NAME: '',
    URL: 'ftp://x',
    PRICES: '1',
    KEY: 'two words',
    DAILY_TOKENS: 'many',
  })) {
    expect(() => readModelHosting({ ...env, [`UNREGRET_MODEL_${name}`]: value })).toThrow(
      new RegExp(`^(?!.*two words).*UNREGRET_MODEL_${name}`),
    );
  }
});
