import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import tls from 'node:tls';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startDynalite } from '../../support/dynalite.ts';
import { startMinio } from '../../support/minio.ts';
import { expectUndone, pythonModule, pythonsWithLibraries, pythonWorld } from '../../support/python.ts';
import { Scratch } from '../../support/scratch.ts';
import { startProgram } from '../../support/server-program.ts';

const place = new Scratch();
let api: Awaited<ReturnType<typeof startProgram>>;
let store: Awaited<ReturnType<typeof startMinio>>;
let tables: Awaited<ReturnType<typeof startDynalite>>;
/** The same API over TLS, with a certificate that only the program is told to trust. */
let secure: tls.Server;

beforeAll(async () => {
  const script = path.resolve(import.meta.dirname, '../../support/rest-server.mjs');
  api = await startProgram({
    command: (port) => [process.execPath, script, `${port}`],
    env: {},
    readyPath: '/control',
  });
  [store, tables] = [await startMinio(), await startDynalite()];
  place.sh(
    'openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key -out cert',
  );
  const [key, cert] = ['key', 'cert'].map((name) => fs.readFileSync(`${place.cwd}/${name}`));
  secure = tls.createServer({ key, cert }, (socket) => {
    const plain = net.connect(Number(new URL(api.url).port), '127.0.0.1');
    socket
      .on('error', () => plain.destroy())
      .pipe(plain.on('error', () => socket.destroy()))
      .pipe(socket);
  });
  await once(secure.listen(0, '127.0.0.1'), 'listening');
});
afterAll(async () => {
  secure?.close();
  await Promise.all([api?.stop(), store?.stop(), tables?.stop()]);
  place.remove();
});

const ask = async (route: string, method = 'GET', body?: object) => {
  const headers = { authorization: 'Bearer tok_0123456789', connection: 'close' };
  return (await fetch(api.url + route, { method, headers, body: body && JSON.stringify(body) })).json();
};

/** Each defines `send(method, url, body)`, with `headers` and the authority `ca`. */
const CLIENTS = {
  urllib: `
    import urllib.request as u
    def send(method, url, body): u.urlopen(u.Request(url, body and json.dumps(body).encode(), {**headers, 'Content-Type': 'application/json'}, method=method), context=context).read()`,
  requests: `
    import requests
    def send(method, url, body): requests.request(method, url, json=body, headers=headers, verify=ca).raise_for_status()`,
  httpx: `
    import httpx
    def send(method, url, body): httpx.request(method, url, json=body, headers=headers, verify=context).raise_for_status()`,
  'httpx with asyncio': `
    import httpx
    async def sending(method, url, body):
      async with httpx.AsyncClient(verify=context) as client: (await client.request(method, url, json=body, headers=headers)).raise_for_status()
    def send(*args): asyncio.run(sending(*args))`,
  aiohttp: `
    import aiohttp
    async def sending(method, url, body):
      async with aiohttp.ClientSession(raise_for_status=True) as client: await (await client.request(method, url, json=body, headers=headers, ssl=context)).read()
    def send(*args): asyncio.run(sending(*args))`,
};

describe.each(pythonsWithLibraries())('Python %s', (_, python) => {
  const cases = Object.entries(CLIENTS).flatMap(([name, code]) =>
    ['http', 'https'].map((scheme) => [name, scheme, code]),
  );
  test.each(cases)('what %s overwrites over %s is undone', async (_, scheme, code) => {
    const here = pythonWorld(python);
    await ask('/control', 'PUT', {});
    for (const title of ['one', 'two']) await ask('/pages', 'POST', { title, body: 'é' });
    const origin = scheme === 'http' ? api.url : `https://localhost:${(secure.address() as net.AddressInfo).port}`;
    const job = `
    import asyncio, json, ssl
    ca, headers = '${place.cwd}/cert', {'Authorization': 'Bearer tok_0123456789'}; context = ssl.create_default_context(cafile=ca)${code}
    send('GET', '${origin}/pages', None); send('PUT', '${origin}/pages/1', {'title': 'x'}); send('PATCH', '${origin}/pages/2', {'body': 'y'})`;
    const state = async () => (await ask('/pages')).map(({ updated_at: _, ...page }) => page);
    await expectUndone(here, pythonModule(here, job), state);
  });

  const client = (service: string, endpoint: string) => `
    import boto3, io, warnings; warnings.simplefilter('ignore')
    aws = boto3.client('${service}', endpoint_url='${endpoint}', region_name='us-east-1', aws_access_key_id='minio-user', aws_secret_access_key='minio-secret-key')`;

  test("what boto3 does to a bucket is undone, with the program's own keys", async () => {
    const here = pythonWorld(python);
    for (const Key of ['a', 'b c', 'd', 'e'])
      await store.client.send(new PutObjectCommand({ Bucket: 'unregret', Key, Body: Key }));
    const job = `${client('s3', store.settings.endpoint)}
    aws.delete_object(Bucket='unregret', Key='a'); aws.upload_fileobj(io.BytesIO(b'new'), 'unregret', 'b c')
    aws.delete_objects(Bucket='unregret', Delete={'Objects': [{'Key': 'd'}]}); aws.put_object(Bucket='unregret', Key='f', Body=b'new')`;
    await expectUndone(here, pythonModule(here, job), async () => String(await store.dump()));
  });

  test('what boto3 does to a table is undone', async () => {
    const here = pythonWorld(python);
    const start = `${client('dynamodb', tables.settings.endpoint)}; name = dict(TableName='t${here.root.slice(-6)}')`;
    const fill = `${start}
    aws.create_table(**name, KeySchema=[{'AttributeName': 'id', 'KeyType': 'HASH'}], AttributeDefinitions=[{'AttributeName': 'id', 'AttributeType': 'S'}], BillingMode='PAY_PER_REQUEST')
    aws.get_waiter('table_exists').wait(**name, WaiterConfig={'Delay': 1})
    for id in 'abc': aws.put_item(**name, Item={'id': {'S': id}, 'n': {'N': '1'}})`;
    here.sh(pythonModule(here, fill, 'fill'));
    const scan = pythonModule(
      here,
      `${start}\n    print(sorted(sorted(map(str, item.items())) for item in aws.scan(**name)['Items']))`,
      'scan',
    );
    const job = `${start}\n    aws.delete_item(**name, Key={'id': {'S': 'a'}}); aws.put_item(**name, Item={'id': {'S': 'b'}})`;
    await expectUndone(here, pythonModule(here, job), () => here.sh(scan));
    expect(here.sh(scan)).toContain("'a'");
  });
});
