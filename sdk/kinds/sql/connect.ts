import { MYSQL_SETTINGS, PASSWORD_VARIABLES, POSTGRES_SETTINGS } from '../../../shared/kinds/sql/connections.ts';
import type { Connection, Engine, Relay } from '../../../shared/protocol/servers/database.ts';
import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { remedyFor } from '../common/references.ts';
import type { Dialect, Mode, Session } from './dialect.ts';
import { filledIn, passwordOf } from './login.ts';
import { mysql } from './mysql/index.ts';
import { postgres } from './postgres/index.ts';
import { RelayedSession } from './postgres/relayed.ts';
import { ClientSession, failureOf } from './session.ts';
import { sqlite } from './sqlite/index.ts';

export const DIALECTS: Record<Engine, Dialect> = { postgres, mysql, sqlite };
const VARIABLES = { postgres: POSTGRES_SETTINGS, mysql: MYSQL_SETTINGS, sqlite: {} };

/**
 * Pins the connection settings from the agent's environment. An undo runs in a person's environment, which may lead to
 * another server, so later variables are ignored. Beyond a hop the environment is the same for both.
 */
export async function pinned(connection: Connection, door: Door): Promise<Connection> {
  const { env, hops } = door;
  if (hops.length > 0) return connection.beyond ? filledIn(connection, door) : connection;
  const inherited = Object.entries(VARIABLES[connection.engine]).flatMap(([name, variable]) =>
    env[variable] ? [[name, env[variable]]] : [],
  );
  const database = connection.database ?? (connection.engine === 'postgres' ? env.PGDATABASE : undefined);
  return { ...connection, database, settings: { ...Object.fromEntries(inherited), ...connection.settings } };
}

/** Starts the client, outside any transaction. */
async function connect(connection: Connection, door: Door, mode: Mode): Promise<Session> {
  const { engine } = connection;
  const dialect = DIALECTS[engine];
  const password = await passwordOf(connection, door);
  if (password?.includes('\n')) throw new Error('a password with a line break in it cannot be passed on');
  const unset = door.hops.length === 0 ? Object.values(VARIABLES[engine]).filter(Boolean) : [];
  // Send the password on stdin, so that it appears in no process list, on this machine or beyond a hop.
  const variable = engine !== 'sqlite' && password !== undefined ? PASSWORD_VARIABLES[engine] : undefined;
  const script = [
    ...(unset.length > 0 ? [`unset ${unset.join(' ')}`] : []),
    ...(variable ? [`IFS= read -r ${variable}`, `export ${variable}`] : []),
    'export PGCONNECT_TIMEOUT=10',
    'exec "$@" 2>&1',
  ];
  const argv = ['sh', '-c', script.join('; '), 'sh', ...dialect.argv(connection, mode)];
  const session = new ClientSession(dialect, door, argv, variable ? `${password}\n` : '');
  // A client that cannot log in exits. Any output before its first answer is only a warning.
  await closingOnError(session, () => failureOf(() => session.run(''))).catch((error) => {
    const { login } = connection;
    if (password !== undefined || !login || 'server' in login) throw error;
    throw new Error(`${messageOf(error)}. For the password, ${remedyFor(login)}`);
  });
  return session;
}

/** A session in a transaction, or `undefined` if the server is there and the database is not. */
export async function begin(connection: Connection, door: Door, mode: Mode): Promise<Session | undefined> {
  const { relay } = connection;
  if (relay && door.hops.length > 0) return beginRelayed(relay, door, mode);
  return beginDirectly(connection, door, mode).catch((error) => {
    if (!relay) throw error;
    return beginRelayed(relay, door, mode).catch(() => Promise.reject(error));
  });
}

/** A unique identity for the database, as far as this user may query it. */
export async function identityOf(session: Session): Promise<string> {
  const cells = ['(SELECT system_identifier FROM pg_control_system())', 'oid', 'datname'];
  const select = (from: number): Promise<string[][]> =>
    session.select(cells.slice(from), 'FROM pg_database WHERE datname = current_database()');
  let found: string[][] = [];
  await session.attempt(async () => {
    found = await select(0);
  });
  return String(found.length > 0 ? found : await select(1));
}

async function beginRelayed(relay: Relay, door: Door, mode: Mode): Promise<Session> {
  const session = new RelayedSession(relay, door, mode);
  await closingOnError(session, async () => {
    if (relay.identity === undefined) await session.checkEngine();
    await session.run(session.dialect.begin(mode));
    await session.select(['1']);
    if (relay.identity === undefined || relay.identity === (await identityOf(session))) return;
    throw new Error(`${relay.origin.server} now leads to another database than the one that was saved`);
  });
  return session;
}

async function beginDirectly(connection: Connection, door: Door, mode: Mode): Promise<Session | undefined> {
  let session: Session;
  try {
    session = await connect(connection, door, mode);
  } catch (error) {
    const isGone = await onServer(connection, door, async (server) => {
      const exists = server.dialect.exists?.(connection.database ?? '');
      return (await server.select(['1'], exists)).length === 0;
    }).catch(() => false);
    if (isGone) return undefined;
    throw error;
  }
  await closingOnError(session, () => session.run(session.dialect.begin(mode)));
  return session;
}

/** Does some work on a database's server, from outside that database. */
export async function onServer<T>(
  connection: Connection,
  door: Door,
  work: (server: Session) => Promise<T>,
): Promise<T> {
  const ways = connection.database === undefined ? [] : (DIALECTS[connection.engine].server?.(connection) ?? []);
  let failure: unknown = new Error('the server cannot be reached from outside the database');
  for (const way of ways) {
    const server = await connect(way, door, 'write').catch((error) => {
      failure = error;
    });
    if (server) return work(server).finally(() => server.close());
  }
  throw failure;
}

async function closingOnError(session: Session, work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    await session.close();
    throw error;
  }
}
