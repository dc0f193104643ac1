import { ALL_SETTINGS } from '../../../shared/kinds/s3/bucket-settings.ts';
import type { BucketSetting } from '../../../shared/kinds/s3/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { attempt } from '../common/attempt.ts';
import { overlapped } from '../common/overlapped.ts';
import type { Change, Outcome, Restoring } from '../driver.ts';
import { type Bucket, type BucketMeta, createBucket, openBucket } from './bucket.ts';
import type { ObjectMeta } from './objects.ts';
import type { Meta } from './read.ts';
import { type ObjectName, type Scope, subjectOf } from './scope.ts';
import { type SettingMeta, writeSetting } from './settings.ts';
import { writeObject } from './upload.ts';

/** Each upload holds a part in memory. */
const UPLOADS_AT_ONCE = 8;
/**
 * These settings affect how objects are stored, so they are restored first. The others would act on objects as they are
 * restored, so they come last.
 */
const BEFORE_OBJECTS: BucketSetting[] = ['versioning', 'ownership', 'public-access', 'encryption'];
const AFTER_OBJECTS = ALL_SETTINGS.filter((name) => !BEFORE_OBJECTS.includes(name));

interface Work {
  itself?: Change<BucketMeta>;
  objects: [ObjectName, Change<ObjectMeta>][];
  settings: Map<BucketSetting, Change<SettingMeta>>;
}

export async function* apply(
  changes: AsyncIterable<Change<Meta>>,
  door: Door,
  { scope }: Restoring<Meta, Scope>,
): AsyncIterable<Outcome> {
  const work: Work = { objects: [], settings: new Map() };
  for await (const change of changes) {
    const subject = subjectOf(scope, change.key);
    if (subject?.is === 'object') work.objects.push([subject, change as Change<ObjectMeta>]);
    else if (subject?.is === 'setting') work.settings.set(subject.name, change as Change<SettingMeta>);
    else work.itself = change as Change<BucketMeta>;
  }
  const bucket = await openBucket(scope, door);
  try {
    yield* work.itself && !work.itself.to ? takeAway(bucket, work.itself.key, work) : putBack(bucket, work);
  } finally {
    bucket.s3.destroy();
  }
}

async function* putBack(bucket: Bucket, work: Work): AsyncIterable<Outcome> {
  const { key, from, to } = work.itself ?? {};
  if (key && from) yield { key, status: 'manual', detail: 'a bucket keeps its region and its object lock' };
  // Everything else depends on the bucket, so a failure here fails all changes.
  else if (to) await createBucket(bucket, to.meta);
  yield* writeSettings(bucket, work, BEFORE_OBJECTS);
  yield* writeObjects(bucket, work);
  yield* writeSettings(bucket, work, AFTER_OBJECTS);
}

/** A bucket that the call made goes only if it is empty, and otherwise keeps its settings. */
async function* takeAway(bucket: Bucket, key: string, work: Work): AsyncIterable<Outcome> {
  yield* writeObjects(bucket, work);
  const outcome = await attempt(key, async () => {
    try {
      return void (await bucket.s3.deleteBucket({ Bucket: bucket.Bucket }, bucket.options));
    } catch (error) {
      if ((error as Error).name !== 'BucketNotEmpty') throw error;
      return { status: 'kept', detail: 'the bucket holds other objects or versions' };
    }
  });
  yield outcome;
  for (const change of work.settings.values()) yield { ...outcome, key: change.key };
}

function writeObjects(bucket: Bucket, { objects }: Work): AsyncIterable<Outcome> {
  return overlapped(
    objects,
    ([name, change]) => attempt(change.key, () => writeObject(bucket, name, change)),
    UPLOADS_AT_ONCE,
  );
}

async function* writeSettings(bucket: Bucket, { settings }: Work, names: BucketSetting[]): AsyncIterable<Outcome> {
  for (const name of names) {
    const change = settings.get(name);
    if (change) yield attempt(change.key, () => writeSetting(bucket, name, change.to?.meta));
  }
}
