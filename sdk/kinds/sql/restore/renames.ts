import type { Definition, Session } from '../dialect.ts';
import { parseKey, type Row, sameRow } from '../items.ts';
import type { SqlScope } from '../scope.ts';
import { nameOf } from '../tables.ts';
import type { RowWrite } from './row-writer.ts';
import type { SchemaWrite } from './schema-writer.ts';

interface Work {
  schema: SchemaWrite[];
  rows: RowWrite[];
}

/**
 * Renames columns back, so that each keeps its position and later writes. Returns the remaining work. In a table
 * without a key, a row's identity depends on its column names, so the column is recreated instead.
 */
export async function renameBack(
  session: Session,
  renamed: NonNullable<SqlScope['renamed']>,
  work: Work,
): Promise<Work> {
  const { dialect } = session;
  let { rows } = work;
  for (const { table: id, old, now } of renamed) {
    const { tables } = await dialect.catalog(session);
    const table = tables.get(id);
    const has = (name: string): boolean => table?.columns.some((column) => column.name === name) === true;
    // SQLite has one definition for a whole table.
    const isAsked = (side: 'from' | 'to', column: string): boolean =>
      work.schema.some(
        ({ [side]: part }) =>
          part?.relation === id &&
          (dialect.rebuild ? part.type === 'table' : part.type === 'column' && part.column === column),
      );
    if (!table?.key.length || table.children?.length || !has(now) || has(old)) continue;
    if (!isAsked('from', now) || !isAsked('to', old)) continue;
    const sql = `ALTER TABLE ${nameOf(dialect, table.path)} RENAME COLUMN ${dialect.name(now)} TO ${dialect.name(old)};`;
    if ((await session.define(() => session.run(sql))) !== undefined) continue;
    const respelled = (row: Row): Row =>
      Object.fromEntries(Object.entries(row).map(([name, value]) => [name === now ? old : name, value]));
    rows = rows.map((row) => (row.table === id && row.from ? { ...row, from: respelled(row.from) } : row));
  }
  if (rows === work.rows) return work;

  const { definitions } = await dialect.definitions(session);
  const present = new Map(definitions.map((each) => [`${each.type} ${each.id}`, each]));
  const essence = (definition?: Definition): string | undefined => definition?.is ?? definition?.create;
  return {
    rows: rows.filter(({ from, to }) => !(from && to && sameRow(from, to))),
    schema: work.schema
      .map(({ item = '', to }) => {
        const { name: type, rest: id } = parseKey(item);
        return { item, from: present.get(`${type} ${id}`), to };
      })
      .filter(({ from, to }) => essence(from) !== essence(to)),
  };
}
