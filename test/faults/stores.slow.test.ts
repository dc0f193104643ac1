import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { serve } from '../../functions/node.ts';
import { SIGNED_URL_SECONDS } from '../../functions/storage/blobs.ts';
import { S3Blobs } from '../../functions/storage/s3.ts';
import { startDynalite } from '../support/dynalite.ts';
import { minio, startMinio } from '../support/minio.ts';
import { seeded } from '../support/random.ts';
import { all, newOrg, OPERATOR_SECRET } from '../support/service.ts';
import { world } from '../support/world.ts';
import { Ledger } from './rig/ledger.ts';
import { PATIENCE } from './rig/processes.ts';
import { type Fault, faultyProxy } from './rig/proxy.ts';

describe.skipIf(!minio)('on S3 and DynamoDB', () => {
  let bucket: Awaited<ReturnType<typeof startMinio>>;
  let table: Awaited<ReturnType<typeof startDynalite>>;
  beforeAll(async () => {
    [bucket, table] = await Promise.all([startMinio(), startDynalite()]);
  });
  afterAll(() => Promise.all([bucket?.stop(), table?.stop()]));

  /** The service, with a proxy before each store. The client's packs pass through the bucket's too. */
  async function setUp() {
    const faults: Partial<Record<'s3' | 'dynamodb', Parameters<typeof faultyProxy>[1]>> = {};
    const s3 = await faultyProxy(bucket.settings.endpoint, (request) => faults.s3?.(request));
    const dynamodb = await faultyProxy(table.settings.endpoint, (request) => faults.dynamodb?.(request));
    const env = {
      ...bucket.env,
      ...table.env,
      UNREGRET_S3_ENDPOINT: s3.url,
      UNREGRET_DYNAMODB_ENDPOINT: dynamodb.url,
      UNREGRET_SECRET: 'the-master-secret-of-the-fault-tests',
      UNREGRET_OPERATOR_SECRET: OPERATOR_SECRET,
    };
    const here = world(null);
    const { url, close } = await serve({ folder: here.root, host: '127.0.0.1', port: 0, env, log: () => {} });
    onTestFinished(close);
    const { admin } = await newOrg({ url }, OPERATOR_SECRET);
    here.configure({ url, token: (await admin.tokens.create({ role: 'agent', member: 'dev' })).token });
    const upload = () => vi.waitFor(() => here.guard.flush(), PATIENCE);
    return { faults, s3, dynamodb, admin, upload, ledger: new Ledger(here) };
  }

  it('stores that throttle, fail, time out, and lose the replies to writes', async () => {
    const { faults, s3, dynamodb, admin, upload, ledger } = await setUp();
    for (const store of ['s3', 'dynamodb'] as const) {
      const random = seeded(store === 's3' ? 1 : 2);
      // The first writes meet each fault in turn, so that none depends on the order in which requests come. The first
      // that is dropped is sent again and gets through. The next uses up all its attempts.
      const sure: (Fault | undefined)[] = ['drop', undefined, 'throttle', 'drop', 'fail', 'reset'];
      if (store === 'dynamodb') sure.push('stall');
      faults[store] = ({ writes }) => {
        if (writes && sure.length > 0) return sure.shift();
        if (writes && random.chance(0.3)) return 'drop';
        return random.chance(0.1) ? random.pick(['throttle', 'fail', 'reset'] as const) : undefined;
      };
    }
    const ids: string[] = [];
    for (let call = 0; call < 5; call++) {
      ids.unshift((await ledger.call()).id);
      await upload();
    }
    faults.s3 = faults.dynamodb = undefined;
    expect(s3.seen.slice(0, 3)).toEqual(['drop', 'PUT 200', 'PUT 412']);
    expect(s3.seen).toEqual(expect.arrayContaining(['throttle', 'fail', 'reset']));
    expect(dynamodb.seen).toEqual(expect.arrayContaining(['throttle', 'drop', 'stall']));
    expect(await all(admin.backups.list())).toMatchObject(ids.map((id) => ({ id, after: { changed: 5 } })));
    await ledger.expectAllRestore();
  });

  it('a signed URL that expires while its pack is on the way', async () => {
    const { faults, s3, upload, ledger } = await setUp();
    const { signUpload } = S3Blobs.prototype;
    const spy = vi.spyOn(S3Blobs.prototype, 'signUpload');
    onTestFinished(() => spy.mockRestore());
    // The second pack's URL has a second left, and its bytes take longer than that.
    spy.mockImplementationOnce(signUpload).mockImplementationOnce(function (this: S3Blobs, key, content, now) {
      return signUpload.call(this, key, content, now - (SIGNED_URL_SECONDS - 1) * 1000);
    });
    faults.s3 = ({ writes }) => (writes && spy.mock.calls.length === 2 ? sleep(2500, undefined) : undefined);
    await ledger.call(ledger.prepare({ bytes: 8_700_000 }));
    await upload();
    expect(s3.seen.filter((answer) => answer.startsWith('PUT')).slice(0, 3)).toEqual(['PUT 200', 'PUT 403', 'PUT 200']);
    await ledger.expectAllRestore();
  });
});
