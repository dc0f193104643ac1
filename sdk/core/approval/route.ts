import { engineHosts, hostIn } from '../../../shared/doors/engine.ts';
import { hostsOf as hostsOfHop } from '../../../shared/doors/hops.ts';
import { KubernetesTarget, manifestUrls } from '../../../shared/kinds/kubernetes/target.ts';
import { hostsOf, MYSQL_SETTINGS, POSTGRES_SETTINGS } from '../../../shared/kinds/sql/connections.ts';
import { SqlTarget } from '../../../shared/kinds/sql/target.ts';
import type { Hop, Step } from '../../../shared/protocol/planning/step.ts';
import { Engine } from '../../../shared/protocol/servers/engine.ts';
import type { Env } from '../../system/doors/door.ts';

export type Route = Pick<Step, 'kind' | 'target' | 'door'>;

/** A MySQL option file may name a host, or a plug-in to load, so its path needs approval as a host does. */
const OPTION_FILES = ['defaults-file', 'defaults-extra-file'];

/**
 * The hosts that a hop logs in to. A capture's ssh does so only where it knows the host's key, so its host counts only if
 * the call brings a list of keys, or if looking up its name would give one of the `secrets` away.
 */
export function hostsOnHop(hop: Hop, secrets: () => readonly string[]): string[] {
  if (hop.via === 'container') return addressesOf(hop.engine);
  if (hop.via !== 'ssh') return [];
  const bringsKeys = hop.options.some((option) => /^\s*\w+knownhostsfile/i.test(option));
  const leaks = hostsOfHop(hop).some((host) => secrets().some((secret) => host.includes(secret)));
  return bringsKeys || leaks ? hostsOfHop(hop) : [];
}

/** The hosts that a step names before its driver has looked: its server, and each proxy that the call sets. */
export function hostsInStep({ kind, target, door = [] }: Route, env: Env): string[] {
  const engines = kind === 'containers' ? addressesOf(Engine.parse(target.engine)) : [];
  const databases = kind === 'sql' ? databaseHosts(target, door.length === 0 ? env : {}) : [];
  return [...engines, ...databases, ...proxiesIn([target, door], env)];
}

/** The addresses from which a capture downloads manifests. The cluster's login does not go there. */
export function downloadsOf({ kind, target }: Route): string[] {
  return kind === 'kubernetes' ? manifestUrls(KubernetesTarget.parse(target)) : [];
}

/** The hosts of a container engine that the call names by address. A context's name leads where the user set it to. */
function addressesOf({ client, options, env }: Engine): string[] {
  if (options.some((option) => /^--(?:context|connection)$/.test(option)) && !options.includes('--host')) return [];
  return engineHosts({ client, options, env: { ...env, DOCKER_CONTEXT: null, CONTAINER_CONNECTION: null } });
}

function databaseHosts(target: unknown, env: Env): string[] {
  const { connection } = SqlTarget.parse(target);
  // A login from an MCP server's settings was configured by the user, and needs no approval.
  if (connection.login && 'server' in connection.login) return [];
  const variables = { postgres: POSTGRES_SETTINGS, mysql: MYSQL_SETTINGS, sqlite: {} }[connection.engine];
  const inherited = Object.entries<string>(variables).map(([name, variable]) => [name, env[variable]]);
  const settings: Record<string, string> = { ...Object.fromEntries(inherited), ...connection.settings };
  const hosts = hostsOf({ ...connection, settings });
  const service = hosts.length === 0 && settings.service ? [settings.service] : [];
  return [...hosts, ...service, ...OPTION_FILES.flatMap((name) => settings[name] || [])];
}

function proxiesIn(value: unknown, env: Env): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, item]) => {
    const isProxy = /^(?!no_)\w+_proxy(?:_addr)?$/i.test(name) && typeof item === 'string' && item !== '';
    return isProxy && item !== env[name] ? [hostIn(item)] : proxiesIn(item, env);
  });
}
