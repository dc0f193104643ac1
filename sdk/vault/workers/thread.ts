import { parentPort, workerData } from 'node:worker_threads';
import { VaultCipher } from '../../../shared/format/cipher.ts';
import { blockingPrimitives } from '../../system/primitives.ts';
import { type Job, runJob } from './jobs.ts';

/** The entry point of each worker thread. Answers jobs in order, and exits on any error. */

const cipher = new VaultCipher(workerData, blockingPrimitives);
let turn = Promise.resolve();

parentPort?.on('message', (job: Job) => {
  turn = turn.then(async () => {
    const parcel = await runJob(cipher, job);
    parentPort?.postMessage(parcel, [parcel.bytes.buffer as ArrayBuffer]);
  });
});
