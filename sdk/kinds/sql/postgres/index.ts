import { clientArguments } from '../../../../shared/kinds/sql/connections.ts';
import type { Dialect } from '../dialect.ts';
import { catalog, counters } from './catalog.ts';
import { definitions } from './definitions.ts';
import { name, string } from './spelling.ts';

/** A probe keeps the order of day and month, the time zone and the search path, which its conditions depend on. */
const EXACT = {
  client_encoding: 'UTF8',
  client_min_messages: 'error',
  standard_conforming_strings: 'on',
  DateStyle: 'ISO',
  IntervalStyle: 'postgres',
  extra_float_digits: '3',
  bytea_output: 'hex',
};
const RESTORING = { ...EXACT, TimeZone: 'UTC', check_function_bodies: 'off', xmloption: 'content' };
const PATIENCE = { lock_timeout: '5s', idle_in_transaction_session_timeout: '10min', jit: 'off' };

/** In replica mode a session fires no ordinary trigger, but would also skip checking a deferrable unique constraint. */
const AS_REPLICA = `DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_constraint WHERE condeferrable AND contype IN ('p', 'u', 'x')) THEN
    SET LOCAL session_replication_role = replica;
  END IF;
EXCEPTION WHEN insufficient_privilege THEN END $$;`;

function setting(values: Record<string, string>, scope = 'LOCAL '): string {
  return Object.entries(values)
    .map(([key, value]) => `SET ${scope}${key} = '${value}';`)
    .join('\n');
}

export const postgres: Dialect = {
  engine: 'postgres',
  argv: (connection) => ['psql', '-XqAt', '-v', 'VERBOSITY=verbose', ...clientArguments(connection)],
  echo: (line) => `\\echo ${line}`,
  // Settings are local to the transaction, so that a pooler hands none of them to another client.
  begin(mode) {
    if (mode === 'write') {
      const settings = setting({ ...RESTORING, ...PATIENCE, statement_timeout: '0' });
      return `BEGIN ISOLATION LEVEL READ COMMITTED;\n${settings}\nSET CONSTRAINTS ALL DEFERRED;\n${AS_REPLICA}`;
    }
    const own: Record<string, string> =
      mode === 'probe' ? { statement_timeout: '30s' } : { statement_timeout: '10min', TimeZone: 'UTC' };
    return `BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;\n${setting({ ...EXACT, ...PATIENCE, ...own })}`;
  },
  // PostgreSQL treats a zero timeout as unlimited.
  lockWait: (seconds) => `SET LOCAL lock_timeout = ${Math.max(seconds * 1000, 20)}; SAVEPOINT reading;`,
  recover: 'ROLLBACK TO SAVEPOINT reading;',
  restoring: setting(RESTORING, ''),
  select: (cells, rest) => `COPY (SELECT 'r', ${cells.join(', ')} ${rest}) TO STDOUT;`,

  name,
  string,
  // format() uses the type's own output, which a cast to text does not always.
  literal: (column) =>
    `CASE WHEN num_nulls(${column}) = 1 THEN 'NULL' ELSE quote_literal(format('%s', ${column})) END COLLATE "C"`,
  joined: (texts) => `(${texts.join(" || ',' || ")})`,
  digest: (text) => `encode(substr(sha256(convert_to(${text}, 'UTF8')), 1, 16), 'hex')`,
  bytes: (text) => `convert_to(${text}, 'UTF8')`,
  only: 'ONLY ',
  verbs: { insert: 'INSERT INTO', values: 'OVERRIDING SYSTEM VALUE VALUES', update: 'UPDATE', locking: 'FOR UPDATE' },
  some: (table, condition, count) => `ctid IN (SELECT ctid FROM ${table} WHERE ${condition} LIMIT ${count})`,
  lock: (table) => `LOCK TABLE ${table} IN SHARE ROW EXCLUSIVE MODE;`,
  settle: 'SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED;',

  catalog,
  counters,
  definitions,
  stages: {
    early: ['schema', 'extension', 'type', 'sequence', 'function', 'table', 'column'],
    late: [
      ...['default', 'not null', 'identity', 'view', 'constraint', 'index', 'attachment', 'foreign key', 'trigger'],
      ...['rule', 'policy', 'options', 'access', 'ownership', 'default access', 'comment', 'setting'],
    ],
  },
  separable: ['foreign key', 'attachment', 'ownership'],

  version: "format('%s %s', pg_postmaster_start_time(), txid_current_snapshot())",
  // Each version of a row has the number of the transaction that wrote it, which VACUUM leaves alone.
  stamp: (source) => [['count(*)', 'coalesce(sum(hashint8(xmin::text::int8)), 0)'], `FROM ${source}`],
  current: 'current_database()',
  server: (connection) =>
    ['postgres', 'template1']
      .filter((other) => other !== connection.database)
      .map((database) => ({ ...connection, database })),
  exists: (database) => `FROM pg_database WHERE datname = ${string(database)}`,
  databases: [
    'datname',
    "FROM pg_database WHERE datallowconn AND NOT datistemplate AND has_database_privilege(oid, 'CONNECT')",
  ],
};
