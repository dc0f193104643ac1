import type { DatabaseEffect, Effect } from '../../protocol/planning/effect.ts';
import type { Connection } from '../../protocol/servers/database.ts';
import { nothingPlanned, plannedLogin, savedTargets, serverKey, withReference } from '../common/reported.ts';
import type { Planned, WatchedCall } from '../kind.ts';
import type { SqlTarget } from './target.ts';

const POSTGRES_SOCKET = /^(.*)\/\.s\.PGSQL\.(\d+)$/;
/** The server with a socket in one of these folders is the one that has the same port on loopback. */
const USUAL_SOCKET_FOLDERS = ['/var/run/postgresql', '/run/postgresql', '/tmp'];
const PORTS = { postgres: 5432, mysql: 3306, sqlite: 0 };

/** Saves the database that a watched program logs in to, unless the call has saved it whole already. */
export function reportedSql(effect: Effect, call: WatchedCall): Planned | undefined {
  if (effect.does !== 'database' || (effect.engine !== 'postgres' && effect.engine !== 'mysql')) return undefined;
  const { database } = effect;
  const connection = withReference(call, connectionOf(effect, effect.engine));
  const onServer = savedTargets<SqlTarget>(call, 'sql').filter(
    (saved) => serverOf(saved.connection) === serverOf(connection),
  );
  const whole = onServer.flatMap((saved) =>
    saved.effects.some(({ does }) => does === 'anything') ? (saved.connection.database ?? []) : [],
  );
  if (database === undefined ? onServer.some(({ allBut }) => allBut) : database === '' || whole.includes(database))
    return nothingPlanned();
  const target: SqlTarget =
    database === undefined
      ? { connection, effects: [], allBut: whole }
      : { connection, effects: [{ does: 'anything' }] };
  return plannedLogin(effect, { kind: 'sql', target });
}

function connectionOf(effect: DatabaseEffect, engine: 'postgres' | 'mysql'): Connection {
  const { address, database, user, password, settings: given = {} } = effect;
  const tcp = 'host' in address ? { host: address.host, port: String(address.port) } : undefined;
  const socket = 'socket' in address ? address.socket : '';
  const [, folder = socket, port = String(PORTS.postgres)] = POSTGRES_SOCKET.exec(socket) ?? [];
  // The password in a user's own option file would win over the program's. To MySQL's client, `localhost` is a socket.
  const isOwnLogin = user !== undefined && given['defaults-file'] === undefined && given.protocol === undefined;
  const way =
    engine === 'postgres'
      ? (tcp ?? { host: folder, port })
      : {
          ...(isOwnLogin && { 'no-defaults': '' }),
          ...(tcp ? { ...tcp, protocol: 'tcp' } : { socket, protocol: 'socket' }),
        };
  return { engine, database, settings: { ...way, ...(user && { user }), ...given }, ...(password && { password }) };
}

/** Settings that leave the server to a variable or a file tell nothing, and match no other connection. */
function serverOf({ engine, settings }: Connection): string {
  const { host, port = PORTS[engine], socket, protocol, service, hostaddr } = settings;
  if (socket !== undefined) return `${engine} ${socket}`;
  const isUnknown = host === undefined || service !== undefined || hostaddr !== undefined || protocol === 'socket';
  if (isUnknown) return JSON.stringify([engine, settings]);
  return `${engine} ${serverKey({ host: USUAL_SOCKET_FOLDERS.includes(host) ? 'localhost' : host, port: Number(port) })}`;
}
