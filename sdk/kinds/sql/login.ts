import { connectionOfName, placeOf } from '../../../shared/kinds/sql/connections.ts';
import type { Connection, ServerLogin } from '../../../shared/protocol/servers/database.ts';
import type { Door, Env } from '../../system/doors/door.ts';
import { variableBeyond } from '../../system/doors/variables.ts';
import { findPassword } from '../common/references.ts';

/** The connection with the values of the variables beyond its door. A password stays there, to be asked for each time. */
export async function filledIn({ beyond = {}, ...connection }: Connection, door: Door): Promise<Connection> {
  const { password, database: holder, ...parts } = beyond;
  const settings = { ...connection.settings };
  for (const [part, variable] of Object.entries(parts)) settings[part] = await variableBeyond(door, variable);
  const name = holder && (await variableBeyond(door, holder));
  const named = name && connection.engine === 'postgres' ? connectionOfName(name) : undefined;
  const secret = named?.password === undefined ? password : holder;
  return {
    ...connection,
    database: connection.database ?? (named ? named.database : name),
    settings: { ...settings, ...named?.settings },
    ...(secret && { beyond: { password: secret } }),
  };
}

/** If a reference does not resolve, the client falls back to its own variable and files. */
export async function passwordOf(connection: Connection, door: Door): Promise<string | undefined> {
  const { login } = connection;
  return login && 'server' in login
    ? serversPassword(connection, login.server, door.env)
    : findPassword(connection, door);
}

/** Returns only a password that the settings give for this same place and user, even if they now name others. */
async function serversPassword(
  connection: Connection,
  server: ServerLogin['server'],
  env: Env,
): Promise<string | undefined> {
  const [{ configuredLaunches }, { databasesOf }] = await Promise.all([
    import('../common/mcp/configured.ts'),
    import('../common/mcp/databases.ts'),
  ]);
  const launches = [
    ...(await configuredLaunches(server.origin, env)),
    { ...server, env: env as Record<string, string> },
  ];
  const loginOf = (each: Connection): string => `${placeOf({ ...each, database: '' })} ${each.settings.user}`;
  return launches
    .flatMap(databasesOf)
    .map((database) => database.connection)
    .find((each) => loginOf(each) === loginOf(connection) && each.password !== '***')?.password;
}
