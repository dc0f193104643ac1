import { clientArguments } from '../../../../shared/kinds/sql/connections.ts';
import type { Dialect } from '../dialect.ts';
import { catalog, counters } from './catalog.ts';
import { definitions } from './definitions.ts';
import { mute, unmute } from './muting.ts';
import { rehearse } from './programs.ts';
import { literal, name, SQL_MODE, string } from './spelling.ts';

const OPTIONS = `--batch --force --unbuffered --quick --binary-mode --skip-column-names --skip-reconnect --skip-table
  --skip-raw --skip-safe-updates --comments --default-character-set=utf8mb4 --max-allowed-packet=1G --connect-timeout=10`;

const RESTORING = `SET NAMES utf8mb4, sql_mode = '${SQL_MODE}', time_zone = '+00:00', foreign_key_checks = 0;`;

/** Rows are sorted by their whole key, and not by its first kilobyte. */
const PATIENCE =
  'SET lock_wait_timeout = 5, innodb_lock_wait_timeout = 5, max_sort_length = 16384, sql_quote_show_create = 1;';

/** A lock that serialises undos in one database, since each unmutes all triggers at its end. */
const ONE_UNDO = "DO GET_LOCK(CONCAT('unregret ', CRC32(COALESCE(DATABASE(), ''))), 600);";
/** A locking read then keeps others from adding rows too. */
const REPEATABLE = 'SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ;';

/** MariaDB and MySQL each have a name of their own for this limit. */
function timeLimit(seconds: number): string {
  const [maria, oracle] = [`max_statement_time = ${seconds}`, `max_execution_time = ${seconds * 1000}`];
  return `SET @setting = IF(VERSION() LIKE '%MariaDB%', 'SET ${maria}', 'SET ${oracle}'); PREPARE setting FROM @setting; EXECUTE setting;`;
}

/** The project's databases name no client, and either may be installed. */
const EITHER = 'command -v mariadb >/dev/null && exec mariadb "$@"; exec mysql "$@"';

export const mysql: Dialect = {
  engine: 'mysql',
  argv: (connection) => [
    ...(connection.client ? [connection.client] : ['sh', '-c', EITHER, 'sh']),
    ...clientArguments(connection),
    ...OPTIONS.split(/\s+/),
    ...(connection.database === undefined ? [] : [`--database=${connection.database}`]),
  ],
  echo: (line) => `SELECT '${line}';`,
  begin(mode) {
    if (mode === 'write') return `${RESTORING} ${PATIENCE} ${ONE_UNDO} ${REPEATABLE} SET autocommit = 0;`;
    const settings =
      mode === 'read'
        ? `${RESTORING} ${timeLimit(600)}`
        : `SET sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''); ${timeLimit(30)}`;
    return `${settings} ${PATIENCE} ${REPEATABLE} START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT;`;
  },
  // MySQL waits for a second at least.
  lockWait: (seconds) => `SET lock_wait_timeout = GREATEST(${Math.ceil(seconds)}, VERSION() NOT LIKE '%MariaDB%');`,
  restoring: RESTORING,
  select: (cells, rest) => `SELECT 'r', ${cells.join(', ')} ${rest};`,

  name,
  string,
  literal,
  joined: (texts) => `CONCAT_WS(',', ${texts.join(', ')})`,
  digest: (text) => `CONVERT(LEFT(SHA2(${text}, 256), 32) USING utf8mb4) COLLATE utf8mb4_bin`,
  bytes: (text) => `CAST(${text} AS BINARY)`,
  only: '',
  verbs: { insert: 'INSERT INTO', values: 'VALUES', update: 'UPDATE', locking: 'FOR UPDATE' },
  some: (_, condition, count) => `${condition} LIMIT ${count}`,

  catalog,
  counters,
  definitions,
  stages: {
    early: ['table', 'column'],
    late: ['key', 'constraint', 'function', 'procedure', 'view', 'trigger', 'event'],
  },
  commitsSchema: true,
  programs: { types: ['function', 'procedure', 'view', 'trigger', 'event'], rehearse },
  mute,
  unmute,

  sums: (digest) => [1, 17].map((start) => `SUM(CAST(CONV(SUBSTR(${digest}, ${start}, 16), 16, 10) AS DECIMAL(20)))`),
  stamp(source, columns) {
    // A FLOAT prints only six digits until it is widened.
    const values = columns.map(
      (column) => `IFNULL(CRC32(${name(column.name)}${column.type === 'float' ? ' + 0e0' : ''}), '')`,
    );
    const digest = `CRC32(CONCAT_WS(',', ${values.join(', ')}))`;
    return [['COUNT(*)', `COALESCE(SUM(${digest}), 0)`], `FROM ${source}`];
  },
  current: "COALESCE(DATABASE(), '')",
  server: (connection) => [{ ...connection, database: 'information_schema' }],
  exists: (database) =>
    `FROM information_schema.schemata WHERE schema_name = ${string(database)} COLLATE utf8mb4_general_ci`,
  databases: [
    'schema_name',
    "FROM information_schema.schemata WHERE schema_name NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')",
  ],
};
