import type { Readable } from 'node:stream';
import type { Grant, HeadObjectCommandOutput, PutObjectCommandInput, Tag } from '@aws-sdk/client-s3';
import { messageOf } from '../../system/errors.ts';
import { GapError } from '../../system/gap-error.ts';
import { canonical, sortedTags } from '../common/aws/canonical.ts';
import { statusOf } from '../common/aws/endpoint.ts';
import { contentOf } from '../common/items.ts';
import { pages } from '../common/pages.ts';
import type { Content, Item, Unread } from '../driver.ts';
import { type Bucket, ifAbsent, ifTruncated, isAbsence, isRefusal, keyIn } from './bucket.ts';
import { type ObjectName, objectKey, type Scope, selector } from './scope.ts';

export const MOST_OBJECTS = 500_000;
/** An object up to this size comes with its metadata in one request. A larger one is streamed, if it is needed. */
const SMALL_BYTES = 256 * 1024;

const HEADERS = [
  'CacheControl',
  'ContentDisposition',
  'ContentEncoding',
  'ContentLanguage',
  'ContentType',
  'Metadata',
  'StorageClass',
  'WebsiteRedirectLocation',
] as const;
const ENCRYPTION = ['ServerSideEncryption', 'SSEKMSKeyId', 'BucketKeyEnabled'] as const;

export interface ObjectMeta {
  headers: Pick<PutObjectCommandInput, (typeof HEADERS | typeof ENCRYPTION)[number]> & { Expires?: string };
  tags?: Tag[];
  /** Absent if only the owner has access. */
  grants?: Grant[];
}

export interface Found extends ObjectName {
  /** Known only from a listing. */
  size?: number;
}

export function tooMany(): GapError {
  return new GapError('too-large', `there are over ${MOST_OBJECTS} objects`);
}

/** The objects that a scope may hold, by the keys of their items. */
export async function findObjects({ s3, Bucket, options }: Bucket, scope: Scope): Promise<Map<string, Found>> {
  const found = new Map<string, Found>(scope.objects.map((name) => [objectKey(scope, name), name]));
  for (const listing of scope.listings) {
    const holds = selector(listing);
    // Request URL encoding, since XML cannot carry every character of a key.
    const fetch = (ContinuationToken?: string) =>
      s3.listObjectsV2({ Bucket, Prefix: listing.prefix, ContinuationToken, EncodingType: 'url' }, options);
    for await (const page of pages(fetch, (page) => ifTruncated(page, page.NextContinuationToken))) {
      for (const { Key = '', Size: size } of page.Contents ?? []) {
        const key = keyIn(page, Key);
        if (holds(key)) found.set(objectKey(scope, { key }), { key, size });
      }
      if (found.size > MOST_OBJECTS) throw tooMany();
    }
  }
  return found;
}

export class ObjectReader {
  /** What this identity may not read of the objects. */
  readonly denied = new Set<'tags' | 'grants'>();
  /** An object has a retention period or a legal hold, which is not saved. */
  locked = false;
  #tagsReadable = false;
  #hasGrants: Promise<boolean> | undefined;

  constructor(private readonly bucket: Bucket) {}

  async read(item: string, { key, version, size }: Found): Promise<Item<ObjectMeta> | Unread | undefined> {
    const { s3, Bucket, options } = this.bucket;
    const name = { Bucket, Key: key, VersionId: version };
    try {
      const whole = size !== undefined && size <= SMALL_BYTES ? await s3.getObject(name, options) : undefined;
      const bytes = await whole?.Body?.transformToByteArray();
      const head = whole ?? (await s3.headObject(name, options));
      this.locked ||= head.ObjectLockMode !== undefined || head.ObjectLockLegalHoldStatus === 'ON';
      // The tag count is also missing for a user who may not read tags.
      const untagged = whole && !whole.TagCount && this.#tagsReadable;
      const [tags, grants] = await Promise.all([untagged ? undefined : this.#tags(name), this.#grants(name)]);
      const content = bytes ? contentOf(bytes) : this.#streamed(name, head);
      return { key: item, meta: canonical({ headers: headersOf(head), tags, grants }), content };
    } catch (error) {
      if (isAbsence(error)) return undefined;
      if (!isRefusal(error)) throw error;
      const cause = /^Unknown/.test(messageOf(error)) ? `the server answered ${statusOf(error)}` : messageOf(error);
      return { key: item, gap: { code: 'unreadable', message: `${item}: ${cause}`, blocking: true } };
    }
  }

  #streamed(name: { Bucket: string; Key: string }, head: HeadObjectCommandOutput): Content {
    const { s3, options } = this.bucket;
    const { ETag, ContentLength: size, LastModified, VersionId } = head;
    return {
      size,
      stamp: ETag && [ETag, size, LastModified?.getTime(), VersionId].join(),
      async *open() {
        yield* (await s3.getObject({ ...name, IfMatch: ETag }, options)).Body as Readable;
      },
    };
  }

  async #tags(name: { Bucket: string; Key: string }): Promise<Tag[] | undefined> {
    const found = await this.#optional('tags', () => this.bucket.s3.getObjectTagging(name, this.bucket.options));
    this.#tagsReadable = true;
    return found?.TagSet?.length ? sortedTags(found.TagSet) : undefined;
  }

  async #grants(name: { Bucket: string; Key: string }): Promise<Grant[] | undefined> {
    this.#hasGrants ??= hasGrants(this.bucket);
    if (!(await this.#hasGrants)) return undefined;
    const acl = await this.#optional('grants', () => this.bucket.s3.getObjectAcl(name, this.bucket.options));
    const shared = acl?.Grants?.some(({ Grantee }) => Grantee?.URI || Grantee?.ID !== acl.Owner?.ID);
    return shared ? acl?.Grants : undefined;
  }

  async #optional<T>(what: 'tags' | 'grants', request: () => Promise<T>): Promise<T | undefined> {
    try {
      return await request();
    } catch (error) {
      if (statusOf(error) !== 403) return ifAbsent(error);
      this.denied.add(what);
      return undefined;
    }
  }
}

/** Most buckets on AWS have access lists turned off, and MinIO only pretends to have them. */
async function hasGrants({ s3, Bucket, options }: Bucket): Promise<boolean> {
  try {
    const { OwnershipControls } = await s3.getBucketOwnershipControls({ Bucket }, options);
    return !OwnershipControls?.Rules?.some(({ ObjectOwnership }) => ObjectOwnership === 'BucketOwnerEnforced');
  } catch (error) {
    const { $response } = error as { $response?: { headers: Record<string, string> } };
    return !$response?.headers.server?.startsWith('MinIO');
  }
}

function headersOf(head: Omit<HeadObjectCommandOutput, 'TagCount'>): ObjectMeta['headers'] {
  const expires = new Date(head.ExpiresString ?? '');
  return {
    ...Object.fromEntries([...HEADERS, ...ENCRYPTION].map((name) => [name, head[name]])),
    Expires: Number.isNaN(expires.getTime()) ? undefined : expires.toISOString(),
  };
}
