import path from 'node:path';
import * as z from 'zod';
import type { RcloneConnection } from '../../../shared/kinds/s3/target.ts';
import type { Door, Env } from '../../system/doors/door.ts';
import { openDoor } from '../../system/doors/open.ts';
import { GapError } from '../../system/gap-error.ts';
import { type Endpoint, pinEndpoint, plainUrl } from '../common/aws/endpoint.ts';
import { type Credentials, type Login, pinLogin } from '../common/aws/login.ts';
import { readJson } from '../common/json.ts';
import { pinVariables, valuesOf } from '../common/references.ts';
import type { Limits } from '../driver.ts';

const Dump = z.record(z.string(), z.record(z.string(), z.string()));
const MOST_ALIASES = 8;
const VIRTUAL_HOSTS = /^(AWS|Alibaba|HuaweiOBS|Netease|TencentCOS)$/;

interface Remote {
  option(name: string): string | undefined;
  /** The path prefix that the remote's aliases add. */
  root: string[];
  env: Env;
}

export interface PinnedRemote {
  endpoint: Endpoint;
  /** Absent for anonymous access. */
  login?: Login | RcloneConnection;
  root: string[];
}

export async function pinRemote(given: RcloneConnection, door: Door, limits: Limits): Promise<PinnedRemote> {
  const { cwd = door.cwd } = given;
  const { option, root, env } = await readRemote(given, door);
  const file = option('shared_credentials_file');
  const variables = { ...given.variables, ...(file && { AWS_SHARED_CREDENTIALS_FILE: file }) };
  const aws = { profile: option('profile'), variables, cwd };
  const inherited = option('env_auth') === 'true' ? pinEndpoint(aws, 's3', door) : undefined;
  const address = option('endpoint') ?? inherited?.url;
  const endpoint: Endpoint = {
    url: address && plainUrl(address.includes('://') ? address : `https://${address}`),
    region: option('region') ?? 'us-east-1',
    pathStyle:
      Boolean(address) && option('force_path_style') !== 'false' && !VIRTUAL_HOSTS.test(option('provider') ?? ''),
    caBundle: env.RCLONE_CA_CERT && path.resolve(cwd, env.RCLONE_CA_CERT),
    insecure: env.RCLONE_NO_CHECK_CERTIFICATE === 'true',
  };
  if (option('role_arn')) throw new GapError('unsupported', `a backup does not assume the role of ${given.remote}`);
  if (!option('access_key_id')) return { endpoint, root, login: inherited && pinLogin(aws, door, limits) };
  const pinned = pinVariables(given.variables, ['RCLONE_CONFIG', 'XDG_CONFIG_HOME'], door.env);
  return { endpoint, root, login: { ...given, variables: pinned, cwd } };
}

export async function remoteCredentials(connection: RcloneConnection, door: Door): Promise<Credentials> {
  const { option } = await readRemote(connection, door);
  const [accessKeyId, secretAccessKey] = [option('access_key_id'), option('secret_access_key')];
  if (!accessKeyId || !secretAccessKey) throw new Error(`the rclone remote ${connection.remote} has no keys`);
  return { accessKeyId, secretAccessKey, sessionToken: option('session_token') };
}

/** rclone finds and decrypts its own file. A backend's variables, a remote's, and the call's parameters override it. */
async function readRemote({ remote, variables, parameters, cwd }: RcloneConnection, door: Door): Promise<Remote> {
  const env = { ...door.env, ...valuesOf(variables, door.env) };
  const here = openDoor({ env, cwd: cwd ?? door.cwd, signal: door.signal });
  const { status, stdout, stderr } = await here.run(['rclone', 'config', 'dump', '--ask-password=false']);
  if (status !== 0) throw new Error(`rclone cannot read its configuration: ${stderr.trim().split('\n').at(-1)}`);
  const sections = new Map(Object.entries(readJson(Dump, String(stdout), "rclone's configuration")));

  let [name, own, root] = [remote, valuesOf(parameters, door.env), [] as string[]];
  for (let round = 0; round < MOST_ALIASES; round++) {
    const option = (key: string): string | undefined =>
      (own[key] ??
        env[`RCLONE_CONFIG_${name}_${key}`.toUpperCase()] ??
        env[`RCLONE_S3_${key}`.toUpperCase()] ??
        sections.get(name)?.[key]) ||
      undefined;
    const type = name.startsWith(':') ? name.slice(1) : option('type');
    if (type === undefined) throw new Error(`rclone has no remote called ${name}`);
    if (type === 's3') return { option, root, env };
    const [, next, rest = ''] = (type === 'alias' && /^([^/:,]+):(.*)$/s.exec(option('remote') ?? '')) || [];
    if (next === undefined)
      throw new GapError('unsupported', `${name} is an rclone remote of type ${type}, and only S3 remotes are saved`);
    [name, own, root] = [next, { ...own, remote: undefined }, [...rest.split('/').filter(Boolean), ...root]];
  }
  throw new Error(`the rclone remote ${remote} is an alias of itself`);
}
