import type { Door } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import type { Change, Outcome, Restoring } from '../../driver.ts';
import { begin, onServer } from '../connect.ts';
import type { Catalog, Definition, Position, Session } from '../dialect.ts';
import { cellsOf, parseKey, ROWID, type Row, rowOf, type SqlMeta } from '../items.ts';
import type { SqlScope } from '../scope.ts';
import { failureOf } from '../session.ts';
import { storedColumns } from '../tables.ts';
import { type CounterWrite, writeCounters } from './counters.ts';
import { unlessWholeMigration } from './migrations.ts';
import { renameBack } from './renames.ts';
import { type RowWrite, RowWriter } from './row-writer.ts';
import { type SchemaWrite, SchemaWriter } from './schema-writer.ts';
import { TriggerControl } from './triggers.ts';

interface Writes {
  /** The database itself is made before the transaction, and removed after it. */
  database?: SchemaWrite;
  schema: SchemaWrite[];
  rows: RowWrite[];
  counters: CounterWrite[];
}

export async function applySql(
  changes: AsyncIterable<Change<SqlMeta>>,
  { scope: { connection, renamed = [] }, conflicts }: Pick<Restoring<SqlMeta, SqlScope>, 'scope' | 'conflicts'>,
  door: Door,
): Promise<Outcome[]> {
  const writes = await sorted(changes);
  const { item = '', from, to } = writes.database ?? {};
  const keys = [...writes.schema, ...writes.rows, ...writes.counters, writes.database].flatMap(
    (one) => one?.item ?? [],
  );
  const outside = (sql: string): Promise<unknown> => onServer(connection, door, (server) => server.run(sql));
  if (to && !from) await outside(to.create);

  const session = await begin(connection, door, 'write');
  if (!session) throw new Error(`the database ${connection.database} was removed after the call`);
  const outcomes: Outcome[] = [];
  const schema = new SchemaWriter(session);
  let isEmpty = false;
  try {
    const rest = { ...writes, ...(await renameBack(session, renamed, writes)) };
    if (rest.schema.length > 0) await schema.plan(rest.schema, await session.dialect.catalog(session), rest.rows);
    const changed = conflicts?.map((key): Outcome => ({ key, status: 'conflict' }));
    const refused = changed && unlessWholeMigration(keys, [...schema.outcomes, ...changed]);
    if (refused) return refused;
    for (const outcome of await transaction(session, schema, rest)) outcomes.push(outcome);
    if (from && !to) {
      await session.run(session.dialect.begin('read'));
      const { definitions, unread = [] } = await session.dialect.definitions(session);
      isEmpty = [...definitions, ...unread].every(({ type }) => type === 'database');
    }
  } catch (error) {
    const { commitsSchema, unmute } = session.dialect;
    if (!commitsSchema && !(to && !from)) throw new Error(`${messageOf(error)}; in this database nothing was undone`);
    if (commitsSchema) {
      const tidying = session.run('ROLLBACK;').then(() => schema.mend());
      await tidying.then(() => unmute?.(session)).catch(() => {});
    }
    // Some writes may be committed. Each item is read again, and only those not restored count as failed.
    return keys.map((key) => ({ key, status: 'failed', detail: messageOf(error) }));
  } finally {
    await session.close();
  }

  if (from && to) outcomes.push({ key: item, status: 'manual', detail: `it was made by: ${to.create}` });
  else if (from) {
    const detail = isEmpty ? await failureOf(() => outside(from.drop)) : 'it holds later work';
    if (detail) outcomes.push({ key: item, status: isEmpty ? 'failed' : 'kept', detail });
  }
  return outcomes;
}

async function sorted(changes: AsyncIterable<Change<SqlMeta>>): Promise<Writes> {
  const writes: Writes = { schema: [], rows: [], counters: [] };
  for await (const { key: item, from, to } of changes) {
    const { section, name, rest } = parseKey(item);
    if (section === 'counter') {
      writes.counters.push({ item, id: name, from: from?.meta as Position, to: to?.meta as Position });
    } else if (section === 'schema') {
      const write = { item, from: from?.meta as Definition, to: to?.meta as Definition };
      if (name === 'database') writes.database = write;
      else writes.schema.push(write);
    } else {
      const does = from && to ? 'update' : from ? 'delete' : 'insert';
      const present = !from || from.content ? undefined : cellsOf(from.meta);
      const rowid = (to?.meta as Row | undefined)?.[ROWID];
      writes.rows.push({ item, table: name, key: rest, does, from: present, to: to && (await rowOf(to)), rowid });
    }
  }
  return writes;
}

async function transaction(session: Session, schema: SchemaWriter, writes: Writes): Promise<Outcome[]> {
  const { dialect } = session;
  const reshapes = writes.schema.length > 0;
  const counts = reshapes || writes.counters.length > 0;
  let catalog = await dialect.catalog(session);
  const counters = counts ? await dialect.counters(session) : [];
  const rowWrites = writes.rows.flatMap((row) => withinSchema(row, schema));
  const rows = new RowWriter(session, rowWrites);

  const triggers = new TriggerControl(session, rows);
  await triggers.mute(catalog);
  await rows.claim(catalog);
  // Remove rows first, before a schema change alters what their keys mean.
  await triggers.without(catalog, () => rows.remove(catalog));
  if (reshapes) {
    await schema.beforeRows();
    catalog = await dialect.catalog(session);
    await triggers.mute(catalog);
  }
  await triggers.without(catalog, () => rows.finish(catalog));
  const unwritten = [...rows.pending, ...rows.refused];
  const lost = unwritten.find(({ table, from, to }) => schema.rebuilt.has(table) && from && to);
  if (lost) throw new Error(`a row of ${lost.table} cannot be put back: ${lost.obstacle?.detail}`);
  await schema.afterRows();
  const counted = counts ? await writeCounters(session, writes.counters, counters, catalog) : [];
  await session.run('COMMIT;');
  await dialect.unmute?.(session);

  const gone = { status: 'conflict', detail: 'its table is gone' } as const;
  return [
    ...schema.outcomes,
    ...counted,
    ...inAnotherShape(rows, catalog),
    ...triggers.outcomes,
    ...unwritten.map(({ item, obstacle = gone }) => ({ key: item, ...obstacle })),
  ];
}

/** Dropping a table removes its rows. A rebuilt table can't hold a half-updated row, so delete and reinsert it. */
function withinSchema(row: RowWrite, { doomed, rebuilt }: SchemaWriter): RowWrite[] {
  if (row.does === 'delete' && doomed.has(row.table)) return [];
  if (row.does !== 'update' || !rebuilt.has(row.table)) return [row];
  return [
    { ...row, does: 'delete' },
    { ...row, does: 'insert' },
  ];
}

function inAnotherShape({ written }: RowWriter, { tables }: Catalog): Outcome[] {
  const shapes = new Map([...tables].map(([id, table]) => [id, storedColumns(table).map(({ name }) => name)]));
  return [...written].flatMap(({ item, table, to }): Outcome[] => {
    const columns = shapes.get(table) ?? [];
    const fits = !to || (columns.length === Object.keys(to).length && columns.every((name) => Object.hasOwn(to, name)));
    return fits ? [] : [{ key: item, status: 'recreated', detail: 'its table has other columns now' }];
  });
}
