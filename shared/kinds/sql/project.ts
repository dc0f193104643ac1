import { isLoopback } from '../../privacy/hosts.ts';
import type { Connection } from '../../protocol/servers/database.ts';
import { connectionOfUrl, hostsOf } from './connections.ts';

/** A connection that some variables spell out. It still has its password, which is the value of `variable` or in it. */
export interface Named {
  /** The variable that names the database. */
  name: string;
  connection: Connection;
  variable: string;
}

/** What ORMs and frameworks connect to unless they are told otherwise. */
const USUAL =
  /^(?:(?:DATABASE|DIRECT|DB|POSTGRES|POSTGRES_PRISMA|MYSQL)_URL|SQLALCHEMY_DATABASE_UR[IL]|DB_(?:DATABASE|NAME)|PGDATABASE|POSTGRES_(?:DB|DATABASE)|MYSQL_DATABASE)$/;
const SYSTEMS: Record<string, Connection['engine']> = {
  pg: 'postgres',
  pgsql: 'postgres',
  postgres: 'postgres',
  postgresql: 'postgres',
  5432: 'postgres',
  mysql: 'mysql',
  mysql2: 'mysql',
  mariadb: 'mysql',
  3306: 'mysql',
};

/** The database servers that a set of variables names: by a URL, by libpq's variables, or by `DB_HOST` and its like. */
export function namedIn(variables: ReadonlyMap<string, string>): Named[] {
  const found = [...variables].flatMap(([name, value]): Named[] => {
    const connection = connectionOfUrl(value);
    return connection?.database && /^[A-Za-z_]\w*$/.test(name) ? [{ name, connection, variable: name }] : [];
  });
  const spread = (
    name: string,
    engine: Connection['engine'] | undefined,
    host: string,
    port: string,
    user: string,
    variable: string,
  ): void => {
    const [database, password] = [variables.get(name), variables.get(variable)];
    const given = Object.entries({ host, port, user }).filter(([, each]) => variables.get(each));
    const settings = Object.fromEntries(given.map(([setting, each]) => [setting, variables.get(each) as string]));
    if (engine && database)
      found.push({ name, variable, connection: { engine, database, settings, ...(password && { password }) } });
  };
  const either = (...names: string[]): string => names.find((name) => variables.has(name)) ?? '';
  const system =
    variables.get(either('DB_CONNECTION', 'DB_TYPE', 'DB_DIALECT', 'DB_CLIENT', 'DB_PORT'))?.toLowerCase() ?? '';
  const engine = Object.hasOwn(SYSTEMS, system) ? SYSTEMS[system] : undefined;
  spread('PGDATABASE', 'postgres', 'PGHOST', 'PGPORT', 'PGUSER', 'PGPASSWORD');
  spread(
    either('DB_DATABASE', 'DB_NAME'),
    engine,
    'DB_HOST',
    'DB_PORT',
    either('DB_USERNAME', 'DB_USER'),
    either('DB_PASSWORD', 'DB_PASS'),
  );
  // Without a host, the `POSTGRES_*` and `MYSQL_*` variables only configure a container.
  if (variables.has('POSTGRES_HOST')) {
    const name = either('POSTGRES_DB', 'POSTGRES_DATABASE');
    spread(name, 'postgres', 'POSTGRES_HOST', 'POSTGRES_PORT', 'POSTGRES_USER', 'POSTGRES_PASSWORD');
  }
  if (variables.has('MYSQL_HOST'))
    spread('MYSQL_DATABASE', 'mysql', 'MYSQL_HOST', 'MYSQL_PORT', 'MYSQL_USER', 'MYSQL_PASSWORD');
  return found;
}

export function isUsual(variable: string): boolean {
  return USUAL.test(variable);
}

/** Whether a connection is local. One that uses a service file is not, since that may point anywhere. */
export function isOnThisMachine(connection: Connection): boolean {
  return connection.settings.service === undefined && hostsOf(connection).every((host) => isLoopback(host));
}

/** The paths of the SQLite files that a variable may name. Libraries differ on whether `sqlite:///a` is relative. */
export function sqlitePathsIn(name: string, value: string): string[] {
  const [, path] = /^(?:(?:jdbc:)?sqlite3?(?:\+\w+)?|file):(?:\/\/)?([^?]+)/i.exec(value) ?? [];
  if (path !== undefined) return path.startsWith('/') ? [path.slice(1), path] : [path];
  return /(?:^|_)(?:DB|DATABASE|SQLITE)(?:_|$)/.test(name) && /^(?:~|\.\.)?\//.test(value) ? [value] : [];
}
