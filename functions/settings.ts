export type Environment = Record<string, string | undefined>;

/** The service cannot start as it is set up. The message names the variable, and never holds its value. */
export class SettingsError extends Error {
  override readonly name = 'SettingsError';
}

export interface AwsSettings {
  region: string;
  /** For a server that is not AWS's own. */
  endpoint?: string;
  credentials: { accessKeyId: string; secretAccessKey: string };
}

export interface CloudSettings {
  secret: string;
  oldSecrets?: string[];
  dynamodb: AwsSettings & { table: string };
  s3: AwsSettings & { bucket: string };
}

export interface Settings {
  secret?: string;
  oldSecrets: string[];
  operatorSecret?: string;
  publicUrl?: string;
  rateLimit: number;
  sweepHours: number;
}

const SHORTEST_SECRET = 32;
/** Requests per minute. A pack takes two, so this lets one token upload faster than any network. */
const DEFAULT_RATE_LIMIT = 6000;

export function readSettings(env: Environment): Settings {
  return {
    secret: secret(env, 'UNREGRET_SECRET'),
    oldSecrets: secrets(env, 'UNREGRET_OLD_SECRET'),
    operatorSecret: secret(env, 'UNREGRET_OPERATOR_SECRET'),
    publicUrl: url(env, 'UNREGRET_PUBLIC_URL'),
    rateLimit: count(env, 'UNREGRET_RATE_LIMIT', `${DEFAULT_RATE_LIMIT}, or 0 for no limit`) ?? DEFAULT_RATE_LIMIT,
    sweepHours: count(env, 'UNREGRET_SWEEP_HOURS', '24') ?? 1,
  };
}

/** How many requests to the stores one cron trigger may make. The default suits a Worker's limit of 1,000. */
export function readSweepRequests(env: Environment): number {
  const requests = Number(env.UNREGRET_SWEEP_REQUESTS || 900);
  if (Number.isInteger(requests) && requests >= 45) return requests;
  throw new SettingsError('UNREGRET_SWEEP_REQUESTS must be a whole number, 45 or more.');
}

/** True if any cloud store variable is set: a partial configuration must not silently fall back to a local folder. */
export function wantsCloud(env: Environment): boolean {
  return Object.entries(env).some(([name, value]) => value && /^UNREGRET_(DYNAMODB|S3)_/.test(name));
}

export function readCloudSettings(env: Environment): CloudSettings {
  const missing: string[] = [];
  const required = (name: string): string => {
    if (!env[name]) missing.push(name);
    return env[name] ?? '';
  };
  const aws = (prefix: string): AwsSettings => ({
    region: required(`${prefix}_REGION`),
    endpoint: url(env, `${prefix}_ENDPOINT`),
    credentials: {
      accessKeyId: required(`${prefix}_ACCESS_KEY_ID`),
      secretAccessKey: required(`${prefix}_SECRET_ACCESS_KEY`),
    },
  });
  const settings = {
    secret: secret(env, 'UNREGRET_SECRET') ?? required('UNREGRET_SECRET'),
    oldSecrets: secrets(env, 'UNREGRET_OLD_SECRET'),
    dynamodb: { table: required('UNREGRET_DYNAMODB_TABLE'), ...aws('UNREGRET_DYNAMODB') },
    s3: { bucket: required('UNREGRET_S3_BUCKET'), ...aws('UNREGRET_S3') },
  };
  if (missing.length > 0) throw new SettingsError(`To run on DynamoDB and S3, also set ${missing.join(', ')}.`);
  return settings;
}

function secret(env: Environment, name: string): string | undefined {
  const value = env[name]?.trim();
  if (!value) return undefined;
  if (value.length >= SHORTEST_SECRET && /^[!-~]+$/.test(value)) return value;
  throw new SettingsError(
    `${name} must be ${SHORTEST_SECRET} or more ASCII characters with no spaces. To make one: openssl rand -hex 32`,
  );
}

function count(env: Environment, name: string, example: string): number | undefined {
  const value = env[name]?.trim();
  if (!value) return undefined;
  if (/^\d{1,9}$/.test(value)) return Number(value);
  throw new SettingsError(`${name} must be a whole number, such as ${example}.`);
}

function secrets(env: Environment, name: string): string[] {
  return (env[name] ?? '').split(/\s+/).flatMap((value) => secret({ [name]: value }, name) ?? []);
}

function url(env: Environment, name: string): string | undefined {
  const value = env[name];
  if (!value) return undefined;
  if (/^https?:\/\//.test(value) && URL.canParse(value)) return value.replace(/\/+$/, '');
  throw new SettingsError(`${name} must be a URL that starts with http:// or https://.`);
}
