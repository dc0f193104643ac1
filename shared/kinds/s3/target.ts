import * as z from 'zod';
import { AwsConnection } from '../aws/target.ts';
import { Variables } from '../common/variables-target.ts';

export const RcloneConnection = z.object({
  /** A name from rclone's configuration, or `:s3`. */
  remote: z.string(),
  /** `--config` and the `--s3-…` options are here too, as the variables that mean the same. */
  variables: Variables.optional(),
  /** What a connection string sets, by rclone's names. */
  parameters: Variables.optional(),
  cwd: z.string().optional(),
});
export type RcloneConnection = z.infer<typeof RcloneConnection>;

export const BucketSetting = z.enum([
  'accelerate',
  'acl',
  'cors',
  'encryption',
  'lifecycle',
  'logging',
  'notification',
  'object-lock',
  'ownership',
  'policy',
  'public-access',
  'replication',
  'request-payment',
  'tagging',
  'versioning',
  'website',
]);
export type BucketSetting = z.infer<typeof BucketSetting>;

/** The objects whose keys start with `prefix`. */
export const Range = z.object({
  prefix: z.string(),
  /** As for `aws s3`: the last pattern that matches the rest of a key decides, and `*` also matches a slash. */
  filters: z.array(z.object({ include: z.boolean(), pattern: z.string() })).optional(),
  /** Only the names that this local folder has. */
  namesIn: z.string().optional(),
  /** The objects' older versions are destroyed too. */
  versions: z.boolean().optional(),
});
export type Range = z.infer<typeof Range>;

const InBucket = z.object({
  connection: z.union([RcloneConnection, AwsConnection]),
  bucket: z.string(),
  objects: z.array(z.object({ key: z.string(), version: z.string().optional() })).optional(),
  ranges: z.array(Range).optional(),
  settings: z.array(BucketSetting).optional(),
});

/**
 * A bucket, and what is at stake in it.
 *
 * @example
 * { connection: { region: 'eu-west-1' }, bucket: 'assets', ranges: [{ prefix: '' }], settings: BucketSetting.options }
 */
export const S3Target = InBucket.extend({
  /** For a target that was read from a URL: what it is instead, if the first name of that host turns out to be a bucket. */
  ifHosted: InBucket.optional(),
  /** The bucket's name is a guess, so it is a gap if there is no such bucket. */
  guessed: z.boolean().optional(),
});
export type S3Target = z.infer<typeof S3Target>;
