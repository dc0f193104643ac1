import fs from 'node:fs';
import { S3 } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startDynalite } from '../../../support/dynalite.ts';
import { minio, startMinio } from '../../../support/minio.ts';
import { nodeWorld, program, succeed } from '../../../support/node-probe.ts';
import { uniqueName } from '../../../support/stores.ts';

/** The endpoint and the keys are in the program alone. */
function client(name: string, { endpoint, region, credentials }): string {
  const settings = JSON.stringify({ endpoint, region, credentials, forcePathStyle: true });
  return `process.removeAllListeners('warning');
    const aws = new (require('@aws-sdk/client-${name.toLowerCase()}').${name})(${settings});`;
}

describe.skipIf(!minio)("a Node program's requests to S3", () => {
  let server: Awaited<ReturnType<typeof startMinio>>;
  let s3: S3;
  beforeAll(async () => {
    server = await startMinio();
    s3 = new S3({ ...server.settings, forcePathStyle: true });
  });
  afterAll(() => server.stop());

  async function fill(...keys: string[]) {
    const Bucket = uniqueName();
    await s3.createBucket({ Bucket });
    for (const Key of keys) await s3.putObject({ Bucket, Key, Body: `content of ${Key}` });
    return Bucket;
  }
  async function state() {
    const lines: string[] = [];
    for (const { Name: Bucket } of (await s3.listBuckets({})).Buckets) {
      const { Contents = [] } = await s3.listObjectsV2({ Bucket });
      lines.push(Bucket, ...Contents.map(({ Key, ETag }) => `${Bucket}/${Key} ${ETag}`));
    }
    return lines;
  }
  const script = (body: string) => `${client('S3', server.settings)} (async () => { ${body} })();`;

  it('are undone: puts, copies, uploads in parts, deletes of one and of many, and buckets', async () => {
    const here = nodeWorld();
    const odd = `a <b> & "c" +é%20/d`;
    const [Bucket, doomed] = [await fill('put', 'copy', 'parts', 'one', odd, 'many', 'stays'), await fill('last')];
    const before = await state();
    const source = script(`const Bucket = '${Bucket}';
      await aws.putObject({ Bucket, Key: 'put', Body: 'other' });
      await aws.putObject({ Bucket, Key: 'new', Body: require('fs').createReadStream(__filename) });
      await aws.copyObject({ Bucket, Key: 'copy', CopySource: Bucket + '/stays' });
      const upload = { Bucket, Key: 'parts', UploadId: (await aws.createMultipartUpload({ Bucket, Key: 'parts' })).UploadId };
      const { ETag } = await aws.uploadPart({ ...upload, PartNumber: 1, Body: 'part' });
      await aws.completeMultipartUpload({ ...upload, MultipartUpload: { Parts: [{ ETag, PartNumber: 1 }] } });
      await aws.deleteObject({ Bucket, Key: 'one' });
      await aws.deleteObjects({ Bucket, Delete: { Objects: [{ Key: '${odd}' }, { Key: 'many' }, { Key: 'put' }] } });
      await aws.deleteObject({ Bucket: '${doomed}', Key: 'last' });
      await aws.deleteBucket({ Bucket: '${doomed}' });
      await aws.createBucket({ Bucket: 'made' });
      await aws.putObject({ Bucket: 'made', Key: 'inside', Body: 'x' });`);
    await succeed(here, program(here, 'tidy.cjs', source));
    expect((await state()).filter((line) => line.startsWith(`${Bucket}/`) && before.includes(line))).toHaveLength(1);

    await here.forgetLocalCopies();
    const [{ id }] = here.unregret(['list', '--json']).json();
    const outputs = [
      ['show', id],
      ['show', id, '--json'],
      ['undo', '--yes'],
    ].map((args) => here.unregret(args));
    expect(JSON.stringify(outputs)).not.toContain(server.settings.credentials.secretAccessKey);
    expect(await state()).toEqual(before);
    expect(outputs.at(-1)).toMatchObject({ status: 0 });
  });

  it('keep no secret that a profile holds', async () => {
    const here = nodeWorld();
    const Bucket = await fill('one');
    const before = await state();
    const { accessKeyId, secretAccessKey } = server.settings.credentials;
    const profile = (secret: string) => {
      fs.mkdirSync(`${here.home}/.aws`, { recursive: true });
      const text = `[work]\naws_access_key_id = ${accessKeyId}\naws_secret_access_key = ${secret}\n`;
      fs.writeFileSync(`${here.home}/.aws/credentials`, text);
    };
    profile(secretAccessKey);
    await succeed(
      here,
      program(here, 'tidy.cjs', script(`await aws.deleteObject({ Bucket: '${Bucket}', Key: 'one' });`)),
    );
    profile('another');
    expect(here.unregret(['undo', '--yes']).status).not.toBe(0);
    profile(secretAccessKey);
    here.unregret(['undo', '--yes']);
    expect(await state()).toEqual(before);
  });
});

describe("a Node program's requests to DynamoDB", () => {
  let server: Awaited<ReturnType<typeof startDynalite>>;
  beforeAll(async () => {
    server = await startDynalite();
  });
  afterAll(() => server.stop());

  const script = (body: string) => `${client('DynamoDB', server.settings)}
    const TableName = 'unregret', Key = (n) => ({ pk: { S: 'é' + n }, sk: { S: 'x' } });
    (async () => { ${body} })();`;
  const state = async () =>
    (await server.dump())
      .split('\n')
      .map((line) => [...line].sort().join(''))
      .sort();

  it.each([
    [
      'items and batches',
      `await aws.putItem({ TableName, Item: Key(1) });
      await aws.updateItem({ TableName, Key: Key(2), UpdateExpression: 'REMOVE v' });
      await aws.deleteItem({ TableName, Key: Key(3) });
      await aws.batchWriteItem({ RequestItems: { [TableName]: [{ DeleteRequest: { Key: Key(2) } }, { PutRequest: { Item: Key(9) } }] } });`,
    ],
    [
      'a table',
      'await aws.deleteItem({ TableName, Key: Key(1) }); await aws.deleteTable({ TableName }); await new Promise((done) => setTimeout(done, 1000));',
    ],
  ])('are undone: %s', async (_, body) => {
    const here = nodeWorld();
    const fill =
      'for (const n of [1, 2, 3, 4]) await aws.putItem({ TableName, Item: { ...Key(n), v: { N: String(n) } } });';
    here.sh(program(here, 'fill.cjs', script(fill)));
    const before = await state();
    await succeed(here, program(here, 'tidy.cjs', script(body)));
    expect(await state().catch(() => [])).not.toEqual(before);
    expect(await here.guard.undo()).toMatchObject({ ok: true });
    expect(await state()).toEqual(before);
  });
});
