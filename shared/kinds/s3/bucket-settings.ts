import type { BucketSetting } from './target.ts';

export interface SettingCalls {
  /** What follows `Get` and `Put` in the names of its operations. */
  name: string;
  /** The field in which `Put` takes what `Get` gives. Without one, it takes it as it is. */
  field?: string;
  /** The operation that removes it. */
  removal?: string;
  /** For a setting with no such operation: the nearest that `Put` comes to none. */
  off?: Record<string, string>;
}

/** In an order in which they can be put back: replication needs versioning, and a public policy needs no block. */
export const BUCKET_SETTINGS: Readonly<Record<BucketSetting, SettingCalls>> = {
  versioning: { name: 'BucketVersioning', field: 'VersioningConfiguration', off: { Status: 'Suspended' } },
  'object-lock': { name: 'ObjectLockConfiguration' },
  ownership: { name: 'BucketOwnershipControls', removal: 'deleteBucketOwnershipControls' },
  'public-access': { name: 'PublicAccessBlock', removal: 'deletePublicAccessBlock' },
  acl: { name: 'BucketAcl', field: 'AccessControlPolicy' },
  encryption: { name: 'BucketEncryption', removal: 'deleteBucketEncryption' },
  tagging: { name: 'BucketTagging', field: 'Tagging', removal: 'deleteBucketTagging' },
  cors: { name: 'BucketCors', field: 'CORSConfiguration', removal: 'deleteBucketCors' },
  website: { name: 'BucketWebsite', field: 'WebsiteConfiguration', removal: 'deleteBucketWebsite' },
  accelerate: { name: 'BucketAccelerateConfiguration', field: 'AccelerateConfiguration', off: { Status: 'Suspended' } },
  'request-payment': { name: 'BucketRequestPayment', field: 'RequestPaymentConfiguration' },
  logging: { name: 'BucketLogging', field: 'BucketLoggingStatus', off: {} },
  lifecycle: {
    name: 'BucketLifecycleConfiguration',
    field: 'LifecycleConfiguration',
    removal: 'deleteBucketLifecycle',
  },
  notification: { name: 'BucketNotificationConfiguration', field: 'NotificationConfiguration', off: {} },
  replication: { name: 'BucketReplication', removal: 'deleteBucketReplication' },
  policy: { name: 'BucketPolicy', removal: 'deleteBucketPolicy' },
};

export const ALL_SETTINGS = Object.keys(BUCKET_SETTINGS) as BucketSetting[];

/** An operation as the aws CLI spells it. */
export function spelled(operation: string): string {
  return operation.replace(/[A-Z]/g, '-$&').toLowerCase();
}
