import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { serve } from '../../functions/node.ts';
import { keys } from '../../functions/records/keys.ts';
import { DAY, isoTime } from '../../functions/service.ts';
import { DynamoTable } from '../../functions/storage/dynamodb.ts';
import { update } from '../../functions/storage/update.ts';
import worker from '../../functions/worker.ts';
import { Client } from '../../sdk/client/index.ts';
import { startDynalite } from '../support/dynalite.ts';
import { scratch } from '../support/scratch.ts';
import { all, leasedPack, newBackup, newOrg, newVault } from '../support/service.ts';
import { minio, startWorker } from '../support/worker.ts';
import { conformance } from './conformance/suite.ts';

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

  conformance(() => running);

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
