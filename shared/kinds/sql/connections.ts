import { withPasswordEscaped } from '../../privacy/urls.ts';
import { decoded } from '../../protocol/address.ts';
import type { Connection, Engine } from '../../protocol/servers/database.ts';

/** libpq's settings for endpoint and identity, each with the variable that gives its default. */
export const POSTGRES_SETTINGS: Readonly<Record<string, string>> = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  user: 'PGUSER',
  service: 'PGSERVICE',
  options: 'PGOPTIONS',
  passfile: 'PGPASSFILE',
  sslmode: 'PGSSLMODE',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslrootcert: 'PGSSLROOTCERT',
  channel_binding: 'PGCHANNELBINDING',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
};

/** The same for MySQL, in the order that its clients insist on. An empty value is a switch. */
export const MYSQL_SETTINGS: Readonly<Record<string, string>> = {
  'no-defaults': '',
  'defaults-file': '',
  'defaults-extra-file': '',
  'defaults-group-suffix': '',
  'login-path': '',
  host: 'MYSQL_HOST',
  port: 'MYSQL_TCP_PORT',
  socket: 'MYSQL_UNIX_PORT',
  protocol: '',
  user: '',
  ssl: '',
  'skip-ssl': '',
  'ssl-mode': '',
  'ssl-ca': '',
  'ssl-cert': '',
  'ssl-key': '',
  'ssl-verify-server-cert': '',
  'skip-ssl-verify-server-cert': '',
};

export const PASSWORD_VARIABLES = { postgres: 'PGPASSWORD', mysql: 'MYSQL_PWD' } as const;

const URL_FORM = /^(postgres(?:ql)?|mysql2?|mariadb)(?:\+\w+)?:\/\/(?:([^/?]*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/i;
const HOST_FORM = /^(?:\[(.*)\]|([^:]*))(?::(\d*))?$/;

/** A URL as clients and ORMs write it. Parameters that only an ORM knows are left out. */
export function connectionOfUrl(url: string): Connection | undefined {
  const [, scheme, login = '', hosts = '', path = '', query = ''] =
    URL_FORM.exec(withPasswordEscaped(url.trim())) ?? [];
  if (scheme === undefined) return undefined;
  const [user = '', ...password] = login.split(':');
  const endpoints = hosts.split(',').map((host) => HOST_FORM.exec(host) ?? []);
  const pairs = [
    ['host', endpoints.map(([, bracketed, plain]) => bracketed ?? plain).join()],
    ['port', endpoints.map(([, , , port]) => port).join()],
    ['user', user],
    ['password', password.join(':')],
    ['dbname', path],
    ...query.split('&').map((pair) => /^([^=]*)=(.*)$/.exec(pair)?.slice(1) ?? []),
  ];
  const given = pairs.flatMap(([name = '', value = '']) => (/^,*$/.test(value) ? [] : [[name, decoded(value)]]));
  return connectionOf(/^p/i.test(scheme) ? 'postgres' : 'mysql', Object.fromEntries(given));
}

/** What libpq makes of a database name, which may also be a URL or `host=a dbname=b`. */
export function connectionOfName(name: string): Connection {
  const pairs = [...name.matchAll(/\b(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s\\]|\\.)*))/gs)];
  const given = pairs.map(([, key, quoted, bare = '']) => [key, (quoted ?? bare).replace(/\\(.)/gs, '$1')]);
  return (
    connectionOfUrl(name) ?? connectionOf('postgres', given.length > 0 ? Object.fromEntries(given) : { dbname: name })
  );
}

function connectionOf(engine: Engine, given: Record<string, string>): Connection {
  const known = engine === 'postgres' ? POSTGRES_SETTINGS : MYSQL_SETTINGS;
  const settings = Object.fromEntries(Object.entries(given).filter(([name]) => Object.hasOwn(known, name)));
  const { dbname: database, password } = given;
  return { engine, settings, ...(database && { database }), ...(password && { password }) };
}

/** The arguments that take a client of PostgreSQL or MySQL to a server. They hold no password, and no other setting. */
export function clientArguments({ engine, settings, database }: Connection): string[] {
  const given = (known: object): [string, string][] =>
    Object.keys(known).flatMap((name) => (settings[name] === undefined ? [] : [[name, settings[name]]]));
  if (engine === 'mysql') return given(MYSQL_SETTINGS).map(([name, value]) => `--${name}${value && `=${value}`}`);
  const pairs = [...given(POSTGRES_SETTINGS), ...(database === undefined ? [] : [['dbname', database] as const])];
  const conninfo = pairs.map(([name, value]) => `${name}='${value.replace(/['\\]/g, '\\$&')}'`).join(' ');
  return ['--no-password', ...(conninfo ? [`--dbname=${conninfo}`] : [])];
}

/** The host names in a connection, excluding socket folders. */
export function hostsOf({ settings }: Connection): string[] {
  const hosts = [settings.host, settings.hostaddr].flatMap((list) => list?.toLowerCase().split(',') ?? []);
  return hosts.filter((host) => /^[^/@]/.test(host));
}

/** A database's display name, which is also the prefix of its keys. It does not depend on the user. */
export function placeOf(connection: Connection): string {
  const { engine, settings, database = '' } = connection;
  if (engine === 'sqlite') return `sqlite:${database}`;
  const host = hostsOf(connection).join() || settings.service || settings.socket || settings.host || 'localhost';
  return `${engine}://${host}${settings.port ? `:${settings.port}` : ''}/${encodeURIComponent(database)}`;
}
