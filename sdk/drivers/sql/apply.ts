import { messageOf } from '../../account/disk.ts';
import type { Door } from '../../doors/door.ts';
import type { Change, Outcome } from '../driver.ts';
import { begin, onServer } from './connect.ts';
import { type CounterWrite, writeCounters } from './counters.ts';
import type { Catalog, Definition, Position, Trigger } from './dialect.ts';
import { cellsOf, parseKey, ROWID, type Row, rowOf, type SqlMeta } from './items.ts';
import { renameBack } from './renames.ts';
import { type RowWrite, RowWriter } from './row-writer.ts';
import { type SchemaWrite, SchemaWriter } from './schema-writer.ts';
import type { SqlScope } from './scope.ts';
import { failureOf, type Session } from './session.ts';
import { storedColumns } from './tables.ts';

interface Writes {
  /** The database itself is made before the transaction, and removed after it. */
  database?: SchemaWrite;
  schema: SchemaWrite[];
  rows: RowWrite[];
  counters: CounterWrite[];
}

export async function applySql(
  changes: AsyncIterable<Change<SqlMeta>>,
  { connection, renamed = [] }: SqlScope,
  door: Door,
): Promise<Outcome[]> {
  const writes = await sorted(changes);
  const { item = '', from, to } = writes.database ?? {};
  const outside = (sql: string): Promise<unknown> => onServer(connection, door, (server) => server.run(sql));
  if (to && !from) await outside(to.create);

  const session = await begin(connection, door, 'write');
  if (!session) throw new Error(`the database ${connection.database} was removed after the call`);
  const outcomes: Outcome[] = [];
  let isEmpty = false;
  try {
    const rest = { ...writes, ...(await renameBack(session, renamed, writes)) };
    for (const outcome of await transaction(session, rest)) outcomes.push(outcome);
    if (from && !to) {
      await session.run(session.dialect.begin('read'));
      isEmpty = (await session.dialect.definitions(session)).definitions.every(({ type }) => type === 'database');
    }
  } catch (error) {
    const state =
      session.dialect.commitsSchema && writes.schema.length > 0 ? 'only a part was undone' : 'nothing was undone';
    throw new Error(`${messageOf(error)}; in this database ${state}`);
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

async function transaction(session: Session, writes: Writes): Promise<Outcome[]> {
  const { dialect } = session;
  const reshapes = writes.schema.length > 0;
  const counts = reshapes || writes.counters.length > 0;
  let catalog = await dialect.catalog(session);
  const counters = counts ? await dialect.counters(session) : [];
  const schema = new SchemaWriter(session);
  await schema.plan(writes.schema, catalog, writes.rows);
  const rows = new RowWriter(
    session,
    writes.rows.flatMap((row) => withinSchema(row, schema)),
  );

  await rows.claim(catalog);
  // Rows are removed first, while their keys still mean what they did.
  await withoutTriggers(session, catalog, rows, () => rows.remove(catalog));
  if (reshapes) {
    await schema.beforeRows();
    catalog = await dialect.catalog(session);
  }
  await withoutTriggers(session, catalog, rows, () => rows.finish(catalog));
  const unwritten = [...rows.pending, ...rows.refused];
  const lost = unwritten.find(({ table, from, to }) => schema.rebuilt.has(table) && from && to);
  if (lost) throw new Error(`a row of ${lost.table} cannot be put back: ${lost.obstacle?.detail}`);
  await schema.afterRows();
  const counted = counts ? await writeCounters(session, writes.counters, counters, catalog) : [];
  await session.run('COMMIT;');

  const gone = { status: 'conflict', detail: 'its table is gone' } as const;
  return [
    ...schema.outcomes,
    ...counted,
    ...inAnotherShape(rows, catalog),
    ...unwritten.map(({ item, obstacle = gone }) => ({ key: item, ...obstacle })),
  ];
}

/** A table that goes takes its rows along. One that is made anew has no place for half a row in between. */
function withinSchema(row: RowWrite, { doomed, rebuilt }: SchemaWriter): RowWrite[] {
  if (row.does === 'delete' && doomed.has(row.table)) return [];
  if (row.does !== 'update' || !rebuilt.has(row.table)) return [row];
  return [
    { ...row, does: 'delete' },
    { ...row, does: 'insert' },
  ];
}

/** What the triggers did the first time is among the changes already. */
async function withoutTriggers(
  session: Session,
  catalog: Catalog,
  rows: RowWriter,
  work: () => Promise<void>,
): Promise<void> {
  const tables = new Set([...rows.pending].map(({ table }) => table));
  const paused: Trigger[] = [];
  const resume = (): Promise<unknown> => session.run(paused.map((trigger) => trigger.resume).join('\n'));
  try {
    for (const trigger of catalog.triggers.filter(({ table, pause }) => tables.has(table) && pause)) {
      await session.run(trigger.pause as string);
      paused.push(trigger);
    }
    await work();
    await session.run(session.dialect.settle ?? '');
  } catch (error) {
    if (session.dialect.commitsSchema) await session.run('ROLLBACK;').then(resume);
    throw error;
  }
  await resume();
}

function inAnotherShape({ written }: RowWriter, { tables }: Catalog): Outcome[] {
  const shapes = new Map([...tables].map(([id, table]) => [id, storedColumns(table).map(({ name }) => name)]));
  return [...written].flatMap(({ item, table, to }): Outcome[] => {
    const columns = shapes.get(table) ?? [];
    const fits = !to || (columns.length === Object.keys(to).length && columns.every((name) => Object.hasOwn(to, name)));
    return fits ? [] : [{ key: item, status: 'recreated', detail: 'its table has other columns now' }];
  });
}
