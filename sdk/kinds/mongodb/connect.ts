import { MongoClient } from 'mongodb';
import { machinesOf, urlOf } from '../../../shared/kinds/mongodb/address.ts';
import type { MongoConnection } from '../../../shared/kinds/mongodb/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { isFar } from '../../system/doors/door.ts';
import { variableBeyond } from '../../system/doors/variables.ts';
import { GapError } from '../../system/gap-error.ts';
import { demandPassword } from '../common/references.ts';
import { openTunnel } from './tunnel.ts';

const CONNECT_MILLISECONDS = 10_000;
const ANSWER_MILLISECONDS = 600_000;
/** Supported auth mechanisms. The others contact a cloud's metadata service, a browser or Kerberos. */
const MECHANISMS = /^(?:DEFAULT|SCRAM-SHA-(?:1|256)|MONGODB-X509|PLAIN)$/i;

export interface Server {
  client: MongoClient;
  close(): Promise<void>;
}

/** Logs in where the call does. The connection ends at the door's deadline. */
export async function connect(connection: MongoConnection, door: Door): Promise<Server> {
  const { options, beyond } = connection;
  const far = isFar(door);
  const obstacle = obstacleOf(connection, far);
  if (obstacle) throw new GapError('unsupported', `no backup reaches MongoDB ${obstacle}`);
  const user = beyond?.user ? await variableBeyond(door, beyond.user) : connection.user;
  const password = await demandPassword(connection, door);

  const [host = '', port = ''] = [machinesOf(connection)[0], /\d+$/.exec(connection.hosts[0] ?? '')?.[0]];
  const tunnel = far ? await openTunnel(door, host, port) : undefined;
  const { replicaSet, ...alone } = options;
  // Like the shell, connect directly to a single host, without discovering the replica set members that it names.
  const direct = tunnel || (connection.hosts.length === 1 && !connection.srv && !replicaSet && !options.loadBalanced);
  const way = tunnel ? { hosts: [tunnel.socket], options: { ...alone, directConnection: 'true' } } : connection;
  const client = new MongoClient(urlOf(way), {
    ...(user !== undefined && { auth: { username: user, password } }),
    ...(direct && way.options.directConnection === undefined && { directConnection: true }),
    appName: 'unregret',
    maxPoolSize: 1,
    serverMonitoringMode: 'poll',
    connectTimeoutMS: CONNECT_MILLISECONDS,
    serverSelectionTimeoutMS: CONNECT_MILLISECONDS,
    socketTimeoutMS: ANSWER_MILLISECONDS,
  });
  const close = async (): Promise<void> => {
    door.signal.removeEventListener('abort', close);
    await client.close().catch(() => {});
    tunnel?.close();
  };
  door.signal.addEventListener('abort', close);
  // Fail fast if a single server refuses the connection, since the library would keep retrying in vain.
  const refused = new Promise<never>((_, reject) => {
    if (direct) client.once('serverHeartbeatFailed', ({ failure }) => reject(failure));
  });
  try {
    door.signal.throwIfAborted();
    await Promise.race([client.connect(), refused]);
    return { client, close };
  } catch (error) {
    const failure = tunnel?.failure ?? error;
    await close();
    throw failure;
  }
}

function obstacleOf(connection: MongoConnection, far: boolean): string | undefined {
  const { srv, options } = connection;
  if (!MECHANISMS.test(options.authMechanism ?? 'DEFAULT')) return `with the login ${options.authMechanism}`;
  if (options.proxyHost) return 'through a proxy';
  const isPlain = !srv && options.tls !== 'true' && machinesOf(connection).length > 0;
  return far && !isPlain ? 'by TLS, a socket or an SRV name from another machine or a container' : undefined;
}
