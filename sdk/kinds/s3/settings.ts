import { BUCKET_SETTINGS } from '../../../shared/kinds/s3/bucket-settings.ts';
import type { BucketSetting } from '../../../shared/kinds/s3/target.ts';
import type { Ending } from '../common/attempt.ts';
import { canonical, canonicalPolicy, equal, sortedTags } from '../common/aws/canonical.ts';
import type { Json } from '../driver.ts';
import { type Bucket, ifAbsent, ifRefused } from './bucket.ts';

/** A setting as its `Get` operation gives it. */
export type SettingMeta = Record<string, Json>;

/** Configuration types that are not saved. A bucket may have many of each. */
const UNSAVED = ['Analytics', 'IntelligentTiering', 'Inventory', 'Metrics'];

/** The operations differ only in their names, and in shapes that pass through unread. */
async function send({ s3, Bucket, options }: Bucket, operation: string, input: object = {}): Promise<SettingMeta> {
  const client = s3 as unknown as Record<string, (input: object, options: object) => Promise<SettingMeta>>;
  const { $metadata: _, ...output } = (await client[operation]?.({ Bucket, ...input }, options)) ?? {};
  return output;
}

export async function readSetting(bucket: Bucket, setting: BucketSetting): Promise<SettingMeta | undefined> {
  const found = (await send(bucket, `get${BUCKET_SETTINGS[setting].name}`).catch(ifAbsent)) ?? {};
  if (typeof found.Policy === 'string') found.Policy = canonicalPolicy(found.Policy);
  if (Array.isArray(found.TagSet)) found.TagSet = sortedTags(found.TagSet as { Key: string }[]);
  const given = Object.entries(found).filter(([, value]) => value !== undefined && !equal(value, []));
  return given.length > 0 ? canonical(Object.fromEntries(given)) : undefined;
}

export async function writeSetting(
  bucket: Bucket,
  setting: BucketSetting,
  to: SettingMeta | undefined,
): Promise<Ending | undefined> {
  const { name, field, removal, off } = BUCKET_SETTINGS[setting];
  // Skip a setting that already matches: a new bucket has its defaults, which a server may reject as a request.
  if (equal(await readSetting(bucket, setting), to)) return undefined;
  if (to === undefined && removal) return void (await send(bucket, removal));
  const value = to ?? off;
  if (value === undefined) return { status: 'manual', detail: 'S3 cannot remove this setting' };
  const dated = (key: string, part: unknown): unknown => (key === 'Date' ? new Date(part as string) : part);
  const { TransitionDefaultMinimumObjectSize, ...rest } = JSON.parse(JSON.stringify(value), dated);
  await send(bucket, `put${name}`, { TransitionDefaultMinimumObjectSize, ...(field ? { [field]: rest } : rest) });
  return value === off && off.Status
    ? { status: 'recreated', detail: 'it is suspended, for S3 cannot turn it off' }
    : undefined;
}

/** The kinds of configuration that the bucket has, and that go with it unsaved. */
export async function unsavedConfigurations(bucket: Bucket): Promise<string[]> {
  const lists = UNSAVED.map(async (kind) => {
    const found = await send(bucket, `listBucket${kind}Configurations`).catch(ifRefused);
    return (found?.[`${kind}ConfigurationList`] as Json[] | undefined)?.length ? [kind] : [];
  });
  return (await Promise.all(lists)).flat();
}
