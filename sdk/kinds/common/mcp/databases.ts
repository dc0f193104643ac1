import path from 'node:path';
import * as z from 'zod';
import { passwordIn } from '../../../../shared/kinds/common/references.ts';
import { connectionOfUrl, PASSWORD_VARIABLES, POSTGRES_SETTINGS } from '../../../../shared/kinds/sql/connections.ts';
import { readDotenv } from '../../../../shared/kinds/sql/dotenv.ts';
import { namedIn } from '../../../../shared/kinds/sql/project.ts';
import type { Connection, ServerDatabase } from '../../../../shared/protocol/servers/database.ts';
import type { Launch } from '../../../../shared/protocol/servers/mcp.ts';
import { dbhub } from '../../../../shared/tools/mcp/servers/dbhub.ts';
import { postgresMcp } from '../../../../shared/tools/mcp/servers/postgres-mcp.ts';
import { readableText } from '../../../system/disk/text-files.ts';
import { expandHome } from '../../../system/home.ts';
import { parseToml } from '../../../system/settings/formats/toml.ts';

/** Programs that run a server elsewhere, where host names and paths may mean something different. */
const ELSEWHERE = /(?:^|\/)(?:docker|podman|nerdctl|kubectl|ssh)$/;
const PORTS = { postgres: '5432', mysql: '3306' };

const Sources = z.array(z.record(z.string(), z.coerce.string()));
type Source = Partial<Record<string, string>>;

/** The databases that a server connects to, with their passwords. Empty if its launch does not tell. */
export function databasesOf(launch: Launch): ServerDatabase[] {
  const { argv, env } = launch;
  const runs = (programs: RegExp | undefined): boolean => argv.some((word) => programs?.test(word));
  if (argv.length === 0) return [];
  const urls = argv.flatMap((word) => ofUrl(word.replace(/^(?:--[\w-]+|\w+)=/, '')) ?? []);
  const found = runs(dbhub.programs)
    ? ofDbhub(launch)
    : runs(postgresMcp.programs)
      ? one(ofUrl(env.DATABASE_URI) ?? urls[0])
      : ofAnyServer(launch, urls);
  return found.map((database) => ({
    ...database,
    connection: spelledOut(database.connection, launch),
    ...(runs(ELSEWHERE) && { distant: true }),
  }));
}

/** Like `databasesOf`, for a fact: each password is replaced by a reference to it. */
export function referringDatabases(launch: Launch, masked: Launch, { wrapped = false } = {}): ServerDatabase[] {
  return databasesOf(launch).map((database) => {
    const { password, ...connection } = database.connection;
    // A wrapped server's command is part of its hop, so a password in it is kept like one written in the call.
    const inHop = wrapped && launch.argv.some((word) => passwordIn(word.replace(/^--[\w-]+=/, '')) === password);
    if (password === undefined || inHop || connection.engine === 'sqlite') return database;
    const [variable = PASSWORD_VARIABLES[connection.engine]] =
      Object.entries(launch.env).find(([name, value]) => /^[A-Z_]+$/.test(name) && passwordIn(value) === password) ??
      [];
    const { argv, cwd, origin } = masked;
    return { ...database, connection: { ...connection, login: { variable, server: { argv, cwd, origin } } } };
  });
}

function one(connection: Connection | undefined, more: Partial<ServerDatabase> = {}): ServerDatabase[] {
  return connection ? [{ connection, ...more }] : [];
}

function ofUrl(url: string | undefined): Connection | undefined {
  // To dbhub, three slashes start a whole path, and four a relative one.
  const [, relative, whole] = /^sqlite:\/\/(?:\/\/(.*)|(\/.*))$/.exec(url ?? '') ?? [];
  const file = relative || whole;
  return file === undefined ? connectionOfUrl(url ?? '') : { engine: 'sqlite', database: file, settings: {} };
}

function ofFields({ dsn, type = '', host, port, user, password, database }: Source): Connection | undefined {
  if (dsn !== undefined) return ofUrl(dsn);
  if (/^sqlite$/i.test(type)) return ofUrl(`sqlite:///${database}`);
  const engine = connectionOfUrl(`${type}://`)?.engine;
  const settings = Object.fromEntries(Object.entries({ host, port, user }).filter(([, value]) => value));
  return engine && database
    ? { engine, database, settings: settings as Connection['settings'], ...(password && { password }) }
    : undefined;
}

