import { statementsOf, textOf } from '../../../../shared/kinds/sql/tokens.ts';
import { grouped } from '../../../../shared/lists.ts';
import { GapError } from '../../../system/gap-error.ts';
import {
  ACTIONS,
  type Catalog,
  type Counter,
  type Definition,
  type ForeignKey,
  type Schema,
  type Session,
  type Table,
  type Trigger,
} from '../dialect.ts';
import { idOf } from '../items.ts';
import { name, string } from './spelling.ts';

interface Entry {
  type: string;
  own: string;
  table: string;
  sql: string;
}

const TABLES = "sqlite_master m WHERE m.type = 'table' AND m.sql NOT LIKE 'CREATE VIRTUAL%'";
const ROWID = '_rowid_';

async function entries(session: Session): Promise<Entry[]> {
  const [[encoding] = []] = await session.select(['encoding'], 'FROM pragma_encoding');
  if (encoding !== 'UTF-8') throw new GapError('unsupported', `the database is in ${encoding}`);
  const rest = "FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY rowid";
  const rows = await session.select(['type', 'hex(name)', 'hex(tbl_name)', 'hex(sql)'], rest);
  const found = rows.map(([type = '', ...texts]) => {
    const [own = '', table = '', sql = ''] = texts.map((hex) => Buffer.from(hex, 'hex').toString());
    return { type: sql.startsWith('CREATE VIRTUAL') ? 'virtual table' : type, own, table, sql };
  });
  // A trigger keeps its table's name as its author spelled it.
  const spellings = new Map(found.map(({ own, type }) => [type === 'trigger' ? '' : own.toLowerCase(), own]));
  return found.map((entry) => ({ ...entry, table: spellings.get(entry.table.toLowerCase()) ?? entry.table }));
}

export async function catalog(session: Session): Promise<Catalog> {
  const all = await entries(session);
  const about = async (pragma: string, cells: string[], order: string): Promise<Map<string, string[][]>> => {
    const rest = `FROM (SELECT name FROM ${TABLES}) AS m, pragma_${pragma}(m.name) AS p ORDER BY ${order}`;
    return grouped(await session.select(['m.name', ...cells], rest), ([table = '']) => table);
  };
  const columns = await about(
    'table_xinfo',
    ['p.name', 'p.type', 'p.pk', 'p.hidden', 'p.dflt_value IS NOT NULL'],
    'p.cid',
  );
  const indexes = await about('index_list', [`p."unique" AND p.origin <> 'pk'`, 'p.origin'], 'p.seq');
  // Only a table WITHOUT ROWID is an index itself.
  const unnumbered = await about('index_info', ['p.seqno'], 'p.seqno');
  const fields = ['p.id', 'p."table"', 'p."from"', `coalesce(p."to", '')`, 'p.on_delete', 'p.on_update'];
  const references = await about('foreign_key_list', fields, 'p.id, p.seq');
  const [[bytes] = []] = await session.select(['page_count * page_size'], 'FROM pragma_page_count, pragma_page_size');

  const tables = all
    .filter(({ type }) => type !== 'index' && type !== 'trigger')
    .map(({ type, own, sql }): Table => {
      const rows = columns.get(own) ?? [];
      // A key with no index of its own is the rowid.
      const isKey =
        rows.some(([, , , place]) => place !== '0') && !indexes.get(own)?.some(([, , origin]) => origin === 'pk');
      const isHidden = rows.some(([, name]) => name?.toLowerCase() === ROWID);
      return {
        id: idOf([own]),
        path: [own],
        // What is written to a virtual table lands in ordinary ones.
        kind: type === 'table' ? 'table' : 'view',
        columns: rows.map(([, name = '', type = '', , hidden, automatic]) => ({
          name,
          type,
          generated: hidden !== '0',
          automatic: automatic === '1',
          plain: true,
        })),
        key: rows
          .filter(([, , , place]) => place !== '0')
          .sort((a, b) => Number(a[3]) - Number(b[3]))
          .map(([, name = '']) => name),
        rowid: type === 'table' && !unnumbered.has(own) && !isKey && !isHidden ? ROWID : undefined,
        otherUnique: indexes.get(own)?.some(([, unique]) => unique === '1'),
        replaces: /\bconflict\s+replace\b/i.test(sql),
        // An estimate: SQLite reports only the size of the whole database.
        bytes: Number(bytes) / columns.size,
      };
    });
  const foreignKeys = [...references].flatMap(([child, rows]) =>
    [...grouped(rows, ([, id = '']) => id).values()].flatMap((parts) => foreignKey(child, parts, tables)),
  );
  const triggers = all.filter(({ type }) => type === 'trigger').map(triggerOf);
  return { tables: new Map(tables.map((table) => [table.id, table])), foreignKeys, triggers, writers: new Set() };
}

