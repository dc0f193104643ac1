import { type BucketLocationConstraint, S3 } from '@aws-sdk/client-s3';
import type { Door } from '../../system/doors/door.ts';
import { clientSettings, requestOptions, statusOf } from '../common/aws/endpoint.ts';
import { credentialsOf } from '../common/aws/login.ts';
import { cutShort } from '../common/pages.ts';
import { remoteCredentials } from './rclone.ts';
import type { Scope } from './scope.ts';

/** A client for one bucket. */
export interface Bucket {
  s3: S3;
  Bucket: string;
  options: { abortSignal: AbortSignal };
}

/** What can be chosen only when a bucket is made. */
export type BucketMeta = { region?: string; lock?: boolean };

export async function openBucket(scope: Pick<Scope, 'endpoint' | 'login' | 'bucket'>, door: Door): Promise<Bucket> {
  const { endpoint, login, bucket } = scope;
  const credentials =
    login && (await ('remote' in login ? remoteCredentials(login, door) : credentialsOf(login, door)));
  const s3 = new S3({
    ...clientSettings(endpoint, credentials),
    forcePathStyle: endpoint.pathStyle,
    followRegionRedirects: true,
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
  return { s3, Bucket: bucket, options: requestOptions(door) };
}

/** `undefined` if there is no such bucket. A user who may not list a bucket may still read its objects. */
export async function describeBucket({ s3, Bucket, options }: Bucket): Promise<BucketMeta | undefined> {
  let region: string | undefined;
  try {
    region = (await s3.headBucket({ Bucket }, options)).BucketRegion;
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    if (statusOf(error) !== 403) throw error;
  }
  const lock = await s3.getObjectLockConfiguration({ Bucket }, options).catch(ifRefused);
  return { region, lock: lock?.ObjectLockConfiguration?.ObjectLockEnabled === 'Enabled' || undefined };
}

export async function createBucket({ s3, Bucket, options }: Bucket, { region, lock }: BucketMeta): Promise<void> {
  const place =
    region && region !== 'us-east-1' ? { LocationConstraint: region as BucketLocationConstraint } : undefined;
  await s3.createBucket({ Bucket, CreateBucketConfiguration: place, ObjectLockEnabledForBucket: lock }, options);
}

/** Whether the error is a permanent refusal, which a retry would not fix. */
export function isRefusal(error: unknown): boolean {
  const status = statusOf(error) ?? 0;
  return (status >= 400 && status < 500 && status !== 429) || status === 501;
}

/** Whether the resource does not exist, or the server lacks the feature. */
export function isAbsence(error: unknown): boolean {
  return [404, 405, 501].includes(statusOf(error) ?? 0) || /^(NotImplemented|Unsupported)/.test((error as Error).name);
}

export function ifRefused(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
}

export function ifAbsent(error: unknown): undefined {
  if (!isAbsence(error)) throw error;
}

/** A key or a marker of a page, which comes escaped if the server took `EncodingType`. */
export function keyIn({ EncodingType }: { EncodingType?: string }, spelled: string): string {
  return EncodingType === 'url' ? decodeURIComponent(spelled.replaceAll('+', ' ')) : spelled;
}

/** The cursor that leads on from a page, unless that is the last. */
export function ifTruncated<Cursor>({ IsTruncated }: { IsTruncated?: boolean }, cursor: Cursor): Cursor | undefined {
  if (IsTruncated && !cursor) throw cutShort();
  return IsTruncated ? cursor : undefined;
}
