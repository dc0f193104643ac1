import { randomBytes } from 'node:crypto';
import { DeleteObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { serve } from '../../functions/node.ts';
import { keys } from '../../functions/records/keys.ts';
import { DAY, isoTime } from '../../functions/service.ts';
import { DynamoTable } from '../../functions/storage/dynamodb.ts';
import { update } from '../../functions/storage/update.ts';
import worker from '../../functions/worker.ts';
import { Client } from '../../sdk/client/index.ts';
import { changeToKit, changeToManaged } from '../../sdk/vault/custody/change.ts';
import { readKit } from '../../sdk/vault/custody/kit-file.ts';
import { rotateSecret } from '../../sdk/vault/custody/secret.ts';
import { startDynalite } from '../support/dynalite.ts';
import { files, propose, scriptedEndpoint } from '../support/model/endpoint.ts';
import { oidcProvider } from '../support/oidc.ts';
import { plainBackup } from '../support/plain.ts';
import { scratch } from '../support/scratch.ts';
import { all, leasedPack, newAfter, newBackup, newOrg, newPack, newVault } from '../support/service.ts';
import { minio, startWorker } from '../support/worker.ts';
import { world } from '../support/world.ts';

describe.skipIf(!minio)('inside workerd, on DynamoDB and S3', () => {
  let running: Awaited<ReturnType<typeof startWorker>>;
  let org: Awaited<ReturnType<typeof newOrg>>;
  beforeAll(async () => {
    running = await startWorker();
    return running.stop;
  });
  beforeAll(async () => {
    org = await newOrg({ url: running.url, retries: 0 }, running.operatorSecret);
  });

  test('encrypts a plain backup of several packs, and decrypts it', async () => {
    const { token } = await org.join('plain');
    const request = (route, _, init) => {
      const [method, path] = route.split(' ');
      return fetch(running.url + path, { ...init, method, headers: { authorization: `Bearer ${token}` } });
    };
    const parts = [randomBytes(10 << 20), Buffer.alloc(1 << 20, 'confidential')];
    const { id } = await plainBackup(request, token, ...parts);
    const output = await (await request(`GET /v1/plain/backups/${id}/output?step=0`)).arrayBuffer();
    expect(Buffer.concat(parts).equals(Buffer.from(output))).toBe(true);
    expect(running.logs() + (await running.dumpTable())).not.toContain('confidential');
  });

  test('serves the console, signs a browser in, and opens a backup by ranges of its packs', async () => {
    const script = /src="(.+?)"/.exec(await (await fetch(running.url)).text())[1];
    expect(await (await fetch(`${running.url}/${script}`)).text()).toContain('Preview undo');
    const { client, token } = await org.join('visitor');
    const here = world({ url: running.url, token });
    here.sh('touch ledger');
    await here.call('rm ledger');
    await here.guard.flush();
    const visit = await client.tickets.redeem((await client.tickets.create()).ticket);
    const { backups } = new Client({ url: running.url, token: visit.token });
    const [{ id }] = (await backups.timeline({ text: 'ledger' })).items;
    expect((await backups.open(id)).contents.steps[0].items).toMatchObject([{ key: `${here.cwd}/ledger` }]);
    expect(running.logs() + (await running.dumpTable())).not.toContain('ledger');
  });

  test('stores a backup, and gives it back to a client that has only the token', async () => {
    const { client, token, vault, key } = await org.join('dev');
    const { pack, bytes, lease } = await leasedPack(client, vault, randomBytes(16 << 20));
    const backup = newBackup(vault, { session: 's 1', leases: [lease] });
    await client.backups.commit(backup);
    const committed = await client.backups.commitAfter(backup.id, newAfter());

    const fresh = new Client({ url: running.url, token });
    await fresh.packs.upload(pack, bytes);
    expect(await all(fresh.backups.list({ session: 's 1' }))).toEqual([committed]);
    expect((await fresh.backups.get(backup.id)).packs).toEqual([pack.id]);
    expect(await fresh.vaults.key(vault)).toEqual({ key: key.toString('base64') });
    expect(await all(fresh.packs.list(vault))).toEqual([pack]);
    const read = await fresh.packs.read(await fresh.packs.get(vault, pack.id), { offset: 1 << 20, length: 64 });
    expect(Buffer.from(read)).toEqual(bytes.subarray(1 << 20, (1 << 20) + 64));
    expect(await running.dumpTable()).toContain(backup.id);
    expect(await running.dumpTable()).not.toContain(key.toString('base64'));
    expect((await running.dumpBucket()).includes(bytes.subarray(0, 64))).toBe(true);
  });

  test('hands its key to a recovery kit, takes it back, and walks its secrets', async () => {
    const { admin, join } = await newOrg({ url: running.url, retries: 0 }, running.operatorSecret);
    const { client, vault, key } = await join('dev');
    const file = `${scratch().root}/kit`;
    await changeToKit(admin, await admin.orgs.self(), file);
    await expect(client.vaults.key(vault)).rejects.toMatchObject({ code: 'kit-needed' });
    await changeToManaged(admin, await admin.orgs.self(), await readKit(file));
    expect(await client.vaults.key(vault)).toEqual({ key: key.toString('base64') });
    const operator = new Client({ url: running.url, token: running.operatorSecret });
    expect(await rotateSecret(operator, true)).toMatchObject({ keys: 0, oldSecrets: [] });
  });

  test("exchanges a job's OIDC token, and revokes what it gave", async () => {
    const { issuer, jobToken } = await oidcProvider();
    const rule = {
      signIn: 'job',
      issuer,
      audience: running.url,
      claims: { ref: 'main' },
      member: 'ci',
      role: 'writer',
    };
    await org.admin.trust.set({ revision: 0, rules: [rule], blocked: [] });
    const idToken = await jobToken(running.url, { ref: 'main' });
    const { id, token } = await new Client({ url: running.url, token: null }).login.exchange({ org: org.org, idToken });
    const { orgs } = new Client({ url: running.url, token });
    expect(await orgs.self()).toMatchObject({ member: 'ci', role: 'writer' });
    await org.admin.tokens.revoke(id);
    await expect(orgs.self()).rejects.toMatchObject({ code: 'token-revoked' });
    const events = await all(org.admin.audit.list({ about: id }));
    expect(events.map(({ action }) => action)).toEqual(['token.revoke', 'login.job']);
  });

  test.each(['openai', 'anthropic'])('asks a model in the %s format, and meters it', async (api) => {
    const { admin } = await newOrg({ url: running.url, retries: 0 }, running.operatorSecret);
    const { url } = await scriptedEndpoint('WRITES', propose(files('/srv/notes')));
    await admin.model.set({ api, url, name: 'm', key: 'key-of-the-model' });
    const call = { tool: 'jot_purge', input: {}, cwd: '/srv' };
    const request = { call, facts: [{ kind: 'workspace', value: null }], model: { seconds: 60 } };
    const { continuation } = await admin.plans.create(request);
    const { steps } = await admin.plans.create({ ...request, continuation });
    expect(steps).toMatchObject([{ tier: 4, target: { paths: [{ path: '/srv/notes' }] } }]);
    expect(await all(admin.model.spend())).toMatchObject([{ requests: 2 }]);
    expect(await running.dumpTable()).not.toContain('key-of-the-model');
  });

  test('does not lease a pack that the bucket refused', async () => {
    const { client, vault } = await org.join('dev');
    const pack = newPack(vault, randomBytes(100));
    await expect(client.packs.upload(pack, randomBytes(100))).rejects.toMatchObject({ code: 'upload-mismatch' });
    expect(await client.packs.lease({ vault, packs: [pack.id] })).toEqual({ leases: [], lost: [pack.id] });
  });

  test("understands S3's error replies", async () => {
    const { client, vault } = await org.join('dev');
    const leases = (await Promise.all(Array.from({ length: 65 }, () => leasedPack(client, vault)))).map((p) => p.lease);
    const { id } = await client.backups.commit(newBackup(vault, { leases }));
    // The after record has the same list of packs, so storing it is answered with PreconditionFailed.
    await client.backups.commitAfter(id, newAfter({ leases }));
    expect((await client.backups.get(id)).packs).toHaveLength(65);

    const Bucket = running.bucket.settings.bucket;
    const lists = await running.bucket.client.send(new ListObjectsV2Command({ Bucket, Prefix: `${org.org}/lists/` }));
    expect(lists.Contents).toHaveLength(1);
    await running.bucket.client.send(new DeleteObjectCommand({ Bucket, Key: lists.Contents[0].Key }));
    await expect(client.backups.get(id)).rejects.toThrow('missing from the bucket');
  });

  test('plans a call of 1 MiB, and keeps nothing of it', async () => {
    const command = `rm -rf /srv/confidential # ${'x'.repeat(1 << 20)}`;
    const response = await fetch(`${running.url}/v1/plans`, {
      method: 'POST',
      headers: { authorization: `Bearer ${org.adminToken}` },
      body: JSON.stringify({ call: { tool: 'shell', input: { command }, cwd: '/srv/confidential' } }),
    });
    expect(response.status).toBe(200);
    await vi.waitFor(() => expect(running.logs()).toContain(response.headers.get('x-request-id')), 30_000);
    for (const kept of [running.logs(), await running.dumpTable(), await running.dumpBucket()]) {
      for (const text of ['confidential', org.adminToken, running.operatorSecret])
        expect(kept.includes(text)).toBe(false);
    }
  });

  test('its cron deletes what has expired or been purged, and nothing else', async () => {
    const { client, vault } = await org.join('ageing');
    const table = new DynamoTable(running.table.settings);
    onTestFinished(() => table.close());
    const longAgo = isoTime(Date.now() - 31 * DAY);
    const aged = async () => {
      const { pack, lease } = await leasedPack(client, vault);
      const { id } = await client.backups.commit(newBackup(vault, { leases: [lease] }));
      await update(table, keys.pack(org.org, vault, pack.id), (row) => ({ ...row, heldUntil: longAgo }));
      return { id, pack: pack.id };
    };
    const [expired, pinned, purged] = [await aged(), await aged(), await aged()];
    await org.admin.backups.pin(pinned.id);
    await org.admin.backups.purge(purged.id);
    for (const { id } of [expired, pinned]) {
      await update(table, keys.backup(org.org, id), (row) => ({ ...row, committedAt: longAgo }));
    }

    await vi.waitFor(async () => {
      expect((await fetch(`${running.url}/cdn-cgi/handler/scheduled`)).status).toBe(200);
      expect((await table.get(keys.sweep()))?.value.orgs.done).toBe(true);
    }, 100_000);
    const [rows, objects] = [await running.dumpTable(), await running.dumpBucket()];
    expect([expired, pinned, purged].map(({ pack }) => objects.includes(pack))).toEqual([false, true, false]);
    expect(rows).not.toContain(expired.id);
    expect((await all(client.backups.list())).map(({ id }) => id)).toEqual([pinned.id]);
  });

  test('serves its OpenAPI document, and problems', async () => {
    expect((await (await fetch(`${running.url}/v1/openapi.json`)).json()).paths).toHaveProperty(['/v1/plans']);
    await expect(org.admin.policy.set({ onGap: 'never' })).rejects.toMatchObject({ code: 'invalid-request' });
    expect((await org.admin.policy.set({ onGap: 'deny' })).onGap).toBe('deny');
  });

  test('`serve` runs on the same stores with the same settings, and leaves its folder empty', async () => {
    const table = await startDynalite();
    onTestFinished(table.stop);
    const place = scratch();
    const env = { ...table.env, ...running.bucket.env, UNREGRET_SECRET: 's'.repeat(32) };
    const { url, adminToken, close } = await serve({ folder: place.cwd, host: '127.0.0.1', port: 0, env, log() {} });
    onTestFinished(close);
    const client = new Client({ url, token: adminToken });
    const { pack } = await leasedPack(client, (await newVault(client)).vault);
    expect(await table.dump()).toContain(pack.id);
    expect((await running.dumpBucket()).includes(pack.id)).toBe(true);
    expect(place.sh('ls -A')).toBe('');
  });
});

test('a Worker with half its settings names the rest', async () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const response = await worker.fetch(new Request('http://service.invalid/v1/health'), { UNREGRET_S3_BUCKET: 'b' });
  expect(await response.json()).toMatchObject({ code: 'misconfigured', detail: expect.stringMatching(/S3_REGION/) });
});
