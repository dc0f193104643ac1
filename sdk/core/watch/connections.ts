import { addressText, ENGINE_NAMES } from '../../../shared/kinds/common/reported.ts';
import { isLoopback } from '../../../shared/privacy/hosts.ts';
import type { Effect, FileEffect, RunEffect, SocketAddress } from '../../../shared/protocol/planning/effect.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { processOf } from '../../system/processes.ts';
import { type Peer, peerAt } from '../../system/watch/peers.ts';

type OnNetwork = Exclude<Effect, FileEffect | RunEffect>;

/** Clients of databases that only read, or whose rule saves with their own login whatever they may change. */
const KNOWN_CLIENTS =
  /^(?:psql|pg_(?:dump|dumpall|isready)|(?:mysql|mariadb)(?:-?dump)?|(?:redis|valkey)-cli|mongo(?:dump|export))$/;

export interface Caller {
  /** When the call began, in milliseconds since 1970. */
  started(): number;
  /** Whether rules have told all that the program of this name does. */
  isUnderstood(program: string): boolean;
}

/** Follows a call's connections: which are to servers of its own, which to databases, and which nothing explains. */
export class Connections {
  /** The call reached a server that it did not start. */
  reachedOut = false;
  /** A daemon on this machine that the call reached may have written files for it. An `engine` often does. */
  daemon: 'engine' | 'other' | undefined;
  readonly #ownPorts = new Set<number>();
  readonly #peers = new Map<string, Peer>();
  /** Each process with each kind of server whose logins its probe reports. */
  readonly #clients = new Set<string>();
  /** By process and port: a connection has a host's number, where a request or a login has its name. */
  readonly #bare = new Map<string, Set<string>>();
  readonly #explained = new Map<string, Set<string>>();
  readonly #ownDatabases = new Map<string, SocketAddress>();

  constructor(private readonly caller: Caller) {}

  /** Returns the effect for the kinds to plan, if this one leaves anything to save. */
  follow(effect: OnNetwork, pid: number): Effect | undefined {
    if (effect.does === 'listen') return void this.#ownPorts.add(effect.port ?? 0);
    if (effect.does === 'client') return void this.#clients.add(`${pid} ${effect.engine}`);
    const address = addressOf(effect);
    const key = `${pid} ${'port' in address ? address.port : address.socket}`;
    const add = (to: Map<string, Set<string>>): unknown =>
      to.set(key, (to.get(key) ?? new Set()).add(addressText(address)));
    if (effect.does !== 'connect') add(this.#explained);
    const peer = this.#peerAt(address);
    if (peer === 'own' || (peer.is === 'nothing' && effect.does === 'connect')) return undefined;
    this.reachedOut = true;
    if (peer.is === 'engine') this.daemon = 'engine';
    if (peer.is === 'daemon') this.daemon ??= 'other';
    if (effect.does !== 'connect') return effect;

    // git does its transfers in programs such as git-remote-https, and npm adds its arguments to its name.
    const program = processOf(pid)?.name.replace(/-remote-.*| .*/, '') ?? '';
    if (KNOWN_CLIENTS.test(program) || this.caller.isUnderstood(program)) return undefined;
    const { engine } = peer;
    if (engine && !this.#clients.has(`${pid} ${engine}`)) return { does: 'database', engine, address };
    return void add(this.#bare);
  }

  isOwn(address: SocketAddress): boolean {
    return this.#peerAt(address) === 'own';
  }

  /** What the call may have changed beyond the watch's sight. */
  gaps(): Gap[] {
    // Each name that was explained accounts for one number.
    const unexplained = [...this.#bare].flatMap(([key, addresses]) =>
      addresses.size > (this.#explained.get(key)?.size ?? 0)
        ? `it connected to ${[...addresses].join(' and ')}, and what it changed there is not known`
        : [],
    );
    // A test's own server is gone by now. One that stays may hold the user's data.
    const lasting = [...this.#ownDatabases].flatMap(([name, address]) => {
      const { engine } = peerAt(address);
      return engine ? `it started ${ENGINE_NAMES[engine]} at ${name}, and what it changed there was not saved` : [];
    });
    return [...new Set([...unexplained, ...lasting])].map((message) => ({ code: 'opaque', message, blocking: false }));
  }

  #peerAt(address: SocketAddress): Peer | 'own' {
    if ('host' in address && isLoopback(address.host) && this.#ownPorts.has(address.port)) return 'own';
    const name = addressText(address);
    const peer = this.#peers.get(name) ?? peerAt(address);
    // A server may yet come up where there is none.
    if (peer.is !== 'nothing') this.#peers.set(name, peer);
    if ((peer.started ?? 0) < this.caller.started()) return peer;
    if (peer.engine) this.#ownDatabases.set(name, address);
    return 'own';
  }
}

function addressOf(effect: Exclude<OnNetwork, { does: 'listen' | 'client' }>): SocketAddress {
  if (effect.does !== 'request') return effect.address;
  const { hostname, port, protocol } = new URL(effect.proxy ?? effect.url);
  const named = { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || (protocol === 'https:' ? 443 : 80)) };
  return effect.proxy === undefined ? (effect.address ?? named) : named;
}
