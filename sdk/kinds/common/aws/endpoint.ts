import { setMaxListeners } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import type { DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import type { S3ClientConfig } from '@aws-sdk/client-s3';
import type { AwsConnection } from '../../../../shared/kinds/aws/target.ts';
import type { Door } from '../../../system/doors/door.ts';
import { GapError } from '../../../system/gap-error.ts';
import type { Limits } from '../../driver.ts';
import { admitHost, admitOwnHost } from '../hosts.ts';
import { valuesOf } from '../references.ts';
import type { Credentials } from './login.ts';
import { readProfiles } from './profiles.ts';

const CONNECT_MILLISECONDS = 10_000;
const SILENCE_MILLISECONDS = 120_000;

/** The endpoint that a call used. Stored with the backup, since an undo runs in another environment. */
export interface Endpoint {
  /** Absent for AWS itself. */
  url?: string;
  region: string;
  pathStyle?: boolean;
  fips?: boolean;
  dualStack?: boolean;
  caBundle?: string;
  insecure?: boolean;
}

/** Chooses as the aws CLI does: options, then the environment, then the profile. */
export function pinEndpoint(connection: AwsConnection, service: 's3' | 'dynamodb', door: Door): Endpoint {
  const { cwd = door.cwd, insecure } = connection;
  const env = { ...door.env, ...valuesOf(connection.variables, door.env) };
  const profiles = readProfiles(env, cwd);
  const profile = profiles.profile(connection.profile ?? (env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || 'default'));
  const setting = (name: string): string | undefined => env[`AWS_${name.toUpperCase()}`] || profile?.get(name);
  const isOn = (name: string): boolean => setting(name)?.toLowerCase() === 'true';

  const configured =
    env[`AWS_ENDPOINT_URL_${service.toUpperCase()}`] ||
    env.AWS_ENDPOINT_URL ||
    profiles.services(profile?.get('services') ?? '')?.get(`${service}.endpoint_url`) ||
    profile?.get('endpoint_url');
  const url = connection.endpoint ?? (isOn('ignore_configured_endpoint_urls') ? undefined : configured);
  const region = connection.region ?? (env.AWS_REGION || env.AWS_DEFAULT_REGION || profile?.get('region'));
  if (!region && service !== 's3')
    throw new Error('no AWS region is set, and a backup asks no metadata service for one');
  const style = connection.virtualHosts ? 'virtual' : profile?.get('s3.addressing_style');
  const caBundle = connection.caBundle ?? setting('ca_bundle');
  return {
    url: url ? plainUrl(url) : undefined,
    region: region || 'us-east-1',
    pathStyle: url ? style !== 'virtual' : style === 'path',
    fips: !url && isOn('use_fips_endpoint'),
    dualStack: !url && isOn('use_dualstack_endpoint'),
    caBundle: caBundle && path.resolve(cwd, caBundle),
    insecure,
  };
}

export function plainUrl(text: string): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) throw new Error(`the endpoint ${text} is not an HTTP URL`);
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/\/$/, '');
}

export function hostOf({ url, region }: Endpoint, service: string): string {
  return url ? new URL(url).hostname : `${service}.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
}

/** Throws unless a capture may reach the endpoint. AWS itself may get any AWS login. */
export function admitEndpoint(endpoint: Endpoint, service: string, limits: Limits, bucket?: string): void {
  const host = hostOf(endpoint, service);
  if (bucket !== undefined && !endpoint.pathStyle) admitOwnHost(`${bucket}.${host}`, limits);
  const isAws = !endpoint.url && /^[a-z\d-]+$/.test(endpoint.region);
  (isAws ? admitOwnHost : admitHost)(host, limits);
}

/** Refuses any hop: these drivers send requests from this process, which lacks such a call's files and network. */
export function refuseHops({ hops: [hop] }: Door): void {
  if (hop) throw new GapError('unsupported', `a backup cannot reach AWS or S3 through ${hop.via}`);
}

/** Sets the endpoint and credentials explicitly, so that the SDK consults no provider chain or metadata service. */
export function clientSettings(endpoint: Endpoint, credentials?: Credentials): S3ClientConfig & DynamoDBClientConfig {
  const { url, region, fips = false, dualStack = false, caBundle, insecure } = endpoint;
  return {
    endpoint: url,
    region,
    credentials: credentials ?? { accessKeyId: '', secretAccessKey: '' },
    ...(!credentials && { signer: { sign: async (request) => request } }),
    ignoreConfiguredEndpointUrls: true,
    defaultsMode: 'standard',
    retryMode: 'standard',
    maxAttempts: 5,
    useFipsEndpoint: fips,
    useDualstackEndpoint: dualStack,
    requestHandler: {
      connectionTimeout: CONNECT_MILLISECONDS,
      socketTimeout: SILENCE_MILLISECONDS,
      httpsAgent: {
        keepAlive: true,
        ca: caBundle ? fs.readFileSync(caBundle) : undefined,
        rejectUnauthorized: !insecure,
      },
    },
  };
}

/** Options for every request, so that all are aborted at the deadline. */
export function requestOptions({ signal }: Door): { abortSignal: AbortSignal } {
  const abortSignal = AbortSignal.any([signal]);
  setMaxListeners(0, abortSignal);
  return { abortSignal };
}

/** The status with which a server refused a request. */
export function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}
