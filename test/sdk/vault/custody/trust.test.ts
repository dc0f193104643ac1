import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { generateOrgKey } from '../../../../functions/crypto/custody.ts';
import { keys as stored } from '../../../../functions/records/keys.ts';
import { Renewal } from '../../../../sdk/system/service/sign-in/renewal.ts';
import { changeToKit, changeToManaged } from '../../../../sdk/vault/custody/change.ts';
import { KitKey } from '../../../../sdk/vault/custody/kit.ts';
import { readKit } from '../../../../sdk/vault/custody/kit-file.ts';
import { Keys } from '../../../../sdk/vault/keys.ts';
import { scratch } from '../../../support/scratch.ts';
import { runHere, servedService } from '../../../support/served.ts';
import { all, newOrg, OPERATOR_SECRET, testService } from '../../../support/service.ts';
import { world } from '../../../support/world.ts';

/** An installation that has seen its organisation under customer custody. */
async function installation() {
  const context = await testService();
  const { admin } = context;
  const { root } = scratch();
  const { client, vault: otherVault } = await context.join('dev');
  const toKit = async (name: string, oldKit?) => {
    await changeToKit(admin, await admin.orgs.self(), path.join(root, name), oldKit);
    return readKit(path.join(root, name));
  };
  const kit = await toKit('first');
  const keys = () => new Keys(path.join(root, 'vault.json'), client, path.join(root, 'org-key.json'));
  await keys().orgKey();
  return { ...context, root, client, otherVault, kit, toKit, keys, honest: await client.orgs.self() };
}

test('it follows the changes that kits signed, however many it missed, and back to managed custody', async () => {
  const { admin, kit, toKit, keys } = await installation();
  const third = await toKit('third', await toKit('second', kit));
  expect((await keys().orgKey()).publicKey.kid).toBe(third.keys[0].id);
  await changeToManaged(admin, await admin.orgs.self(), third);
  const fifth = await toKit('fifth');
  await keys().register();
  expect(await fifth.open((await admin.vaults.get(keys().vault)).wrappedKey)).toHaveLength(32);
});

test('it sends its key to none that the service merely names', async () => {
  const { service, org, client, kit, keys, honest } = await installation();
  const [known] = honest.keys;
  const [{ publicKey }, own, next] = [await generateOrgKey(service.keyring), await KitKey.from(), await KitKey.from()];
  const handed = async (by: KitKey, to: string) => ({ to, signature: await by.sign(['handover', org, to]) });
  const toNext = { ...known, handover: await handed(kit.keys[0], next.id) };
  const posingAsNext = { publicKey: { ...own.publicHalf.publicKey, kid: next.id }, signer: own.publicHalf.signer };
  const lies = {
    'managed again': [{ publicKey }],
    'another kit': [own.publicHalf, known],
    'its key under the known id': [{ ...known, publicKey: { ...publicKey, kid: known.publicKey.kid } }],
    'the known key, as a managed one': [{ publicKey: known.publicKey }],
    'a handover that it signed': [
      { publicKey },
      { ...own.publicHalf, ...known, handover: await handed(own, 'managed') },
    ],
    'a real handover, bent': [{ publicKey }, { ...known, handover: { ...toNext.handover, to: 'managed' } }],
    'a real handover to a false heir': [
      { publicKey },
      { ...posingAsNext, handover: await handed(own, 'managed') },
      toNext,
    ],
    'no key': [],
  };
  const create = vi.spyOn(client.vaults, 'create');
  for (const [lie, offered] of Object.entries(lies)) {
    vi.spyOn(client.orgs, 'self').mockResolvedValue({ ...honest, custody: 'managed', publicKey, keys: offered });
    await expect(keys().register(), lie).rejects.toThrow(/No key was sent/);
  }
  expect(create).not.toHaveBeenCalled();
});

test('it takes no vault key from the service', async () => {
  const { client, otherVault, keys } = await installation();
  vi.spyOn(client.vaults, 'key').mockResolvedValue({ key: Buffer.alloc(32).toString('base64') });
  await expect(keys().cipherOf(otherVault)).rejects.toMatchObject({ code: 'locked' });
});

test("a person's word mends a lost memory, but only with the right id", async () => {
  const { root, kit, keys } = await installation();
  fs.writeFileSync(path.join(root, 'org-key.json'), '{"version":');
  await expect(keys().register()).rejects.toThrow(/is damaged.*unregret keys trust/);
  await expect(keys().orgKey('0'.repeat(32))).rejects.toThrow(/Nothing was changed/);
  await keys().orgKey(` ${kit.keys[0].id.toUpperCase()}`);
  await keys().register();
});

test('what it remembers holds for every member that signs in on the machine', async () => {
  const { url, admin, service, org } = await servedService();
  const { token } = await admin.tokens.create({ role: 'agent', member: 'dev' });
  const machine = world({ url, token });
  const managed = (await service.table.get(stored.org(org))).value;
  await changeToKit(admin, await admin.orgs.self(), path.join(machine.root, 'kit'));
  expect(await runHere(machine, ['keys', 'status'])).toMatchObject({ status: 0 });

  await service.table.replace(stored.org(org), managed, (await service.table.get(stored.org(org))).revision);
  machine.configure({ token: (await admin.tokens.create({ role: 'writer', member: 'alias' })).token });
  machine.sh('echo kept > notes');
  await machine.call('rm notes');
  await expect(machine.guard.flush()).rejects.toThrow(/No key was sent/);
  expect(await admin.vaults.list()).toEqual([]);

  expect(await runHere(machine, ['keys', 'trust', managed.keys[0].publicKey.kid])).toMatchObject({ status: 0 });
  await machine.guard.flush();
  expect(await all(admin.backups.list())).toHaveLength(1);
});

test('a sign-in does not follow the service into another organisation', async () => {
  const { org, endpoint } = await testService();
  const { adminToken: token } = await newOrg(endpoint, OPERATOR_SECRET);
  const reply = { org, token, id: org, member: 'ci', role: 'writer', seconds: 60 };
  const fetch = vi.spyOn(globalThis, 'fetch').mockResolvedValue(Response.json(reply));
  onTestFinished(() => fetch.mockRestore());
  const file = path.join(scratch().root, 'job.json');
  const renewal = new Renewal(endpoint.url, { file, job: { org, idToken: 'a.b.c' } }, {});
  await expect(renewal.last()).rejects.toThrow(`not for organisation ${org}`);
  expect(fs.existsSync(file)).toBe(false);
});

test("finishing a change never moves vaults back to a kit's earlier key", async () => {
  const { admin, kit, toKit, honest } = await installation();
  const second = await toKit('second', kit);
  const rewrap = vi.spyOn(admin.keys, 'rewrap');
  await expect(changeToKit(admin, honest, second.file)).rejects.toThrow(/Nothing was changed/);
  expect(rewrap).not.toHaveBeenCalled();
});
