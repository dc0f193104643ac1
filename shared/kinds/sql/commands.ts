import type { Connection } from '../../protocol/servers/database.ts';
import { commandLine, quote } from '../../shell/quote.ts';
import { passwordWord } from '../common/reference-commands.ts';
import type { KindCommands } from '../kind.ts';
import { clientArguments, PASSWORD_VARIABLES } from './connections.ts';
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
    const outside = clientArguments({ ...connection, database: database === 'postgres' ? 'template1' : 'postgres' });
    return loggedIn(connection, ['psql', '-Xq', '-v', 'ON_ERROR_STOP=1', ...outside]);
  },
};

function loggedIn(connection: Connection, argv: string[]): string {
  const { engine } = connection;
  const value = passwordWord(connection);
  return value && engine !== 'sqlite'
    ? `${PASSWORD_VARIABLES[engine]}=${value} ${commandLine(argv)}`
    : commandLine(argv);
}
