import { randomBytes } from 'node:crypto';
import { DeleteObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { beforeAll, expect, test, vi } from 'vitest';
import { Client } from '../../../sdk/client/index.ts';
import { changeToKit, changeToManaged } from '../../../sdk/vault/custody/change.ts';
import { readKit } from '../../../sdk/vault/custody/kit-file.ts';
import { rotateSecret } from '../../../sdk/vault/custody/secret.ts';
import { files, propose, scriptedEndpoint } from '../../support/model/endpoint.ts';
import { oidcProvider } from '../../support/oidc.ts';
import { plainBackup } from '../../support/plain.ts';
import { scratch } from '../../support/scratch.ts';
import { all, leasedPack, newAfter, newBackup, newOrg, newPack } from '../../support/service.ts';
import type { Deployed } from '../../support/worker.ts';
import { world } from '../../support/world.ts';

/** What a deployed service must do, whatever runs it. The tests reach it only over HTTP, and look into its stores. */
export function conformance(deployed: () => Deployed): void {
  let running: Deployed;
  let org: Awaited<ReturnType<typeof newOrg>>;
  beforeAll(async () => {
    running = deployed();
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

  test('serves its OpenAPI document, and problems', async () => {
    expect((await (await fetch(`${running.url}/v1/openapi.json`)).json()).paths).toHaveProperty(['/v1/plans']);
    await expect(org.admin.policy.set({ onGap: 'never' })).rejects.toMatchObject({ code: 'invalid-request' });
    expect((await org.admin.policy.set({ onGap: 'deny' })).onGap).toBe('deny');
  });
}