function option(argv: readonly string[], name: string): string | undefined {
  const at = argv.findLastIndex((word) => word === name || word.startsWith(`${name}=`));
  return argv[at] === name ? argv[at + 1] : argv[at]?.slice(name.length + 1);
}

/** In dbhub's own order: its file of sources, its option, its variables, and those of a `.env` file. */
function ofDbhub({ argv, env, cwd }: Launch): ServerDatabase[] {
  if (argv.includes('--demo')) return [];
  const file = path.resolve(cwd, expandHome(option(argv, '--config') ?? 'dbhub.toml', env));
  const text = readableText(file);
  if (text !== undefined) return sourcesIn(text, env).flatMap(ofSource);
  const dotenv = Object.fromEntries(readDotenv(readableText(path.join(cwd, '.env')) ?? ''));
  const ofVariables = (all: Source): Connection | undefined => {
    const { DSN: dsn, DB_TYPE: type, DB_HOST: host, DB_PORT: port, DB_USER: user } = all;
    return ofFields({ dsn, type, host, port, user, password: all.DB_PASSWORD, database: all.DB_NAME });
  };
  const dsn = option(argv, '--dsn');
  const connection = dsn === undefined ? (ofVariables(env) ?? ofVariables({ ...dotenv, ...env })) : ofUrl(dsn);
  return one(connection, (option(argv, '--ssh-host') ?? env.SSH_HOST) ? { distant: true } : {});
}

function sourcesIn(toml: string, env: Launch['env']): Source[] {
  const expand = (text = ''): string => text.replace(/\$\{(\w+)\}/g, (spelled, name) => env[name] ?? spelled);
  try {
    const sources = Sources.parse(parseToml(toml).sources);
    return sources.map((source) =>
      Object.fromEntries(Object.entries(source).map(([key, text]) => [key, expand(text)])),
    );
  } catch {
    // The server does not start with such a file either.
    return [];
  }
}

function ofSource(source: Source): ServerDatabase[] {
  const connection = ofFields(source);
  const schemas = source.search_path?.split(',').map((name) => `"${name.trim().replaceAll('"', '""')}"`);
  if (connection && schemas) connection.settings.options = `-c search_path=${schemas.join().replace(/[\\ ]/g, '\\$&')}`;
  return one(connection, { id: source.id?.replace(/[^a-z\d]/gi, '_'), ...(source.ssh_host && { distant: true }) });
}

/** A server may have inherited a variable that it never reads, so what one names is only a guess. */
function ofAnyServer({ argv, env }: Launch, urls: Connection[]): ServerDatabase[] {
  const file = option(argv, '--db-path');
  if (file !== undefined) return one({ engine: 'sqlite', database: file, settings: {} });
  if (urls.length > 0) return urls.length === 1 ? one(urls[0]) : [];
  const { MYSQL_HOST: host, MYSQL_PORT: port, MYSQL_USER: user } = env;
  const [password, database] = [env.MYSQL_PASSWORD ?? env.MYSQL_PASS, env.MYSQL_DATABASE ?? env.MYSQL_DB];
  const mysql = ofFields({ type: 'mysql', host, port, user, password, database });
  if (!/sql|postgres|maria|database|(?:^|[^a-z])(?:pg|db)(?:$|[^a-z])/i.test(argv.join(' '))) return [];
  // The variables of its own entry come last.
  return one(mysql ?? namedIn(new Map(Object.entries(env).reverse()))[0]?.connection, { guessed: true });
}

/** A server's library takes defaults from the server's environment. A client would take them from the agent's. */
function spelledOut(connection: Connection, { env, cwd }: Launch): Connection {
  const { engine, database = '', settings } = connection;
  if (engine === 'sqlite') return { ...connection, database: path.resolve(cwd, expandHome(database, env)) };
  if (engine === 'mysql') {
    const tcp: Connection['settings'] = settings.socket ? {} : { protocol: 'tcp', port: PORTS.mysql };
    return { ...connection, settings: { 'no-defaults': '', ...tcp, ...settings } };
  }
  const inherited = Object.entries(POSTGRES_SETTINGS).flatMap(([name, variable]) =>
    env[variable] ? [[name, env[variable]]] : [],
  );
  const password = connection.password ?? env.PGPASSWORD;
  return {
    ...connection,
    ...(!database && env.PGDATABASE && { database: env.PGDATABASE }),
    ...(password && { password }),
    settings: { port: PORTS.postgres, ...Object.fromEntries(inherited), ...settings },
  };
}
