import type { AwsConnection } from '../../../../shared/kinds/aws/target.ts';
import type { Variables } from '../../../../shared/kinds/common/variables-target.ts';
import type { Door } from '../../../system/doors/door.ts';
import { openDoor } from '../../../system/doors/open.ts';
import { quietly } from '../../../system/errors.ts';
import { GapError } from '../../../system/gap-error.ts';
import type { Limits } from '../../driver.ts';
import { pinVariables, valuesOf } from '../references.ts';
import { type Profiles, readProfiles } from './profiles.ts';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** Where to find credentials. Holds no credentials itself, except those written in the call. */
export interface Login {
  /** `cli`: the aws CLI gets them, as for a role or single sign-on. */
  from: 'environment' | 'profile' | 'cli';
  profile?: string;
  variables: Variables;
  cwd: string;
  /** Temporary keys expire. From this time on, an undo prefers the login that the agent's own settings name. */
  renewal?: { after: number; login: Login };
}

const KEYS = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN', 'AWS_SECURITY_TOKEN'];
const ROLE = ['AWS_WEB_IDENTITY_TOKEN_FILE', 'AWS_ROLE_ARN', 'AWS_ROLE_SESSION_NAME'];
const INDIRECT = /^(role_arn|sso_\w+|web_identity_token_file|credential_process|login_session)$/;
/** AWS's clients renew temporary keys when no less than this is left of them. */
const SHORTEST_SESSION_MILLISECONDS = 5 * 60_000;
const FILES = ['AWS_CONFIG_FILE', 'AWS_SHARED_CREDENTIALS_FILE'];

/** Chooses as the aws CLI does: `--profile`, then keys in the environment, then the profile that it names. */
export function pinLogin(connection: AwsConnection, door: Door, limits: Limits): Login {
  const { variables = {}, cwd = door.cwd } = connection;
  const env = { ...door.env, ...valuesOf(variables, door.env) };
  if (connection.keyId !== undefined) return pinSigner(connection, connection.keyId, door, limits);
  if (connection.profile === undefined && env.AWS_ACCESS_KEY_ID) return { from: 'environment', variables, cwd };

  const profiles = readProfiles(env, cwd);
  const profile = connection.profile ?? (env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || 'default');
  const settings = profiles.profile(profile);
  const byToken = connection.profile === undefined && Boolean(env.AWS_WEB_IDENTITY_TOKEN_FILE);
  const files = { AWS_CONFIG_FILE: profiles.files.config, AWS_SHARED_CREDENTIALS_FILE: profiles.files.credentials };
  const pinned = { ...pinVariables(variables, byToken ? ROLE : [], door.env), ...files };
  if (byToken || [...(settings?.keys() ?? [])].some((name) => INDIRECT.test(name))) {
    checkCliMayRun(variables, profiles, limits);
    return { from: 'cli', profile: byToken ? undefined : profile, variables: pinned, cwd };
  }
  if (settings?.has('aws_access_key_id')) return { from: 'profile', profile, variables: pinned, cwd };
  throw new Error(
    `neither the environment nor the profile ${profile} has AWS credentials, and a backup asks no metadata service for them`,
  );
}

/** The login of a watched program. Its secret is kept only if no variable or profile holds it. */
function pinSigner({ variables = {}, endpoint }: AwsConnection, keyId: string, door: Door, limits: Limits): Login {
  const { AWS_SECRET_ACCESS_KEY: secret, AWS_SESSION_TOKEN: token } = variables;
  const own: Login = { from: 'environment', variables, cwd: door.cwd };
  if (secret && !Object.hasOwn(secret as object, 'password')) return own;
  const profile = readProfiles(door.env, door.cwd).holding(keyId);
  if (profile !== undefined) return pinLogin({ profile }, door, limits);
  if (!secret) throw new Error("the secret key of the program's request is in no variable or profile");
  const login = token && endpoint === undefined ? quietly(() => pinLogin({}, door, limits)) : undefined;
  return login ? { ...own, renewal: { after: Date.now() + SHORTEST_SESSION_MILLISECONDS, login } } : own;
}

/** A capture runs before the harness asks for permission, so the call must not be able to choose a program for it. */
function checkCliMayRun(variables: Variables, { runsPrograms }: Profiles, { remote }: Limits): void {
  // Another home folder has its own aliases for the CLI's commands.
  if ('HOME' in variables || (runsPrograms && FILES.some((name) => name in variables))) {
    throw new GapError(
      'refused',
      'the call names its own AWS configuration, whose credential_process, plug-ins and aliases a backup does not run',
    );
  }
  if (remote === false) throw new GapError('excluded', 'policy does not let a backup reach AWS for credentials');
}

export async function credentialsOf(login: Login, door: Door): Promise<Credentials> {
  const { from, profile, variables, cwd, renewal } = login;
  if (renewal && renewal.after < Date.now())
    return credentialsOf(renewal.login, door).catch(() => credentialsOf({ ...login, renewal: undefined }, door));
  const env = { ...door.env, ...valuesOf(variables, door.env) };
  if (from === 'cli') return exported(profile, openDoor({ env, cwd, signal: door.signal }));
  const settings = from === 'profile' ? readProfiles(env, cwd).profile(profile ?? 'default') : undefined;
  const [accessKeyId, secretAccessKey, token, olderToken] = KEYS.map((name) =>
    from === 'profile' ? settings?.get(name.toLowerCase()) : env[name],
  );
  if (accessKeyId && secretAccessKey)
    return { accessKeyId, secretAccessKey, sessionToken: token || olderToken || undefined };
  throw new Error(
    from === 'profile'
      ? `the AWS profile ${profile} has no keys`
      : 'the call took its credentials from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: set them here too',
  );
}

async function exported(profile: string | undefined, door: Door): Promise<Credentials> {
  const unset = [
    'AWS_CONTAINER_CREDENTIALS_RELATIVE_URI',
    'AWS_CONTAINER_CREDENTIALS_FULL_URI',
    ...(profile ? [] : KEYS),
  ];
  const command = ['aws', 'configure', 'export-credentials', ...(profile ? [`--profile=${profile}`] : [])];
  const { status, stdout, stderr } = await door.run(['env', ...unset.flatMap((name) => ['-u', name]), ...command], {
    env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_CLI_AUTO_PROMPT: 'off' },
  });
  if (status !== 0) throw new Error(`aws configure export-credentials failed: ${stderr.trim().split('\n').at(-1)}`);
  const { AccessKeyId, SecretAccessKey, SessionToken } = JSON.parse(String(stdout));
  return { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: SessionToken };
}
