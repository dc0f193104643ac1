import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { keys, partitions } from '../../functions/records/keys.ts';
import { StoreError } from '../../functions/storage/store-error.ts';
import { changeToKit, changeToManaged, rotateManaged } from '../../sdk/vault/custody/change.ts';
import { KitKey } from '../../sdk/vault/custody/kit.ts';
import { readKit } from '../../sdk/vault/custody/kit-file.ts';
import { keyStatus } from '../../sdk/vault/custody/status.ts';
import { Keys } from '../../sdk/vault/keys.ts';
import { recipientOf, wrapVaultKey } from '../../shared/format/envelope.ts';
import { randomId } from '../../shared/protocol/ids.ts';
import { scratch } from '../support/scratch.ts';
import { all, newVault, testService, wrapKey } from '../support/service.ts';

/** An organisation whose admin changes its key as the command does, and a check that no vault's key was lost. */
async function organisation() {
  const context = await testService();
  const { admin, service, org } = context;
  const { root } = scratch();
  const dev = await context.join('dev');
  const vaultKeys = new Map([[dev.vault, dev.key]]);
  const state = { kit: undefined, files: 0 };
  const self = () => admin.orgs.self();
  const changes = {
    rotate: async () => rotateManaged(admin, await self()),
    async toKit(file = path.join(root, `kit-${state.files++}`)) {
      await changeToKit(admin, await self(), file, state.kit);
      state.kit = await readKit(file);
    },
    toManaged: async () => changeToManaged(admin, await self(), state.kit),
  };
  async function expectAllOpen() {
    const { custody } = await self();
    expect(await keyStatus(admin)).toMatchObject({ settled: true, behind: [], vaults: vaultKeys.size });
    for (const { id, wrappedKey } of await admin.vaults.list()) {
      const key =
        custody === 'managed'
          ? Buffer.from((await admin.vaults.key(id)).key, 'base64')
          : await state.kit.keys[0].open(wrappedKey);
      expect(Buffer.from(key)).toEqual(vaultKeys.get(id));
    }
    const held = (await service.table.get(keys.org(org))).value.keys.filter((key) => key.wrappedPrivateKey);
    expect(held).toHaveLength(custody === 'managed' ? 1 : 0);
  }
  return { ...context, ...changes, root, dev, vaultKeys, state, self, expectAllOpen };
}

/** Runs `act` just before the table's nth operation from now. Returns a function that says whether it came to that. */
function beforeOperation(table, nth: number, act: () => Promise<unknown>) {
  const names = ['get', 'getMany', 'query', 'create', 'replace'];
  const restore = () => names.map((name) => delete table[name]);
  let seen = 0;
  for (const name of names) {
    const original = table[name].bind(table);
    table[name] = async (...args) => {
      if (++seen === nth) await (restore() && act());
      return original(...args);
    };
  }
  return () => restore() && seen >= nth;
}

test('every change of key keeps every vault, over many slices, and is audited', async () => {
  const { admin, dev, vaultKeys, rotate, toKit, toManaged, expectAllOpen } = await organisation();
  for (let made = 0; made < 11; made++) {
    const { vault, key } = await newVault(dev.client);
    vaultKeys.set(vault, key);
  }
  for (const change of [rotate, toKit, toKit, toManaged]) {
    await change();
    await expectAllOpen();
  }
  const events = (await all(admin.audit.list({ action: 'key' }))).filter(({ action }) => action !== 'key.release');
  expect(events.map(({ action, details }) => `${action} ${details.custody}`).sort()).toEqual([
    'key.custody customer',
    'key.custody managed',
    'key.rotate customer',
    'key.rotate managed',
  ]);
  expect(await all(admin.audit.list({ action: 'key.release', about: dev.vault }))).toHaveLength(2);
});

