import { ALL_SETTINGS } from '../../../shared/kinds/s3/bucket-settings.ts';
import type { BucketSetting } from '../../../shared/kinds/s3/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { ascending } from '../common/items.ts';
import { overlapped } from '../common/overlapped.ts';
import type { Item, Unread } from '../driver.ts';
import { type Bucket, type BucketMeta, describeBucket, isRefusal, openBucket } from './bucket.ts';
import { findObjects, type ObjectMeta, ObjectReader } from './objects.ts';
import { bucketKey, type Scope } from './scope.ts';
import { readSetting, type SettingMeta, unsavedConfigurations } from './settings.ts';

export type Meta = BucketMeta | ObjectMeta | SettingMeta;

export async function* read(scope: Scope, door: Door): AsyncIterable<Item<Meta> | Unread> {
  const bucket = await openBucket(scope, door);
  try {
    const meta = await describeBucket(bucket);
    const base = bucketKey(scope);
    if (meta === undefined) {
      const message = `${base} is no bucket, so what the request changes there, if anything, is not saved`;
      if (scope.guessed) yield { key: `${base}?~`, gap: { code: 'unresolved', message, blocking: false } };
      return;
    }
    yield { key: base, meta };
    const reader = new ObjectReader(bucket);
    const objects = await findObjects(bucket, scope);
    const jobs: [string, (key: string) => Promise<Item<Meta> | Unread | undefined>][] = [
      ...Array.from(objects, ([key, found]): (typeof jobs)[number] => [key, () => reader.read(key, found)]),
      ...scope.settings.map((name): (typeof jobs)[number] => [
        `${base}?${name}`,
        (key) => settingItem(bucket, scope, key, name),
      ]),
    ];
    jobs.sort(([a], [b]) => ascending(a, b));
    for await (const item of overlapped(jobs, ([key, read]) => read(key))) if (item) yield item;

    const whole = scope.settings.length === ALL_SETTINGS.length;
    const left = [
      ...Array.from(reader.denied, (what) => `its objects' ${what}, which this identity may not read`),
      ...(reader.locked ? ["its objects' retention and legal holds"] : []),
      ...(whole ? await unsavedConfigurations(bucket) : []).map((kind) => `its ${kind} configurations`),
    ];
    const message = `${base} is saved without ${left.join(', and ')}`;
    if (left.length > 0) yield { key: `${base}?~`, gap: { code: 'unreadable', message, blocking: false } };
  } finally {
    bucket.s3.destroy();
  }
}

async function settingItem(
  bucket: Bucket,
  scope: Scope,
  key: string,
  name: BucketSetting,
): Promise<Item<Meta> | Unread | undefined> {
  try {
    const meta = await readSetting(bucket, name);
    return meta && { key, meta };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // Blocking only for a single setting: when many are read, none is known to exist.
    const blocking = scope.settings.length === 1;
    return { key, gap: { code: 'unreadable', message: `${key}: ${messageOf(error)}`, blocking } };
  }
}
