import { createHash } from 'node:crypto';
import type { CompletedPart } from '@aws-sdk/client-s3';
import type { Ending } from '../common/attempt.ts';
import { equal } from '../common/aws/canonical.ts';
import { bytesOf } from '../common/items.ts';
import type { Change, StoredItem } from '../driver.ts';
import type { Bucket } from './bucket.ts';
import type { ObjectMeta } from './objects.ts';
import type { ObjectName } from './scope.ts';

const PART_BYTES = 8 * 1024 * 1024;
const MOST_PARTS = 10_000;

export async function writeObject(
  bucket: Bucket,
  { key, version }: ObjectName,
  { from, to }: Change<ObjectMeta>,
): Promise<Ending | undefined> {
  const { s3, Bucket, options } = bucket;
  const name = { Bucket, Key: key, VersionId: version };
  const inPlace =
    from && to && from.content?.digest === to.content?.digest && equal(from.meta.headers, to.meta.headers);
  if (version !== undefined && !inPlace) {
    return { status: 'manual', detail: 'S3 cannot take an older version back. `unregret export` gives its content' };
  }
  if (to === undefined) return void (await s3.deleteObject(name, options));

  const { tags, grants } = to.meta;
  if (!inPlace) await upload(bucket, key, to);
  const present = inPlace ? from.meta : undefined;
  if (!equal(present?.tags, tags)) {
    await (tags
      ? s3.putObjectTagging({ ...name, Tagging: { TagSet: tags } }, options)
      : s3.deleteObjectTagging(name, options));
  }
  if (equal(present?.grants, grants)) return undefined;
  const policy = grants && { Grants: grants, Owner: (await s3.getObjectAcl(name, options)).Owner };
  await s3.putObjectAcl({ ...name, ...(policy ? { AccessControlPolicy: policy } : { ACL: 'private' }) }, options);
  return undefined;
}

async function upload(
  { s3, Bucket, options }: Bucket,
  Key: string,
  { meta, content }: StoredItem<ObjectMeta>,
): Promise<void> {
  const { Expires, ...headers } = meta.headers;
  const object = { Bucket, Key, ...headers, Expires: Expires === undefined ? undefined : new Date(Expires) };
  const size = content?.size ?? 0;
  if (size <= PART_BYTES) return void (await s3.putObject({ ...object, ...checked(await bytesOf(content)) }, options));
  const parts = partsOf(content?.open() ?? [], Math.max(PART_BYTES, Math.ceil(size / MOST_PARTS)));
  const { UploadId } = await s3.createMultipartUpload(object, options);
  const started = { Bucket, Key, UploadId };
  try {
    const Parts: CompletedPart[] = [];
    for await (const part of parts) {
      const PartNumber = Parts.length + 1;
      const { ETag } = await s3.uploadPart({ ...started, PartNumber, ...checked(part) }, options);
      Parts.push({ PartNumber, ETag });
    }
    await s3.completeMultipartUpload({ ...started, MultipartUpload: { Parts } }, options);
  } catch (error) {
    await s3.abortMultipartUpload(started, options).catch(() => {});
    throw error;
  }
}

function checked(Body: Buffer): { Body: Buffer; ContentMD5: string } {
  return { Body, ContentMD5: createHash('md5').update(Body).digest('base64') };
}

/** Splits into parts. All but the last have exactly this size, as some servers require. */
async function* partsOf(pieces: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, size: number): AsyncIterable<Buffer> {
  let [held, length]: [Uint8Array[], number] = [[], 0];
  for await (const piece of pieces) {
    held.push(piece);
    for (length += piece.length; length >= size; length -= size) {
      const joined = Buffer.concat(held);
      held = [joined.subarray(size)];
      yield joined.subarray(0, size);
    }
  }
  if (length > 0) yield Buffer.concat(held);
}
