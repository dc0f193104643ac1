import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { decodeJwt } from 'jose';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openLocal, type ServeOptions, serve } from '../../functions/node.ts';
import { partitions } from '../../functions/records/keys.ts';
import { SqliteTable } from '../../functions/storage/sqlite.ts';
import { Client } from '../../sdk/client/index.ts';
import { scratch } from '../support/scratch.ts';
import { all, leasedPack, newBackup, newOrg, newVault, OPERATOR_SECRET } from '../support/service.ts';

const newFolder = () => path.join(scratch().root, 'state/service');

async function start(options: Partial<ServeOptions> = {}) {
  const running = await serve({ folder: newFolder(), host: '127.0.0.1', port: 0, env: {}, log() {}, ...options });
  onTestFinished(running.close);
  return running;
}

async function save(client: Client) {
  const { vault, key } = await newVault(client);
  const { pack, bytes, lease } = await leasedPack(client, vault, randomBytes(3 << 20));
  const { id } = await client.backups.commit(newBackup(vault, { leases: [lease] }));
  return async (later: Client) => {
    expect((await later.backups.get(id)).packs).toEqual([pack.id]);
    expect(await later.vaults.key(vault)).toEqual({ key: key.toString('base64') });
    const read = await later.packs.read(await later.packs.get(vault, pack.id), { offset: 5, length: 2 << 20 });
    expect(Buffer.compare(read, bytes.subarray(5, 5 + (2 << 20)))).toBe(0);
  };
}

describe('openLocal', () => {
  test('keeps its token and its backups from one start to the next, in a private folder', async () => {
    const folder = newFolder();
    const first = await openLocal(folder);
    const expectSaved = await save(new Client(first));
    await first.close();

    const second = await openLocal(folder);
    onTestFinished(second.close);
    expect(second.token).toBe(first.token);
    await expectSaved(new Client(second));
    expect(decodeJwt(second.token)).toMatchObject({ sub: 'local', role: 'admin' });
    expect(decodeJwt(second.token).exp).toBeGreaterThan(Date.UTC(7000) / 1000);
    expect(statSync(folder).mode & 0o777).toBe(0o700);
    for (const name of ['secret', 'table.sqlite', 'table.sqlite-wal']) {
      expect(statSync(path.join(folder, name)).mode & 0o777).toBe(0o600);
    }
  });

  test('refuses to start without the secret that opens its backups, and starts once that is back', async () => {
    const folder = newFolder();
    const first = await openLocal(folder);
    await first.close();
    const file = path.join(folder, 'secret');
    const secret = readFileSync(file);

    rmSync(file);
    await expect(openLocal(folder)).rejects.toThrow(`${file} is missing`);
    writeFileSync(file, 'another');
    await expect(openLocal(folder)).rejects.toThrow('not the one that this store was set up with');
    writeFileSync(file, secret);
    const again = await openLocal(folder);
    onTestFinished(again.close);
    expect(again.token).toBe(first.token);
  });

  test('processes that race at a first start share one organisation, and lose no write', async () => {
    const { root, env } = scratch();
    const repository = path.resolve(import.meta.dirname, '../..');
    const contents = `
      import { once } from 'node:events';
      import { openLocal } from './functions/node.ts';
      import { Client } from './sdk/client/index.ts';
      console.log('loaded');
      await once(process.stdin.resume(), 'end');
      const local = await openLocal(process.argv[2]);
      for (let count = 0; count < 20; count++) await new Client({ ...local, retries: 0 }).tokens.create({ role: 'agent', member: 'ci' });
      console.log(local.token);
      await local.close();`;
    const script = path.join(root, 'racer.mjs');
    await build({
      stdin: { contents, resolveDir: repository },
      outfile: script,
      bundle: true,
      format: 'esm',
      platform: 'node',
      banner: {
        js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
      },
      external: ['libsql', './storage/cloud.ts', './http/openapi.ts', './http/listen.ts'],
    });
    symlinkSync(path.join(repository, 'node_modules'), path.join(root, 'node_modules'));

    const folder = path.join(root, 'service');
    const racers = Array.from({ length: 4 }, () => promisify(execFile)(process.execPath, [script, folder], { env }));
    await Promise.all(racers.map((racer) => Promise.race([racer, once(racer.child.stdout, 'data')])));
    for (const { child } of racers) child.stdin.end();
    const tokens = new Set((await Promise.all(racers)).map(({ stdout }) => stdout.split('\n')[1]));

    expect(tokens.size).toBe(1);
    const table = await SqliteTable.open(path.join(folder, 'table.sqlite'));
    onTestFinished(() => table.close());
    const orgs = await table.query(partitions.orgs(), { limit: 10 });
    expect(orgs).toHaveLength(1);
    expect(await table.query(partitions.tokens(orgs[0].sort), { limit: 100 })).toHaveLength(4 * 20 + 1);
  });
});

describe('serve', () => {
  test('shows the admin token once, serves packs itself, and leaves the globals alone', async () => {
    const globals = [Request, Response];
    const folder = newFolder();
    const first = await start({ folder });
    const expectSaved = await save(new Client({ url: first.url, token: first.adminToken }));
    await first.close();

    const second = await start({ folder });
    expect(second.adminToken).toBeUndefined();
    await expectSaved(new Client({ url: second.url, token: first.adminToken }));
    expect([Request, Response]).toEqual(globals);
  });

  test('a start that finds its port taken does not use up the token', async () => {
    const port = Number(new URL((await start()).url).port);
    const folder = newFolder();
    await expect(start({ folder, port })).rejects.toThrow(`port ${port} of 127.0.0.1: another program has it`);
    expect((await start({ folder })).adminToken).toMatch(/^ey/);
  });

  test('takes the operator secret and the public URL from the environment', async () => {
    const publicUrl = 'https://proxy.invalid/unregret';
    const { url } = await start({ env: { UNREGRET_OPERATOR_SECRET: OPERATOR_SECRET, UNREGRET_PUBLIC_URL: publicUrl } });
    const proxy = async (request: Request) => {
      const { method, headers } = request;
      const body = request.body && (await request.arrayBuffer());
      return fetch(request.url.replace(publicUrl, url), { method, headers, body });
    };
    const { client, vault } = await (await newOrg({ url: publicUrl, fetch: proxy }, OPERATOR_SECRET)).join('ci');
    const { pack } = await leasedPack(client, vault);
    expect(await all(client.packs.list(vault))).toEqual([pack]);
    expect((await client.packs.get(vault, pack.id)).url).toMatch(`${publicUrl}/v1/blobs/`);
  });

  test('answers an oversize body with 413, whether or not its length is declared', async () => {
    const { url, adminToken } = await start();
    const headers = { authorization: `Bearer ${adminToken}` };
    const bytes = Buffer.alloc(1 << 20, ' ');
    for (const body of [bytes, new Blob([bytes]).stream()]) {
      const response = await fetch(`${url}/v1/tokens`, { method: 'POST', headers, body, duplex: 'half' });
      expect(await response.json()).toMatchObject({ status: 413, code: 'too-large' });
    }
  });

  test.each([
    [{ UNREGRET_S3_BUCKET: 'backups' }, /also set UNREGRET_SECRET, UNREGRET_DYNAMODB_TABLE, .*UNREGRET_S3_REGION/],
    [{ UNREGRET_SECRET: 'short' }, /UNREGRET_SECRET must be 32 or more/],
    [{ UNREGRET_PUBLIC_URL: 'backups' }, /UNREGRET_PUBLIC_URL must be a URL/],
  ])('names what is wrong with %j', (env, message) => expect(start({ env })).rejects.toThrow(message));
});
