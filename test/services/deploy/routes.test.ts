import { beforeAll, describe, expect, test } from 'vitest';
import { ROUTES } from '../../../functions/routes/index.ts';
import { prepareRequest } from '../../functions/conformance/requests.ts';
import { type Deployed, minio, startServe, startWorker } from '../../support/worker.ts';

describe.skipIf(!minio).each([
  ['Node', startServe],
  ['workerd', startWorker],
])('on %s, with DynamoDB and S3', (_, start) => {
  let running: Deployed;
  beforeAll(async () => {
    running = await start();
    return running.stop;
  });

  test.each(ROUTES)('$name answers as the API says', async (route) => {
    const response = await (await prepareRequest(running, route))();
    const text = await response.text();
    expect(response.status, text).toBe(route.status ?? 200);
    expect(response.headers.get('x-request-id')).toBeTruthy();
    if (route.bytes !== 'reply') expect(route.reply.safeParse(JSON.parse(text)).error).toBeUndefined();
  });
});
