import { beforeAll, describe } from 'vitest';
import { type Deployed, minio, startServe } from '../../support/worker.ts';
import { conformance } from './suite.ts';

// worker.test.ts runs the same tests inside workerd.
describe.skipIf(!minio)('on Node, with DynamoDB and S3', () => {
  let running: Deployed;
  beforeAll(async () => {
    running = await startServe();
    return running.stop;
  });
  conformance(() => running);
});
