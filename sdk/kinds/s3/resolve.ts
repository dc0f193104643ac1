import fs from 'node:fs';
import type { AwsConnection } from '../../../shared/kinds/aws/target.ts';
import { S3Target } from '../../../shared/kinds/s3/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { GapError } from '../../system/gap-error.ts';
import { admitEndpoint, pinEndpoint, refuseHops } from '../common/aws/endpoint.ts';
import { pinLogin } from '../common/aws/login.ts';
import type { Limits } from '../driver.ts';
import { describeBucket, ifRefused, openBucket } from './bucket.ts';
import { type PinnedRemote, pinRemote } from './rclone.ts';
import { forKeys, type Scope, selector } from './scope.ts';
import { erasedVersions } from './versions.ts';

/** Past this many local names, the whole prefix is saved. */
const MOST_NAMES = 50_000;

export async function resolve(given: unknown, door: Door, limits: Limits): Promise<Scope> {
  refuseHops(door);
  const target = S3Target.parse(given);
  const parsed: S3Target =
    target.ifHosted && (await isHosted(target.ifHosted, door, limits)) ? target.ifHosted : target;
  const { connection } = parsed;
  const { endpoint, login, root } =
    'remote' in connection ? await pinRemote(connection, door, limits) : pinAws(connection, door, limits);
  const { bucket, objects = [], ranges = [], settings = [] } = beneath(root, parsed);
  if (bucket === '') throw new GapError('unsupported', 'the call names no bucket, and so works on all of them');
  admitEndpoint(endpoint, 's3', limits, bucket);

  const parts = ranges.map(({ prefix, filters, namesIn }) => {
    const names = namesIn === undefined ? undefined : filesIn(namesIn);
    if (names === undefined) return { objects: [], listings: [{ prefix, filters }] };
    return forKeys(prefix, names.map((name) => prefix + name).filter(selector({ prefix, filters })));
  });
  const scope: Scope = {
    endpoint,
    login,
    bucket,
    objects: [...objects.map(({ key }) => ({ key })), ...parts.flatMap((part) => part.objects)],
    listings: parts.flatMap((part) => part.listings),
    settings,
  };

  const client = await openBucket(scope, door);
  try {
    const found = await describeBucket(client);
    if (found === undefined) return parsed.guessed ? { ...scope, guessed: true } : scope;
    // Store the region, which can't be discovered once the bucket is gone.
    endpoint.region = found.region || endpoint.region;
    return { ...scope, objects: [...scope.objects, ...(await erasedVersions(client, scope, { objects, ranges }))] };
  } finally {
    client.s3.destroy();
  }
}

/** Asks the very host that the request goes to. One that takes buckets in its paths answers with a list of buckets. */
async function isHosted({ connection, bucket }: S3Target, door: Door, limits: Limits): Promise<boolean> {
  const { endpoint, login } = pinAws(connection as AwsConnection, door, limits);
  admitEndpoint(endpoint, 's3', limits, bucket);
  const { s3, Bucket, options } = await openBucket({ endpoint, login, bucket }, door);
  const listing = await s3
    .listObjectsV2({ Bucket, MaxKeys: 1 }, options)
    .catch(ifRefused)
    .finally(() => s3.destroy());
  return listing?.Name === bucket;
}

function pinAws(connection: AwsConnection, door: Door, limits: Limits): PinnedRemote {
  const login = connection.unsigned ? undefined : pinLogin(connection, door, limits);
  return { endpoint: pinEndpoint(connection, 's3', door), login, root: [] };
}

/** Behind an alias, what the call names as a bucket is a folder. */
function beneath([bucket, ...folders]: string[], target: S3Target): S3Target {
  if (bucket === undefined) return target;
  const names = [...folders, target.bucket].filter(Boolean);
  const start = names.map((name) => `${name}/`).join('');
  const itself =
    names.length > 0 && target.ranges?.some(({ prefix }) => prefix === '') ? [{ key: names.join('/') }] : [];
  return {
    ...target,
    bucket,
    objects: [...itself, ...(target.objects ?? []).map((object) => ({ ...object, key: start + object.key }))],
    ranges: target.ranges?.map((range) => ({ ...range, prefix: start + range.prefix })),
    settings: names.length > 0 ? [] : target.settings,
  };
}

/** Lists a folder's files, following links as a copy does. `undefined` if they cannot all be listed. */
function filesIn(folder: string): string[] | undefined {
  const files: string[] = [];
  let seen = 0;
  try {
    for (let starts = [''], start = starts.pop(); start !== undefined; start = starts.pop()) {
      for (const name of fs.readdirSync(`${folder}/${start}`)) {
        if (++seen > MOST_NAMES) return undefined;
        if (fs.statSync(`${folder}/${start}${name}`, { throwIfNoEntry: false })?.isDirectory())
          starts.push(`${start}${name}/`);
        else files.push(start + name);
      }
    }
    return files;
  } catch {
    return undefined;
  }
}
