import { isSecretName, isSetting } from '../../../../shared/privacy/names.ts';
import { Redactor } from '../../../../shared/privacy/redact.ts';
import type { Answer } from '../../../../shared/protocol/planning/fact.ts';
import type { Launch, LaunchOrigin, McpHop } from '../../../../shared/protocol/servers/mcp.ts';
import { SERVERS, serverRule } from '../../../../shared/tools/mcp/registry.ts';
import type { ServerRule } from '../../../../shared/tools/mcp/rule.ts';
import type { Env } from '../../../system/doors/door.ts';
import { configuredLaunches } from './configured.ts';
import { referringDatabases } from './databases.ts';
import { findWrapped, type Listing } from './directory.ts';

/** The planner's fact about a server. Prefers a running proxy to the settings, which may have changed since. */
export async function knownServer(
  origin: LaunchOrigin,
  workspace: string,
  env: Env,
  signal: AbortSignal,
): Promise<Answer<{ kind: 'mcp'; server: string }>> {
  const wrapped = await findWrapped(env, origin.server, workspace, signal);
  const [configured] = wrapped || origin.harness === undefined ? [] : await configuredLaunches(origin, env);
  const launch = wrapped?.launch ?? configured;
  if (!launch) return wrapped;
  const rule = serverRule(origin.server, wrapped?.product, launch.argv);
  const masked = withoutSecrets(launch, rule ? [rule] : []);
  return { ...wrapped, launch: masked, databases: wrapped ? wrapped.databases : referringDatabases(launch, masked) };
}

/** A proxy's description of its server, before the server has identified itself. */
export function describeWrapped(
  name: string,
  hop: McpHop,
  { env, cwd }: { env: Env; cwd: string },
): Pick<Listing, 'hop' | 'launch' | 'databases'> {
  const way = 'url' in hop.server ? { argv: [], url: hop.server.url } : { argv: hop.server.argv };
  const variables = Object.entries(env).flatMap(([variable, value]) => (value ? [[variable, value]] : []));
  const launch = { ...way, cwd, env: Object.fromEntries(variables), origin: { server: name, folder: cwd } };
  const masked = withoutSecrets(launch, SERVERS);
  return { hop, launch: masked, databases: referringDatabases(launch, masked, { wrapped: true }) };
}

function withoutSecrets({ argv, url, cwd, env, origin }: Launch, rules: readonly ServerRule[]): Launch {
  // Use a new redactor for each text, or a user name that equals a password would be masked too.
  const mask = (text: string, name = ''): string =>
    isSecretName(name) && !isSetting(text) ? '***' : new Redactor().mask(text);
  const read = Object.entries(env).filter(([name]) => rules.some(({ variables }) => variables?.test(name)));
  return {
    argv: argv.map((word, at) => mask(word, /^--?[\w-]+$/.exec(word.startsWith('-') ? '' : (argv[at - 1] ?? ''))?.[0])),
    ...(url !== undefined && { url: mask(url) }),
    cwd,
    env: Object.fromEntries(read.map(([name, value]) => [name, mask(value, name)])),
    origin,
  };
}