test('settling reaches a vault that lies past a whole read of settled ones', async () => {
  const { admin, service, org, dev, self, rotate } = await organisation();
  const { value } = await service.table.get(keys.vault(org, dev.vault));
  const { publicKey } = await admin.keys.change({ from: (await self()).publicKey.kid });
  const wrappedKey = await wrapVaultKey(dev.key, publicKey);
  for (let made = 0; made < 100; made++) {
    const id = String(made).padStart(26, '0');
    await service.table.create(keys.vault(org, id), { ...value, id, wrappedKey });
  }
  expect(await rotate()).toBe('resumed');
  expect(await admin.vaults.key(dev.vault)).toEqual({ key: dev.key.toString('base64') });
});

describe('a whole change of key at each moment of', () => {
  test('a registration loses no key', async () => {
    const context = await organisation();
    let moments = 0;
    for (let nth = 1, reached = true; reached; nth++) {
      const file = path.join(scratch().root, 'vault.json');
      const installation = new Keys(file, context.dev.client, `${file}.org`);
      const finished = beforeOperation(context.service.table, nth, context.rotate);
      await installation.register();
      reached = finished();
      const { key } = JSON.parse(readFileSync(file, 'utf8'));
      const released = await context.dev.client.vaults.key(installation.vault);
      expect(released, `before operation ${nth}`).toEqual({ key });
      // Keeps the next change short.
      const row = keys.vault(context.org, installation.vault);
      await context.service.table.delete(row, (await context.service.table.get(row)).revision);
      moments++;
    }
    expect(moments).toBeGreaterThan(8);
  });

  test("a rewrap by the kit loses no key, though the service's key is dropped", async () => {
    const { admin, service, org, dev, state, self, toKit, toManaged, rotate, expectAllOpen } = await organisation();
    for (let nth = 1, reached = true; reached; nth++) {
      await toKit();
      const [kitKey] = state.kit.keys;
      const signature = await kitKey.sign(['handover', org, 'managed']);
      await admin.keys.change({ from: kitKey.id, signature });
      await rotate();
      const wrappedKey = await wrapVaultKey(dev.key, (await self()).publicKey);
      const rewrap = {
        id: dev.vault,
        wrappedKey,
        signature: await kitKey.sign(['rewrap', org, dev.vault, wrappedKey]),
      };
      const finished = beforeOperation(service.table, nth, rotate);
      await admin.keys.rewrap([rewrap]).catch((error) => expect(error.code).toBe('key-changed'));
      reached = finished();
      await toManaged();
      await expectAllOpen();
    }
  });
});

test('a change that crashes at any moment is finished by running it again', async () => {
  const { service, root, self, state, toKit, toManaged, expectAllOpen } = await organisation();
  const crash = () => Promise.reject(new StoreError('SQLite', new Error('gone')));
  let crashes = 0;
  for (let nth = 1, reached = true; reached; nth++) {
    reached = false;
    for (const [step, change] of [toKit, toKit, toManaged].entries()) {
      const [file, before] = [path.join(root, `crash-${nth}-${step}`), (await self()).publicKey.kid];
      const finished = beforeOperation(service.table, nth, crash);
      const failed = (await change(file).catch((error) => error.code)) === 'unavailable';
      reached = finished() || reached;
      // A kit that was written but never came into force is not written over.
      if (failed) await change((await self()).publicKey.kid === before ? undefined : file);
      crashes += failed ? 1 : 0;
    }
    await expectAllOpen();
    state.kit = undefined;
  }
  expect(crashes).toBeGreaterThan(40);
});

