import type { Definition, Dialect, Session, Table } from '../dialect.ts';
import { SqlError } from '../session.ts';
import { columnList, storedColumns } from '../tables.ts';
import { catalog, counters, definitions, sizes } from './catalog.ts';
import { literal, name, string, tidy } from './spelling.ts';

/**
 * A missing file reads as an empty database, and is not created. The last writer to close merges the log into the file,
 * so open read-only only if there is a log. Without one, a read-only open would leave a new log behind.
 */
const READER = `f=$1; shift
[ -e "$f" ] || { d=\${f%/*}; [ -x "\${d:-/}" ] || [ ! -e "$d" ] && exec sqlite3 "$@" :memory:; }
[ -e "$f-wal" ] && exec sqlite3 "$@" -readonly "$f"
exec sqlite3 "$@" "$f"`;
const OPTIONS = ['-batch', '-init', '/dev/null', '-list', '-noheader', '-separator', '\t', '-cmd', '.timeout 5000'];
const MAKING_WAY = '"unregret: making way"';

function escaped(cell: string): string {
  return `replace(replace(replace(${cell}, '\\', '\\\\'), char(9), '\\t'), char(10), '\\n')`;
}

export const sqlite: Dialect = {
  engine: 'sqlite',
  argv: ({ database = '' }, mode) =>
    mode === 'write' ? ['sqlite3', ...OPTIONS, database] : ['sh', '-c', READER, 'sh', database, ...OPTIONS],
  echo: (line) => `.print ${line}`,
  // Since 3.42 the client refuses by default to write the tables behind a full-text index.
  begin: (mode) =>
    mode === 'write'
      ? '.output /dev/null\n.dbconfig defensive off\n.output\nPRAGMA foreign_keys = OFF; PRAGMA legacy_alter_table = ON; BEGIN IMMEDIATE;'
      : 'PRAGMA query_only = ON; BEGIN;',
  restoring: 'PRAGMA foreign_keys = OFF;',
  select: (cells, rest) => `SELECT 'r', ${cells.map(escaped).join(', ')} ${rest};`,

  name,
  string,
  literal,
  tidy,
  joined: (texts) => `printf('${texts.map(() => '%s').join()}', ${texts.join(', ')})`,
  digest: (text) => `lower(substr(hex(sha3(${text})), 1, 32))`,
  bytes: (text) => `${text} COLLATE BINARY`,
  only: '',
  verbs: { insert: 'INSERT OR ABORT INTO', values: 'VALUES', update: 'UPDATE OR ABORT', locking: '' },
  some: (table, condition, count) => `_rowid_ IN (SELECT _rowid_ FROM ${table} WHERE ${condition} LIMIT ${count})`,

  catalog,
  counters,
  definitions,
  stages: { early: ['virtual table', 'table'], late: ['index', 'view', 'trigger', 'setting'] },
  rebuild,
  sizes,
  stamp: (source) => [[`hex(sha3_query(${string(`SELECT * FROM ${source} NOT INDEXED`)}))`], ''],
};

/** Creates the new table under its real name, so that its definition matches the saved text exactly. */
async function rebuild(session: Session, table: Table, to: Definition): Promise<void> {
  const own = name(table.path[0] as string);
  await session.run(`ALTER TABLE ${own} RENAME TO ${MAKING_WAY};\n${to.create}`);
  const { columns: kept = [], rowid } = (await catalog(session)).tables.get(table.id) ?? {};
  for (const column of storedColumns(table).filter(
    (old) => !old.automatic && !kept.some(({ name }) => name === old.name),
  )) {
    const later = await session.select(['1'], `FROM ${MAKING_WAY} WHERE ${name(column.name)} IS NOT NULL LIMIT 1`);
    if (later.length > 0) throw new SqlError(`its column ${column.name} holds data that was written after the call`);
  }
  const common = kept.filter((column) => !column.generated && table.columns.some(({ name }) => name === column.name));
  const numbering = rowid && table.rowid && common.length > 0 ? [rowid] : [];
  const columns = columnList(sqlite, [...numbering, ...common.map((column) => column.name)]);
  if (columns) await session.run(`INSERT OR ABORT INTO ${own} (${columns}) SELECT ${columns} FROM ${MAKING_WAY};`);
  await session.run(`DROP TABLE ${MAKING_WAY};`);
}
