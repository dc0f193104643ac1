import type { ListObjectVersionsOutput } from '@aws-sdk/client-s3';
import type { S3Target } from '../../../shared/kinds/s3/target.ts';
import { overlapped } from '../common/overlapped.ts';
import { pages } from '../common/pages.ts';
import { type Bucket, ifAbsent, ifRefused, ifTruncated, isAbsence, isRefusal, keyIn } from './bucket.ts';
import { MOST_OBJECTS, tooMany } from './objects.ts';
import { type ObjectName, objectKey, type Scope, selector } from './scope.ts';

/** The version that is written while a bucket keeps none. */
const UNVERSIONED = 'null';

/** The versions that a call erases, beside the current ones that the scope has. */
export async function erasedVersions(
  bucket: Bucket,
  scope: Scope,
  { objects = [], ranges = [] }: Pick<S3Target, 'objects' | 'ranges'>,
): Promise<ObjectName[]> {
  const { s3, Bucket, options } = bucket;
  const erased = new Map<string, ObjectName>();
  async function add(found: AsyncIterable<ObjectName | undefined>): Promise<void> {
    for await (const name of found)
      if (name && erased.set(objectKey(scope, name), name).size > MOST_OBJECTS) throw tooMany();
  }
  const named = objects.filter(({ version }) => version !== undefined);
  await add(overlapped(named, (name) => unlessCurrent(bucket, name)));
  if (scope.objects.length + scope.listings.length + ranges.length === 0) return [];

  const versioning = await s3.getBucketVersioning({ Bucket }, options).catch(ifRefused);
  if (versioning && versioning.Status === undefined) return [...erased.values()];
  for (const { prefix, versions } of ranges) if (versions) await add(olderVersions(bucket, prefix));
  // With versioning suspended, each write and each deletion replaces the `null` version, even if that is not current.
  if (versioning?.Status === 'Suspended') {
    await add(overlapped(scope.objects, ({ key }) => ifOlder(bucket, { key, version: UNVERSIONED })));
    for (const listing of scope.listings) {
      const holds = selector(listing);
      await add(olderVersions(bucket, listing.prefix, ({ key, version }) => version === UNVERSIONED && holds(key)));
    }
  }
  return [...erased.values()];
}

async function unlessCurrent({ s3, Bucket, options }: Bucket, name: ObjectName): Promise<ObjectName | undefined> {
  const current = await s3.headObject({ Bucket, Key: name.key }, options).catch(ifRefused);
  return current && (current.VersionId ?? UNVERSIONED) === name.version ? undefined : name;
}

/** A version that this identity may not read may still exist, and is then a gap. */
async function ifOlder(bucket: Bucket, name: ObjectName): Promise<ObjectName | undefined> {
  const { s3, Bucket, options } = bucket;
  const found = await s3
    .headObject({ Bucket, Key: name.key, VersionId: name.version }, options)
    .catch((error) => (isRefusal(error) && !isAbsence(error)) || ifAbsent(error));
  return found && unlessCurrent(bucket, name);
}

async function* olderVersions(
  { s3, Bucket, options }: Bucket,
  Prefix: string,
  wanted: (name: ObjectName) => boolean = () => true,
): AsyncIterable<ObjectName> {
  const fetch = async (from?: object): Promise<ListObjectVersionsOutput> =>
    (await s3.listObjectVersions({ Bucket, Prefix, EncodingType: 'url', ...from }, options).catch(ifAbsent)) ?? {};
  const next = (page: ListObjectVersionsOutput): object | undefined => {
    const marker = ifTruncated(page, page.NextKeyMarker);
    return marker === undefined
      ? undefined
      : { KeyMarker: keyIn(page, marker), VersionIdMarker: page.NextVersionIdMarker };
  };
  for await (const page of pages(fetch, next)) {
    const older = (page.Versions ?? []).filter(({ IsLatest }) => !IsLatest);
    yield* older.map(({ Key = '', VersionId: version }) => ({ key: keyIn(page, Key), version })).filter(wanted);
  }
}
