import { isLoopback } from '../../../shared/privacy/hosts.ts';
import type { DatabaseEngine, SocketAddress } from '../../../shared/protocol/planning/effect.ts';
import type { Process } from '../processes.ts';
import { listenerAt } from './listeners.ts';

/** How to recognise a database's server: by its process, or else by its usual port or socket. */
const SERVERS: Record<DatabaseEngine, { process: RegExp; port: number; socket: RegExp }> = {
  postgres: { process: /^(?:postgres|postmaster|pgbouncer)$/, port: 5432, socket: /\.s\.PGSQL\.\d+$/ },
  mysql: { process: /^(?:mysqld|mariadbd)$/, port: 3306, socket: /(?:mysqld?|mariadbd?)\.sock$/ },
  redis: { process: /^(?:redis|valkey|keydb)-server$/, port: 6379, socket: /(?:redis|valkey)[\w-]*\.sock$/ },
  mongodb: { process: /^mongo[ds]$/, port: 27017, socket: /mongodb-\d+\.sock$/ },
};
const DNS_PORTS = [53, 853, 5353];
/** Name services, logs, the session's bus and display, agents that only sign, and unregret's resident process. */
const SYSTEM_SOCKETS =
  /^\/dev\/log$|\/(?:nscd|sss|nslcd|avahi-daemon|dbus|pulse)\/|\/run\/systemd\/(?:journal|resolve|userdb)\/|\/(?:bus|mDNSResponder|syslog|wayland-\d+|pipewire-\d+)$|\/\.X11-unix\/|\/dbus-|\/S\.gpg-agent|\/ssh-[^/]+\/agent\.\d+$|ssh-agent|\/keyring\/|[/-]resident-\w{6}\.sock$/;
const CONTAINER_ENGINES = /(?:docker|podman|containerd|buildkitd?|libvirt)[^/]*sock(?:et)?$/;
/** Programs that hold a port for a server elsewhere. */
const FORWARDERS = /^(?:docker-proxy|rootless(?:port|kit)|slirp4netns|pasta|conmon|ssh|kubectl|socat|systemd)/;

/**
 * What is at the other end of a connection.
 *
 * | `nothing`  | No server, or a service of the system's that holds no state of the user's |
 * | `remote`   | Another machine                                                           |
 * | `database` | A database's server on this machine                                       |
 * | `engine`   | A container engine, which often writes files for its client               |
 * | `daemon`   | Any other server on this machine, which may                               |
 */
export interface Peer {
  is: 'nothing' | 'remote' | 'database' | 'engine' | 'daemon';
  engine?: DatabaseEngine;
  /** When its process started, in milliseconds since 1970, if that is known. */
  started?: number;
}

/** Sends the peer nothing: a server that expects one client must not meet another. */
export function peerAt(given: SocketAddress): Peer {
  const address =
    'host' in given
      ? { ...given, host: given.host.replace(/^::ffff:|^::$/, (all) => (all === '::' ? '::1' : '')) }
      : given;
  if ('host' in address ? DNS_PORTS.includes(address.port) : SYSTEM_SOCKETS.test(address.socket))
    return { is: 'nothing' };
  if ('host' in address && !isLoopback(address.host)) return { is: 'remote' };
  const listener = listenerAt(address);
  if (!listener) return { is: 'nothing' };
  const { owner, candidates } = listener;
  const started = owner?.started;
  if ('socket' in address && CONTAINER_ENGINES.test(address.socket)) return { is: 'engine' };
  const isHidden = !owner || FORWARDERS.test(owner.name);
  const engine = (isHidden ? usualEngine(address, candidates) : undefined) ?? onlyEngine(candidates);
  return engine ? { is: 'database', engine, started } : { is: 'daemon', started };
}

function usualEngine(address: SocketAddress, candidates: Process[]): DatabaseEngine | undefined {
  if ('socket' in address) return engineWhere(({ socket }) => socket.test(address.socket));
  const option = ({ argv }: Process, name: string): number => Number(argv[argv.indexOf(name) + 1]);
  const proxy = candidates.find((each) => option(each, '-host-port') === address.port);
  return engineWhere(({ port }) => port === (proxy ? option(proxy, '-container-port') : address.port));
}

/** Without the socket's owner, its user tells, if that is an account for one database's server and nothing else. */
function onlyEngine(candidates: Process[]): DatabaseEngine | undefined {
  const engines = new Set(candidates.map(({ name }) => engineWhere(({ process }) => process.test(name))));
  return engines.size === 1 ? [...engines][0] : undefined;
}

function engineWhere(fits: (server: (typeof SERVERS)[DatabaseEngine]) => boolean): DatabaseEngine | undefined {
  return (Object.keys(SERVERS) as DatabaseEngine[]).find((engine) => fits(SERVERS[engine]));
}
