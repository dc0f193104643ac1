import type { Connection } from '../../protocol/servers/database.ts';
import { connectionOfUrl } from './connections.ts';
import type { Setting } from './settings-code.ts';

const ENGINES: [Connection['engine'], RegExp][] = [
  ['sqlite', /sqlite|spatialite|libsql|turso/],
  ['postgres', /postg|^pg/],
  ['mysql', /mysql|mariadb|trilogy/],
];

/**
 * The database in a tool's settings: a URL, or its parts under the names that ORMs give them. A SQLite file's path is as
 * the settings spell it. `null` if they name none, and `undefined` if that cannot be told.
 */
export function connectionIn(setting: Setting, engine?: Connection['engine']): Connection | null | undefined {
  if (setting === null || setting === '') return null;
  if (setting === undefined) return undefined;
  if (typeof setting === 'string') {
    const [, path] = /^(?:sqlite3?(?:\+\w+)?:(?:\/\/\/?)?|file:(?:\/\/)?)([^?]*)/.exec(setting) ?? [];
    const database = path ?? (engine === 'sqlite' && !setting.includes('://') ? setting : undefined);
    if (database !== undefined) return { engine: 'sqlite', database: database || ':memory:', settings: {} };
    const connection = connectionOfUrl(setting);
    return connection?.database ? connection : undefined;
  }
  const fields = new Map(Object.entries(setting).map(([name, value]) => [name.toLowerCase(), value]));
  const field = (...names: string[]): Setting => {
    const name = names.find((each) => fields.has(each) && fields.get(each) !== null);
    return name === undefined ? null : fields.get(name);
  };
  const kind = field('engine', 'adapter', 'dialect', 'client', 'type', 'driver');
  const [own = engine] = ENGINES.find(([, pattern]) => typeof kind === 'string' && pattern.test(kind)) ?? [];
  const inner = field('connection', 'dbcredentials', 'datasource', 'url', 'connectionstring', 'uri');
  if (inner !== null) return connectionIn(inner, own);
  if (own === undefined) return undefined;
  if (own === 'sqlite') return connectionIn(field('filename', 'storage', 'database', 'name'), own);

  const database = field('database', 'name');
  if (database === null) return null;
  const parts = {
    database,
    host: field('host'),
    port: field('port'),
    user: field('user', 'username'),
    socket: field('socket'),
  };
  if (Object.values(parts).some((part) => part !== null && typeof part !== 'string')) return undefined;
  const { database: _, ...settings } = Object.fromEntries(Object.entries(parts).filter(([, part]) => part)) as Record<
    string,
    string
  >;
  // To Django a path in place of a host is a socket.
  if (own === 'mysql' && settings.host?.startsWith('/'))
    [settings.socket, settings.host] = [settings.host, 'localhost'];
  // Omit a password that cannot be read: the client may still have its own.
  const password = field('password');
  return {
    engine: own,
    database: database as string,
    settings,
    ...(typeof password === 'string' && password && { password }),
  };
}
