import { createHash, randomBytes } from 'node:crypto';
import { S3 } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { minio, startMinio } from '../../../support/minio.ts';
import { awsWorld, callAs, uniqueName } from '../../../support/stores.ts';

describe.skipIf(!minio)('the s3 driver on MinIO', () => {
  let server: Awaited<ReturnType<typeof startMinio>>;
  let s3: S3;
  beforeAll(async () => {
    server = await startMinio();
    s3 = new S3({ ...server.settings, forcePathStyle: true, requestChecksumCalculation: 'WHEN_REQUIRED' });
  });
  afterAll(() => server.stop());

  async function start(objects: Record<string, string | Buffer> = { k: 'one' }) {
    const Bucket = uniqueName();
    await s3.createBucket({ Bucket });
    const put = (Key: string, Body: string | Buffer, more = {}) => s3.putObject({ Bucket, Key, Body, ...more });
    for (const [key, body] of Object.entries(objects)) await put(key, body);
    const keys = async () => ((await s3.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key }) => Key as string);
    const remove = async (...names: string[]) => {
      for (const Key of names) await s3.deleteObject({ Bucket, Key });
    };
    async function state() {
      const all = (await keys()).map(async (Key) => {
        const { Body, $metadata, ETag, LastModified, VersionId, ...head } = await s3.getObject({ Bucket, Key });
        const hash = createHash('sha256')
          .update(await Body.transformToByteArray())
          .digest('hex');
        const { TagSet } = await s3.getObjectTagging({ Bucket, Key });
        return { Key, hash, head, tags: TagSet.map(({ Key, Value }) => `${Key}=${Value}`).sort() };
      });
      return Promise.all(all);
    }
    return { here: awsWorld(server), Bucket, put, keys, remove, state };
  }
  const endings = ({ items }) => items.map(({ key, status }) => `${key.replace(/^.*?t-\w{8}/, '')} ${status}`);

  it("names an object's legal hold as not saved", async () => {
    const Bucket = uniqueName();
    await s3.createBucket({ Bucket, ObjectLockEnabledForBucket: true });
    await s3.putObject({ Bucket, Key: 'k', Body: 'one', ObjectLockLegalHoldStatus: 'ON', ChecksumAlgorithm: 'CRC32' });
    const { gaps } = await callAs(awsWorld(server), `aws s3 rm s3://${Bucket}/k`, async () => {});
    expect(gaps).toMatchObject([{ message: expect.stringContaining('retention and legal holds'), blocking: false }]);
  });

  it('brings back a bucket with its settings, odd keys, metadata, tags, and a large object in parts', async () => {
    const odd = ['a b+c%20&<.txt', '\u{1f600}', '\uff5e', 'folder/', 'q?version=1/x', 'line\nbreak'];
    const { here, Bucket, put, keys, remove, state } = await start(
      Object.fromEntries(odd.map((key) => [key, Buffer.from(key.endsWith('/') ? '' : key)])),
    );
    const described = {
      ContentType: 'text/x-a',
      CacheControl: 'no-cache',
      ContentEncoding: 'br',
      Expires: new Date(4e12),
      Metadata: { owner: 'a b' },
      Tagging: 'b=2&a=1 1',
    };
    await put('small', 'text', described);
    await put('large', randomBytes(9 * 1024 * 1024), described);
    const Statement = [
      { Effect: 'Allow', Principal: { AWS: ['*'] }, Action: ['s3:GetObject'], Resource: [`arn:aws:s3:::${Bucket}/*`] },
    ];
    await s3.putBucketPolicy({ Bucket, Policy: JSON.stringify({ Version: '2012-10-17', Statement }) });
    await s3.putBucketTagging({ Bucket, Tagging: { TagSet: [{ Key: 'team', Value: 'web' }] } });
    const Rules = [
      { ID: 'r', Status: 'Enabled' as const, Filter: { Prefix: 'tmp/' }, Expiration: { Date: new Date('2099-01-01') } },
    ];
    await s3.putBucketLifecycleConfiguration({ Bucket, LifecycleConfiguration: { Rules } });
    const settings = async () => [
      (await s3.getBucketPolicy({ Bucket })).Policy,
      (await s3.getBucketTagging({ Bucket })).TagSet,
      (await s3.getBucketLifecycleConfiguration({ Bucket })).Rules,
    ];
    const before = [await state(), await settings()];

    const protection = await callAs(here, `aws s3 rb s3://${Bucket} --force`, async () => {
      await remove(...(await keys()));
      await s3.deleteBucket({ Bucket });
    });
    expect(protection).toMatchObject({ coverage: 'full', gaps: [] });
    expect((await here.guard.undo()).items.filter(({ status }) => status !== 'exact')).toEqual([]);
    expect([await state(), await settings()]).toEqual(before);
    expect((await s3.headObject({ Bucket, Key: 'large' })).ETag).toMatch(/-2"$/);
  });

  it('saves only what a copy overwrites, removes what it added, and leaves later work', async () => {
    const { here, Bucket, put, state } = await start({ 'www/a': 'old', 'www/b': 'old', 'www/other': 'stays' });
    here.sh('mkdir -p site/deep; touch site/a site/b site/deep/new site/x.map');
    const { id } = await callAs(here, `aws s3 sync site s3://${Bucket}/www --exclude '*.map'`, async () => {
      for (const name of ['a', 'b', 'deep/new', 'x.map']) await put(`www/${name}`, 'new');
    });
    expect(here.unregret(['show', id, '--json']).json().steps[0].count).toBe(3);
    await put('www/b', 'later');
    expect(endings(await here.guard.undo())).toEqual(['/www/a exact', '/www/b conflict', '/www/deep/new exact']);
    expect((await state()).map(({ Key, head }) => [Key, head.ContentLength])).toEqual([
      ['www/a', 3],
      ['www/b', 5],
      ['www/other', 5],
      ['www/x.map', 3],
    ]);
  });

  it('puts tags back without a new version, and hands over an erased version', async () => {
    const { here, Bucket, put } = await start({});
    await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Enabled' } });
    const [first, second] = [await put('k', 'first'), await put('k', 'second', { Tagging: 'a=1' })];
    await callAs(here, `aws s3api delete-object-tagging --bucket ${Bucket} --key k`, () =>
      s3.deleteObjectTagging({ Bucket, Key: 'k' }),
    );
    expect(endings(await here.guard.undo())).toEqual(['/k exact']);
    expect(await s3.getObject({ Bucket, Key: 'k' })).toMatchObject({ VersionId: second.VersionId, TagCount: 1 });

    const { id } = await callAs(
      here,
      `aws s3api delete-object --bucket ${Bucket} --key k --version-id ${first.VersionId}`,
      () => s3.deleteObject({ Bucket, Key: 'k', VersionId: first.VersionId }),
    );
    expect(endings(await here.guard.undo())).toEqual([`?version=${first.VersionId}/k manual`]);
    here.unregret(['export', id, 'out']);
    expect(here.sh('cat out/s3-0/*.bin')).toContain('first');
  });

  it.each(['a+b c', ' --recursive'])(
    'saves the older version that `rm %s` erases while versioning is suspended',
    async (rest) => {
      const { here, Bucket, put, remove } = await start({ 'a+b c': 'from before versioning' });
      await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Enabled' } });
      await put('a+b c', 'current');
      await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Suspended' } });
      const command = rest.startsWith(' ') ? `aws s3 rm s3://${Bucket}${rest}` : `aws s3 rm 's3://${Bucket}/${rest}'`;
      const { id } = await callAs(here, command, () => remove('a+b c'));
      expect((await s3.listObjectVersions({ Bucket })).Versions).toHaveLength(1);
      expect(endings(await here.guard.undo())).toEqual(['/a+b c exact', '?version=null/a+b c manual']);
      here.unregret(['export', id, 'out']);
      expect(here.sh('cat out/s3-0/*.bin')).toContain('from before versioning');
    },
  );

  it("follows the call's profile, whatever the environment of the undo says", async () => {
    const { here, Bucket, remove, keys } = await start();
    const { endpoint, credentials } = server.settings;
    here.sh(String.raw`mkdir ~/.aws
      printf '\xef\xbb\xbf[profile "my work"]\r\n# note\r\nServices = local\r\n[services local]\r\ns3 =\r\n  endpoint_url = ${endpoint}\r\n' >~/.aws/config
      printf '[my work]\nAWS_ACCESS_KEY_ID=${credentials.accessKeyId}\naws_secret_access_key = ${credentials.secretAccessKey}\n' >~/.aws/credentials`);
    here.configure({ neverCapture: { hosts: ['*.com'] } });
    delete here.env.AWS_ENDPOINT_URL;
    here.env.AWS_SECRET_ACCESS_KEY = 'of-another-account';
    const { id, coverage } = await callAs(here, `aws s3 rm s3://${Bucket}/k --profile 'my work'`, () => remove('k'));
    expect(coverage).toBe('full');
    expect(here.unregret(['show', id, '--json']).stdout).not.toContain(credentials.secretAccessKey);
    const undone = here.unregret(['undo', '--yes'], {
      env: { AWS_ENDPOINT_URL: 'http://127.0.0.1:1', AWS_PROFILE: 'none' },
    });
    expect(undone).toMatchObject({ status: 0, stderr: '' });
    expect(await keys()).toEqual(['k']);
  });

  it.each([
    ['AWS_SECRET_ACCESS_KEY=wrong-1', {}, 'unreachable'],
    ['unset AWS_ACCESS_KEY_ID;', {}, 'unreachable'],
    ['unset AWS_ACCESS_KEY_ID; AWS_CONFIG_FILE=own', {}, 'refused'],
    ['', { neverCapture: { hosts: ['127.*'] } }, 'excluded'],
  ])('stops `%s aws s3 rm` under %j as %s', async (start_, settings, code) => {
    const { here, Bucket } = await start();
    here.configure(settings).sh(`printf '[default]\\ncredential_process = touch ran\\n' >own`);
    const protection = await callAs(here, `${start_} aws s3 rm s3://${Bucket} --recursive`, async () => {});
    expect(protection).toMatchObject({ action: 'ask', gaps: [{ code, blocking: true }] });
    expect(here.sh('ls')).toBe('own\n');
  });
});