/** Empty where the client was built without `dbstat`. */
export async function sizes(session: Session): Promise<Map<string, number>> {
  const measuring = session.select(['name', 'pgsize'], 'FROM dbstat WHERE aggregate = TRUE');
  const rows = (await session.unlessFailed(measuring)) ?? [];
  return new Map(rows.map(([own = '', bytes]) => [idOf([own]), Number(bytes)]));
}

/** Foreign key enforcement is per connection in SQLite, so existing rows may violate a key. */
function foreignKey(child: string, parts: string[][], tables: Table[]): ForeignKey[] {
  const [, , above = '', , first, onDelete = '', onUpdate = ''] = parts[0] ?? [];
  const parent = tables.find(({ path }) => path[0]?.toLowerCase() === above.toLowerCase());
  const columns = parts.map(([, , , from = '']) => from);
  const references = first ? parts.map(([, , , , to = '']) => to) : parent?.key;
  const exists = (column: string): boolean =>
    parent?.columns.some(({ name }) => name.toLowerCase() === column.toLowerCase()) === true;
  if (!parent || references?.length !== columns.length || !references.every(exists)) return [];
  const actions = { onDelete: ACTIONS[onDelete], onUpdate: ACTIONS[onUpdate] };
  return [{ child: idOf([child]), parent: parent.id, columns, references, ...actions, enforced: false }];
}

function triggerOf({ own, table, sql }: Entry): Trigger {
  const [head = [], ...rest] = statementsOf(sql, 'sqlite');
  const start = head.findIndex(({ is }) => is === 'begin');
  return {
    name: own,
    table: idOf([table]),
    events: head.slice(0, start).map(({ is }) => is),
    body: [head.slice(start + 1), ...rest].map(textOf).join(';'),
    pause: `DROP TRIGGER ${name(own)};`,
    resume: terminated(sql),
  };
}

/** The client drops a carriage return before a line feed, one at a time. The text may end in a comment. */
function terminated(sql: string): string {
  return `${sql.replaceAll('\r\n', '\r\r\n')}${/--[^\n]*$/.test(sql) ? '\n' : ''};`;
}

export async function definitions(session: Session): Promise<Schema> {
  const found = (await entries(session)).map(({ type, own, table, sql }, order): Definition => {
    const common = { type, id: idOf([own]), relation: idOf([table]), order };
    if (type !== 'virtual table') {
      return { ...common, create: terminated(sql), drop: `DROP ${type.toUpperCase()} IF EXISTS ${name(own)};` };
    }
    // Edit the schema directly: a virtual table's CREATE and DROP would also affect its shadow tables, which are saved
    // like any other.
    const editing = (edit: string): string => `PRAGMA writable_schema = ON;\n${edit};\nPRAGMA writable_schema = RESET;`;
    return {
      ...common,
      create: editing(`INSERT INTO sqlite_master VALUES ('table', ${string(own)}, ${string(own)}, 0, ${string(sql)})`),
      drop: editing(`DELETE FROM sqlite_master WHERE type = 'table' AND name = ${string(own)}`),
    };
  });
  for (const id of ['user_version', 'application_id']) {
    const [[value] = []] = await session.select([id], `FROM pragma_${id}`);
    if (value !== '0')
      found.push({ type: 'setting', id, create: `PRAGMA ${id} = ${value};`, drop: `PRAGMA ${id} = 0;` });
  }
  return { definitions: found, unsaved: [] };
}

export async function counters(session: Session): Promise<Counter[]> {
  if ((await session.select(['1'], "FROM sqlite_master WHERE name = 'sqlite_sequence'")).length === 0) return [];
  const rows = await session.select(
    ['m.name', "coalesce((SELECT CAST(seq AS INTEGER) FROM sqlite_sequence s WHERE s.name = m.name), '')"],
    `FROM ${TABLES} AND m.sql LIKE '%autoincrement%'`,
  );
  return rows.map(([table = '', last]) => {
    const set = last ? ` INSERT INTO sqlite_sequence VALUES (${string(table)}, ${last});` : '';
    const restore = `DELETE FROM sqlite_sequence WHERE name = ${string(table)};${set}`;
    const id = idOf([table]);
    return { id, position: { used: last || '0', restore }, feeds: [{ table: id, column: ROWID }] };
  });
}
