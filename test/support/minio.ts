import { CreateBucketCommand, GetObjectCommand, paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import { vi } from 'vitest';
import { clientConfig } from '../../functions/storage/aws.ts';
import { needs } from './programs.ts';
import { startProgram } from './server-program.ts';

/** For `describe.skipIf(!minio)`. */
export const minio = needs('minio', 'micromamba install -c conda-forge minio-server');

/** S3's protocol on loopback, with one empty bucket. */
export async function startMinio(env: Record<string, string> = {}) {
  const credentials = { accessKeyId: 'minio-user', secretAccessKey: 'minio-secret-key' };
  const program = await startProgram({
    command: (port) => [minio as string, 'server', 'data', '--quiet', '--address', `127.0.0.1:${port}`],
    env: {
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_UPDATE: 'off',
      MINIO_BROWSER: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
      ...env,
    },
    readyPath: '/minio/health/cluster',
  });
  const settings = { bucket: 'unregret', region: 'us-east-1', endpoint: program.url, credentials };
  const client = new S3Client({ ...clientConfig(settings), forcePathStyle: true });
  const Bucket = settings.bucket;
  const stop = async () => {
    client.destroy();
    await program.stop();
  };
  await vi
    .waitFor(() => client.send(new CreateBucketCommand({ Bucket })), 60_000)
    .catch((error) => stop().then(() => Promise.reject(error)));

  return {
    settings,
    client,
    stop,
    env: {
      UNREGRET_S3_BUCKET: Bucket,
      UNREGRET_S3_REGION: settings.region,
      UNREGRET_S3_ENDPOINT: settings.endpoint,
      UNREGRET_S3_ACCESS_KEY_ID: credentials.accessKeyId,
      UNREGRET_S3_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    },
    /** Every object's key, each followed by its bytes. */
    async dump(): Promise<Buffer> {
      const parts: Uint8Array[] = [];
      for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket })) {
        for (const { Key } of Contents) {
          const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }));
          parts.push(Buffer.from(`\n${Key}\n`), await Body.transformToByteArray());
        }
      }
      return Buffer.concat(parts);
    },
  };
}
