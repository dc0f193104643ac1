import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serve } from '../../../../functions/node.ts';
import { Client } from '../../../../sdk/client/index.ts';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { findHolders } from '../../../../sdk/core/retention/holders.ts';
import { History } from '../../../../sdk/core/undo/history.ts';
import { tendCache } from '../../../../sdk/core/upkeep/cache.ts';
import { hashOf } from '../../../../sdk/system/primitives.ts';
import { scratch } from '../../../support/scratch.ts';
import { all } from '../../../support/service.ts';
import { world } from '../../../support/world.ts';

const DAY = 86_400_000;

/** A member's machine, and the admin of the service that it uses. */
async function organisation() {
  const { url, adminToken, close } = await serve({
    folder: scratch().cwd,
    host: '127.0.0.1',
    port: 0,
    env: {},
    log() {},
  });
  onTestFinished(close);
  const admin = new Client({ url, token: adminToken });
  const machine = world({ url, token: (await admin.tokens.create({ role: 'agent', member: 'dev' })).token });
  const engine = new Engine();
  onTestFinished(() => engine.close());
  const account = async () => (await engine.context({ env: machine.env, cwd: machine.cwd })).account;
  const own = machine.env.UNREGRET_HOME as string;
  const onDisk = (text: string) =>
    fs
      .readdirSync(path.join(own, 'cache'), { recursive: true, withFileTypes: true })
      .some((entry) => entry.isFile() && fs.readFileSync(path.join(entry.parentPath, entry.name)).includes(text));
  return { admin, machine, account, own, onDisk };
}

function later(milliseconds: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + milliseconds, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

test.each(['a purge', 'expiry'])("%s erases the keys to content from a client's cache", async (cause) => {
  const { admin, machine, account, onDisk } = await organisation();
  await admin.policy.set({ retention: { days: 30, kinds: { files: 2 } } });
  machine.sh('printf secret > key.pem');
  // A file that has only just changed gets no stamp.
  later(60_000);
  await machine.call('rm key.pem');
  await machine.guard.flush();
  await tendCache(await account());
  expect(onDisk(hashOf('secret'))).toBe(true);

  if (cause === 'expiry') later(2 * DAY);
  else await admin.backups.purge((await all(admin.backups.list()))[0].id);
  await tendCache(await account());
  expect(onDisk(hashOf('secret'))).toBe(false);
});

test('after its vault is purged a client starts another, and what it had not uploaded can still be undone', async () => {
  const { admin, machine, account, own } = await organisation();
  machine.sh('printf shared > a; printf shared > b; printf new > c');
  await machine.call('rm a');
  await machine.guard.flush();
  const old = (await account()).vault.id;
  await all(admin.vaults.purge('dev'));

  // The capture skips b's content, which is under a lease in the purged vault.
  await machine.call('rm b c');
  await machine.forgetLocalCopies();
  const backups = await all(admin.backups.list());
  expect(backups).toMatchObject([{ vault: (await account()).vault.id, coverage: 'full', after: { changed: 2 } }]);
  expect(backups[0].vault).not.toBe(old);
  expect((await machine.guard.undo()).ok).toBe(true);
  expect(machine.sh('ls; cat b c')).toBe('b\nc\nsharednew');

  later(2 * 3_600_000);
  await tendCache(await account());
  expect(fs.readdirSync(own, { recursive: true }).filter((name) => name.includes(old))).toEqual([]);
});

test('a client that is idle learns of the purge of its vault', async () => {
  const { admin, machine, account } = await organisation();
  machine.sh('touch a');
  await machine.call('rm a');
  await machine.guard.flush();
  const before = await account();
  await all(admin.vaults.purge('dev'));
  await tendCache(before);
  expect((await account()).vault.id).not.toBe(before.vault.id);
});

test('a record that is sent again after its backup was purged leaves the spool', async () => {
  const { admin, machine, account } = await organisation();
  machine.sh('touch a');
  await machine.call('rm a');
  await machine.guard.flush();
  const [backup] = await all(admin.backups.list());
  await admin.backups.purge(backup.id);
  const { vault } = await account();
  vault.spool.put({ id: backup.id, part: 'backup', fields: backup });
  await vault.flush();
  expect([vault.spool.pending(), await all(admin.backups.list())]).toEqual([[], []]);
});

test('a full quota leaves the backup in the spool, where it can be undone, until there is room', async () => {
  const { admin, machine } = await organisation();
  await admin.policy.set({ quota: { gigabytes: 1e-9 } });
  machine.sh('printf content > a');
  await machine.call('rm a');
  await expect(machine.guard.flush()).rejects.toThrow('storage quota of the organisation');
  await machine.guard.undo();
  expect(machine.sh('cat a')).toBe('content');
  await admin.policy.set({});
  await machine.guard.flush();
  expect(await all(admin.backups.list())).toHaveLength(2);
});

test('a path is found in snapshots, in after records and under other names', async () => {
  const { admin, machine, account } = await organisation();
  machine.sh('touch other');
  const ids = {};
  for (const [name, command] of Object.entries({
    unrelated: 'rm other',
    creation: 'printf secret > .env',
    snapshot: 'python3 -c "import ctypes"',
    copying: 'cp .env ../copy',
    removal: 'rm .env',
    ofCopy: 'rm ../copy',
    neighbour: 'printf more > .env.example',
  })) {
    await machine.call(command);
    await machine.guard.flush();
    ids[(await admin.backups.page({ limit: 1 })).items[0].id] = name;
  }
  const backups = (await all(admin.backups.list())).reverse();
  const found = await findHolders(new History(await account()), backups, (workspace) => [`${workspace}/.env`]);
  const names = (list) => list.map(({ backup }) => ids[backup.id]);
  expect([names(found.holders), names(found.copies), found.unchecked]).toEqual([
    ['creation', 'snapshot', 'removal'],
    ['copying', 'ofCopy'],
    [],
  ]);

  const unreadable = { ...backups[0], sealed: backups[1].sealed };
  const { unchecked } = await findHolders(new History(await account()), [unreadable], () => ['/']);
  expect(unchecked).toMatchObject([{ reason: expect.stringContaining('does not decrypt') }]);
});
