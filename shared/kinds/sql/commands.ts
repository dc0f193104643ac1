import type { Connection } from '../../protocol/servers/database.ts';
import { commandLine, quote } from '../../shell/quote.ts';
import { passwordWord } from '../common/reference-commands.ts';
import type { KindCommands } from '../kind.ts';
import { clientArguments, PASSWORD_VARIABLES, placeOf } from './connections.ts';
import { changesOnlyRows, expressionOf, rowCommands } from './row-commands.ts';
import type { SqlTarget } from './target.ts';

const TEMPORARY = `t=$(mktemp) && trap 'rm -f "$t"' EXIT`;

/** The shell form dumps the whole database, because only the catalog tells what else changes with a row. */
export const sql: KindCommands<SqlTarget> = {
  kind: 'sql',
  command({ connection }) {
    const { engine, database, client, beyond } = connection;
    if (beyond) return undefined;
    if (engine === 'sqlite')
      return `${TEMPORARY} && sqlite3 -init /dev/null ${quote(database ?? '')} ".backup '$t'" && cat "$t"`;
    if (engine === 'postgres')
      return loggedIn(connection, ['pg_dump', '--create', '--clean', '--if-exists', ...clientArguments(connection)]);
    const options = ['--single-transaction', '--routines', '--events', '--hex-blob'];
    const what = database === undefined ? ['--all-databases'] : ['--add-drop-database', '--databases', '--', database];
    return loggedIn(connection, [
      client === 'mariadb' ? 'mariadb-dump' : 'mysqldump',
      ...clientArguments(connection),
      ...options,
      ...what,
    ]);
  },
  restore({ connection }) {
    const { engine, database, client = 'mysql' } = connection;
    if (engine === 'sqlite')
      return `${TEMPORARY} && cat >"$t" && sqlite3 -init /dev/null ${quote(database ?? '')} ".restore '$t'"`;
    if (engine === 'mysql') return loggedIn(connection, [client, ...clientArguments(connection)]);
    return restorePostgres(connection);
  },
  guard({ connection }, { tables }) {
    if (tables.length === 0) return undefined;
    const forbidden = `printf '%s\\n' "$names" | grep -iE ${quote(expressionOf(tables))} | head -n 1`;
    return `names=$(${tableNames(connection)}) || exit; name=$(${forbidden})
[ -z "$name" ] || { echo "the database holds the table $name, which is never captured, by policy" >&2; exit 1; }`;
  },
  itemised: (target, { never }) =>
    target.connection.engine === 'postgres' && changesOnlyRows(target)
      ? rowCommands(target, never?.tables ?? [], (...args) => psql(target.connection, ...args))
      : undefined,
  name: ({ connection }) => placeOf(connection),
  // SQLite's header counts writes. A dump names its time, and pg_dump's has a random key.
  stable: String.raw`if head -c 6 "$t/output" | grep -q SQLite; then sqlite3 -init /dev/null "$t/output" .dump; else LC_ALL=C sed '/^-- Dump/d; /^\\restrict /d; /^\\unrestrict /d'; fi`,
  gone: 'database ".*" does not exist|Unknown database',
};

/** Empties a database, and leaves the schema `public` as a new one has it. */
const EMPTY = `SET client_min_messages = 'error'; DO $$ DECLARE name text; BEGIN
FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' LOOP EXECUTE format('DROP SCHEMA IF EXISTS %I CASCADE', name); END LOOP;
CREATE SCHEMA public; COMMENT ON SCHEMA public IS 'standard public schema';
IF current_setting('server_version_num')::int < 150000 THEN GRANT ALL ON SCHEMA public TO PUBLIC;
ELSE GRANT USAGE ON SCHEMA public TO PUBLIC; ALTER SCHEMA public OWNER TO pg_database_owner; END IF; END $$`;

/**
 * A database that exists is filled again in one transaction, so that a failure leaves it as it is. The dump's own
 * DROP DATABASE is for a superuser only: an owner may be able to drop it, and not to make it again.
 */
function restorePostgres(connection: Connection): string {
  const outside = { ...connection, database: connection.database === 'postgres' ? 'template1' : 'postgres' };
  const inside = String.raw`LC_ALL=C sed '1,/^[\\]connect /d; /^[\\]connect /d' "$t"`;
  return `${TEMPORARY} && cat >"$t" || exit
if super=$(${psql(connection, '-c', 'SHOW is_superuser')}); then
  ${inside} | ${psql(connection, '-1', '-c', EMPTY, '-f', '-')} >/dev/null && exit
  [ "$super" = on ] || exit
fi
${psql(outside)} <"$t" >/dev/null`;
}

function psql(connection: Connection, ...args: string[]): string {
  return loggedIn(connection, ['psql', '-XqAt', '-v', 'ON_ERROR_STOP=1', ...clientArguments(connection), ...args]);
}

/** Prints each table's name, with and without its schema. */
function tableNames(connection: Connection): string {
  const { engine, database, client = 'mysql' } = connection;
  if (engine === 'sqlite')
    return `sqlite3 -init /dev/null -readonly ${quote(database ?? '')} 'SELECT name FROM sqlite_master'`;
  const where =
    engine === 'postgres'
      ? `table_schema NOT IN ('pg_catalog', 'information_schema')`
      : 'table_schema = coalesce(database(), table_schema)';
  const from = `FROM information_schema.tables WHERE ${where}`;
  const query = `SELECT table_name ${from} UNION SELECT concat(table_schema, '.', table_name) ${from}`;
  if (engine === 'postgres') return psql(connection, '-c', 'BEGIN READ ONLY', '-c', query);
  return loggedIn(connection, [
    client,
    ...clientArguments(connection),
    '-BNe',
    query,
    ...(database ? ['--', database] : []),
  ]);
}

function loggedIn(connection: Connection, argv: string[]): string {
  const { engine } = connection;
  const value = passwordWord(connection);
  return value && engine !== 'sqlite'
    ? `${PASSWORD_VARIABLES[engine]}=${value} ${commandLine(argv)}`
    : commandLine(argv);
}
