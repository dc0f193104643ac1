import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { beat } from '../../../../sdk/system/heartbeat.ts';
import { strayBackups } from '../../../../sdk/vault/strays.ts';
import { servedService } from '../../../support/served.ts';
import { all } from '../../../support/service.ts';
import { world } from '../../../support/world.ts';

async function machineOf(role) {
  const service = await servedService();
  const { token } = await service.admin.tokens.create({ role, member: 'dev' });
  const machine = world({ url: service.url, token });
  machine.sh('mkdir -p data/a data/b; for n in $(seq 300); do echo $n > data/a/$n; done; echo one > data/b/file');
  return { ...service, machine };
}

test.each([
  ['warm', () => {}],
  ['cold', (machine) => machine.forgetLocalCopies()],
])('a write-only client with a %s cache reads nothing back, and its backups restore in full', async (_, between) => {
  const { machine, admin, url, answered } = await machineOf('writer');
  await machine.call('chmod -R u+r data; echo two > data/b/file');
  await machine.guard.flush();
  await between(machine);
  const before = machine.tree();
  const { id } = await machine.call('rm -r data');
  await machine.guard.flush();
  expect(answered().filter((line) => !/ 20\d$/.test(line))).toEqual([]);
  expect(await admin.backups.get(id)).toMatchObject({ coverage: 'full', after: { changed: 304 } });
  await expect(machine.guard.undo({ id })).rejects.toThrow(/write-only/);

  const { token } = await admin.tokens.create({ role: 'agent', member: 'dev' });
  const elsewhere = { ...machine.env, UNREGRET_HOME: path.join(machine.root, 'another') };
  await machine.newGuard({ env: elsewhere, url, token }).undo({ id });
  expect(machine.tree()).toBe(before);
});

test('a write-only backup that is recorded during an upload keeps its index for the next', async () => {
  const { machine, admin, service } = await machineOf('writer');
  const { id } = await machine.call('rm data/b/file', { reported: false });
  const spool = path.join(machine.env.UNREGRET_HOME, 'spool');
  const record = path.join(spool, fs.readdirSync(spool)[0], `${id}.backup.json`);
  // As if the capture had published its segment before the upload began, and its record only after.
  fs.renameSync(record, `${record}.late`);
  const signUpload = service.blobs.signUpload.bind(service.blobs);
  vi.spyOn(service.blobs, 'signUpload').mockImplementationOnce((...request) => {
    fs.renameSync(`${record}.late`, record);
    return signUpload(...request);
  });
  for (const _ of [1, 2]) await machine.guard.flush();
  expect(await admin.backups.get(id)).toMatchObject({ coverage: 'full' });
});

test('once policy keeps calls local, the service refuses one, and the client sends no other', async () => {
  const { machine, admin, answered, logs } = await machineOf('agent');
  await machine.call('rm data/a/1');
  await admin.policy.set({ privacy: { planning: 'local' } });
  logs.length = 0;
  for (const name of [2, 3]) expect(await machine.call(`rm data/a/${name}`)).toMatchObject({ coverage: 'full' });
  expect(answered().filter((line) => /^(plans|policy)/.test(line))).toEqual(['plans.create 403', 'policy.get 200']);
});

test('a client reports its version, last hook and backlog from the background', async () => {
  const { machine, admin, service } = await machineOf('agent');
  const reports = () => expect.poll(() => all(admin.members.list()), { timeout: 60_000 });
  const signUpload = service.blobs.signUpload;
  service.blobs.signUpload = () => Promise.reject(new Error('the bucket is down'));
  beat(machine.env.UNREGRET_HOME, 'codex');
  await machine.call('rm data/a/1');
  const at = fs.statSync(path.join(machine.env.UNREGRET_HOME, 'hooks/codex')).mtime.toISOString();
  const told = { member: 'dev', version: '0.0.0', lastHook: { harness: 'codex', at } };
  await reports().toMatchObject([{ ...told, pending: { backups: 1 } }]);

  service.blobs.signUpload = signUpload;
  await reports().toMatchObject([{ ...told, pending: { backups: 0, bytes: 0 } }]);
});

test('with a revoked token the user is warned once, and a new token uploads what waited', async () => {
  const { machine, admin, url } = await machineOf('agent');
  const [{ id: tokenId }] = await all(admin.tokens.list({ member: 'dev' }));
  await admin.tokens.revoke(tokenId);
  const { id } = await machine.call('rm data/b/file');
  await expect(machine.guard.flush()).rejects.toThrow(/revoked/);
  const message = expect.stringMatching(/only on this machine.*revoked/);
  expect(await machine.call('rm data/a/1')).toMatchObject({ action: 'warn', message, coverage: 'full' });
  expect(await machine.call('rm data/a/2')).toMatchObject({ action: 'pass' });

  const engine = new Engine();
  const vaultOf = async (member) => {
    const { token } = await admin.tokens.create({ role: 'agent', member });
    const env = { ...machine.env, UNREGRET_URL: url, UNREGRET_TOKEN: token };
    return (await engine.context({ env, cwd: machine.cwd })).account.vault;
  };
  const [own, other] = [await vaultOf('dev'), await vaultOf('someone-else')];
  expect(strayBackups(other)).toContain(own.spool.folder);
  await own.flush();
  expect(strayBackups(other)).toBeUndefined();
  expect(await admin.backups.get(id)).toMatchObject({ coverage: 'full', after: { changed: 1 } });
  await engine.close();
});
