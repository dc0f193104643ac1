import { grouped } from '../../../../shared/lists.ts';
import { ACTIONS, type Catalog, type Counter, type ForeignKey, type Session, type Table } from '../dialect.ts';
import { idOf } from '../items.ts';
import { show, triggers } from './programs.ts';
import { name } from './spelling.ts';

/** Table types that store their rows elsewhere, or keep a history that a backup would not hold. */
const FOREIGN = /FEDERATED|CONNECT|SPIDER|MRG_|SEQUENCE|VERSIONED/i;

/** The rows of one of the server's own tables that are about this database, by their first cell. */
async function about(session: Session, table: string, cells: string[], rest = ''): Promise<Map<string, string[][]>> {
  const rows = await session.select(cells, `FROM information_schema.${table} WHERE table_schema = DATABASE() ${rest}`);
  return grouped(rows, ([first = '']) => first);
}

export async function catalog(session: Session): Promise<Catalog> {
  const listed = await about(session, 'tables', ['table_name', 'table_type', 'engine', 'COALESCE(data_length, 0)']);
  const fields = ['table_name', 'column_name', 'data_type', 'extra', "COALESCE(column_default, 'NULL')"];
  const columns = await about(session, 'columns', fields, 'ORDER BY ordinal_position');
  const unique = ['table_name', 'index_name', 'column_name'];
  const indexes = await about(session, 'statistics', unique, 'AND non_unique = 0 ORDER BY seq_in_index');

  const tables = [...listed.values()].flat().map(([table = '', type, engine, bytes]): Table => {
    const own = (columns.get(table) ?? []).map(([, name = '', type = '', extra = '', otherwise]) => ({
      name,
      type,
      generated: /(?:virtual|stored) generated/i.test(extra),
      automatic: otherwise !== 'NULL' || /auto_increment/i.test(extra),
      touched: /on update/i.test(extra),
      plain: /int$|^varchar$|text$/.test(type),
    }));
    const key = (indexes.get(table) ?? []).filter(([, index]) => index === 'PRIMARY').map(([, , name = '']) => name);
    return {
      id: idOf([table]),
      path: [table],
      kind: type === 'VIEW' ? 'view' : FOREIGN.test(`${type} ${engine}`) ? 'foreign' : 'table',
      columns: own,
      key,
      otherUnique: indexes.get(table)?.some(([, index]) => index !== 'PRIMARY'),
      unpinnable: own.some(({ name, type }) => type === 'timestamp' && key.includes(name)),
      unlockable: !/InnoDB|RocksDB/i.test(engine ?? ''),
      bytes: Number(bytes),
    };
  });
  const { keys, outside } = await foreignKeys(session);
  const server = await serverOf(session);
  return {
    tables: new Map([...tables, ...outside].map((table) => [table.id, table])),
    foreignKeys: keys,
    triggers: await triggers(session),
    writers: new Set(server.routines.map(({ name }) => name)),
    server,
  };
}

async function serverOf(session: Session): Promise<NonNullable<Catalog['server']>> {
  const granted = ['user', 'schema', 'table'].map(
    (level) => `EXISTS (SELECT 1 FROM information_schema.${level}_privileges WHERE privilege_type = 'TRIGGER')`,
  );
  const [[database = '', seesTriggers] = []] = await session.select([
    "COALESCE(DATABASE(), '')",
    ["VERSION() LIKE '%MariaDB%'", ...granted].join(' OR '),
  ]);
  const others = await session.select(
    ['schema_name'],
    'FROM information_schema.schemata WHERE schema_name <> DATABASE()',
  );
  const routines = await session.select(
    ['routine_schema', 'LOWER(routine_name)', "COALESCE(routine_definition, '')"],
    "FROM information_schema.routines WHERE routine_schema NOT IN ('sys', 'mysql')",
  );
  return {
    database,
    others: others.flat(),
    routines: routines.map(([database = '', name = '', body]) => ({ database, name, body: body || undefined })),
    hidesTriggers: seesTriggers !== '1',
  };
}

/** A table of another database that refers to this one counts as foreign. A cascade into it gets a step of its own. */
async function foreignKeys(session: Session): Promise<{ keys: ForeignKey[]; outside: Table[] }> {
  const rows = await session.select(
    [
      "IF(k.table_schema = DATABASE(), '', k.table_schema)",
      ...['table_name', 'constraint_name', 'referenced_table_name'].map((cell) => `k.${cell}`),
      ...['delete_rule', 'update_rule', 'column_name', 'referenced_column_name'],
    ],
    `FROM information_schema.key_column_usage k JOIN information_schema.referential_constraints r
      USING (constraint_schema, table_name, constraint_name) WHERE referenced_table_schema = DATABASE() ORDER BY ordinal_position`,
  );
  const outside: Table[] = [];
  const keys = [...grouped(rows, (row) => JSON.stringify(row.slice(0, 3))).values()].map((parts): ForeignKey => {
    const [database = '', table = '', , parent = '', onDelete = '', onUpdate = ''] = parts[0] ?? [];
    const path = database ? [database, table] : [table];
    if (database)
      outside.push({ id: idOf(path), path, kind: 'foreign', offPath: true, columns: [], key: [], bytes: 0 });
    return {
      child: idOf(path),
      parent: idOf([parent]),
      columns: parts.map((part) => part[6] as string),
      references: parts.map((part) => part[7] as string),
      onDelete: ACTIONS[onDelete],
      onUpdate: ACTIONS[onUpdate],
      enforced: true,
    };
  });
  return { keys, outside };
}

/** Reads each counter from its table's definition, because MySQL caches the number that its catalog shows. */
export async function counters(session: Session, skipped?: (id: string) => void): Promise<Counter[]> {
  const numbered = await about(session, 'columns', ['table_name', 'column_name'], "AND extra LIKE '%auto_increment%'");
  const found: Counter[] = [];
  for (const [table = '', column = ''] of [...numbered.values()].flat()) {
    const [text] = await show(session, 'table', table);
    if (text === undefined) {
      skipped?.(idOf([table]));
      continue;
    }
    const next = /^\).* AUTO_INCREMENT=(\d+)/m.exec(text)?.[1] ?? '1';
    const restore = `ALTER TABLE ${name(table)} AUTO_INCREMENT = ${next};`;
    const position = { used: String(BigInt(next) - 1n), restore };
    found.push({ id: idOf([table]), position, feeds: [{ table: idOf([table]), column }] });
  }
  return found;
}