describe('under customer custody', () => {
  test('the service releases no key, and is sent nothing of the kit but its public half', async () => {
    const { admin, dev, service, org, state, toKit } = await organisation();
    await toKit();
    await expect(admin.vaults.key(dev.vault)).rejects.toMatchObject({ code: 'kit-needed' });
    expect((await service.table.get(keys.org(org))).value.keys).toEqual([state.kit.keys[0].publicHalf]);
  });

  test("an admin's token without the kit changes no key and replaces no envelope", async () => {
    const { admin, org, dev, state, self, toKit } = await organisation();
    await toKit();
    const [[kitKey], thief] = [state.kit.keys, await KitKey.from()];
    const attempts = [
      { from: kitKey.id },
      { from: kitKey.id, to: thief.publicHalf, signature: await thief.sign(['handover', org, thief.id]) },
      { from: kitKey.id, to: thief.publicHalf, signature: await kitKey.sign(['handover', org, 'managed']) },
      { from: kitKey.id, signature: await kitKey.sign(['handover', randomId(), 'managed']) },
    ];
    for (const change of attempts)
      await expect(admin.keys.change(change)).rejects.toMatchObject({ code: 'kit-needed' });

    const next = await KitKey.from();
    const signature = await kitKey.sign(['handover', org, next.id]);
    await admin.keys.change({ from: kitKey.id, to: next.publicHalf, signature });
    const wrappedKey = await wrapVaultKey(randomBytes(32), (await self()).publicKey);
    const junk = { id: dev.vault, wrappedKey, signature: await thief.sign(['rewrap', org, dev.vault, wrappedKey]) };
    await expect(admin.keys.rewrap([junk])).rejects.toMatchObject({ code: 'kit-needed' });
    expect(Buffer.from(await kitKey.open((await admin.vaults.get(dev.vault)).wrappedKey))).toEqual(dev.key);
  });

  test("a member's token cannot replace its vault's envelope, and a junk vault holds up no change", async () => {
    const { admin, dev, state, toKit } = await organisation();
    await toKit();
    const stored = await admin.vaults.get(dev.vault);
    const other = await wrapKey(dev.client, randomBytes(32));
    expect(await dev.client.vaults.create({ id: dev.vault, wrappedKey: other })).toEqual(stored);
    await expect(dev.client.vaults.create({ id: randomId(), wrappedKey: 'a.b.c.d.e' })).rejects.toThrow(/^wrappedKey/);

    const junk = await dev.client.vaults.create({ id: randomId(), wrappedKey: other.slice(0, -22) + 'A'.repeat(22) });
    await toKit();
    const named = [{ id: junk.id, member: 'dev' }];
    expect(await keyStatus(admin, state.kit)).toMatchObject({ settled: true, kit: { current: true, unopened: named } });
    expect(recipientOf((await admin.vaults.get(dev.vault)).wrappedKey)).toBe(state.kit.keys[0].id);
  });
});

test('a change is refused from a stale key, before the last is settled, to a used kit and to a false key', async () => {
  const { admin, state, self, toKit, toManaged } = await organisation();
  const first = (await self()).publicKey.kid;
  await toKit();
  await toManaged();
  const from = (await self()).publicKey.kid;
  const { publicKey, signer } = (await KitKey.from()).publicHalf;
  const cases = [
    [{ from: first }, 'key-changed'],
    [{ from, to: state.kit.keys[0].publicHalf }, 'conflict'],
    [{ from, to: { publicKey: { ...publicKey, kid: first }, signer } }, 'invalid-request'],
    [{ from, to: { publicKey, signer: { ...signer, y: signer.x } } }, 'invalid-request'],
  ];
  for (const [change, code] of cases) await expect(admin.keys.change(change)).rejects.toMatchObject({ code });
  const unsettled = await admin.keys.change({ from });
  await expect(admin.keys.change({ from: unsettled.publicKey.kid })).rejects.toMatchObject({ code: 'conflict' });
});

test('a registration that crashed leaves no vault to list or write to, and can be repeated', async () => {
  const { service, org, dev } = await organisation();
  const vault = { id: randomId(), wrappedKey: await wrapKey(dev.client, dev.key) };
  service.table.replace = () => Promise.reject(new StoreError('SQLite', new Error('gone')));
  await expect(dev.client.vaults.create(vault)).rejects.toMatchObject({ code: 'unavailable' });
  delete service.table.replace;
  expect(await service.table.query(partitions.vaults(org), { limit: 9 })).toHaveLength(2);
  expect(await dev.client.vaults.list()).toHaveLength(1);
  const lease = dev.client.packs.lease({ vault: vault.id, packs: [randomId()] });
  await expect(lease).rejects.toMatchObject({ code: 'unknown-vault' });
  expect(await dev.client.vaults.create(vault)).toMatchObject(vault);
});
