import { randomUUID } from 'node:crypto';
import type { Gap } from '../../../shared/protocol/gap.ts';
import { placeOf } from '../../../shared/sql/connections.ts';
import type { Door } from '../../doors/door.ts';
import type { Item, Unread } from '../driver.ts';
import { inKeyOrder } from '../items.ts';
import { isNeverTable } from '../table-limits.ts';
import { begin } from './connect.ts';
import type { Dialect, Table } from './dialect.ts';
import { keyOf, ROWID, type Row, type SqlMeta } from './items.ts';
import { type Selection, type SqlScope, selectionOf } from './scope.ts';
import type { Session } from './session.ts';
import { among, anyOf, keyExpression, readRows, sourceOf, withKeys } from './tables.ts';

type Found = Item<SqlMeta> | Unread;

/** A larger row is stored as content, which is cut into chunks. */
const LARGEST_INLINE_ROW = 1 << 18;
const MOST_REMEMBERED = 200_000;

/** By place, the rows last read as a precaution, which stand for as long as their stamp does. The oldest comes first. */
const remembered = new Map<string, { stamp: string; rows: Found[] }>();

/** Everything in a scope, from one snapshot, in key order. */
export async function* readSql(scope: SqlScope, door: Door): AsyncIterable<Found> {
  const session = await begin(scope.connection, door, 'read');
  if (!session) return;
  try {
    const place = placeOf(scope.connection);
    yield* await counters(session, scope, place);
    const { version, sums } = session.dialect;
    yield* scope.standing && (version ?? sums) ? rememberedRows(session, scope, place) : rows(session, scope, place);
    if (scope.schema) yield* await definitions(session, place);
  } finally {
    await session.close();
  }
}

async function counters(session: Session, scope: SqlScope, place: string): Promise<Found[]> {
  const all = scope.counters.length > 0 ? await session.dialect.counters(session) : [];
  const wanted = all.filter(({ id }) => scope.counters === 'all' || scope.counters.includes(id));
  return inKeyOrder(wanted.map(({ id, position }) => ({ key: keyOf(place, 'counter', id), meta: position })));
}

async function definitions(session: Session, place: string): Promise<Found[]> {
  const { definitions, unsaved } = await session.dialect.definitions(session);
  const gap: Gap = {
    code: 'unsupported',
    message: `no backup holds the ${unsaved.join(', ')} of ${place}`,
    blocking: false,
  };
  return inKeyOrder<Found>([
    ...definitions.map((meta) => ({ key: keyOf(place, 'schema', meta.type, meta.id), meta })),
    ...(unsaved.length > 0 ? [{ key: keyOf(place, 'schema', 'others'), gap }] : []),
  ]);
}

async function* rememberedRows(session: Session, scope: SqlScope, place: string): AsyncIterable<Found> {
  const { version } = session.dialect;
  const stamp = JSON.stringify([scope, version ? await session.select([version]) : await digests(session, scope)]);
  const earlier = remembered.get(place);
  if (earlier?.stamp === stamp) return yield* earlier.rows;
  remembered.delete(place);
  const found: Found[] = [];
  for await (const item of rows(session, scope, place)) {
    if (found.length <= MOST_REMEMBERED) found.push(item);
    yield item;
  }
  if (found.length > MOST_REMEMBERED) return;
  remembered.set(place, { stamp, rows: found });
  let held = [...remembered.values()].reduce((sum, each) => sum + each.rows.length + 1, 0);
  for (const [oldest, { rows }] of remembered) {
    if (held <= MOST_REMEMBERED + 1) break;
    held -= rows.length + 1;
    remembered.delete(oldest);
  }
}

/** Where a server has no number that every write moves, it sums a digest of each row, and sends only the sums. */
async function digests(session: Session, scope: SqlScope): Promise<unknown[]> {
  const { dialect } = session;
  const found: unknown[] = [];
  for (const table of (await dialect.catalog(session)).tables.values()) {
    const isLeftOut = scope.omitted.some((each) => each.table === table.id) || refusal(table, scope.never);
    const selection = table.kind === 'table' && !isLeftOut ? selectionOf(scope, table.id) : undefined;
    found.push({ ...table, bytes: 0 });
    if (!selection) continue;
    const where = conditionOf(dialect, table, selection) ?? '1 = 1';
    const all = `SELECT ${keyExpression(dialect, { ...table, key: [] })} AS digest FROM ${sourceOf(dialect, table)} AS t WHERE ${where}`;
    const cells = ['count(*)', 'count(digest)', ...(dialect.sums?.('digest') ?? [])];
    const [[count, digested, ...sums] = []] = await session.select(cells, `FROM (${all}) AS found`);
    // A row that is too large for the server to digest may have changed.
    found.push(count === digested ? [count, sums] : randomUUID());
  }
  return found;
}

async function* rows(session: Session, scope: SqlScope, place: string): AsyncIterable<Found> {
  const { tables } = await session.dialect.catalog(session);
  const ids = new Set([...tables.keys(), ...scope.omitted.map(({ table }) => table)]);
  for (const { key, id } of inKeyOrder([...ids].map((id) => ({ id, key: keyOf(place, 'rows', id, '') })))) {
    const [table, selection] = [tables.get(id), selectionOf(scope, id)];
    const omission = scope.omitted.find((each) => each.table === id);
    if (omission) {
      yield {
        key,
        prefix: true,
        gap: { code: omission.code, message: omission.message, blocking: omission.code === 'unsupported' },
      };
    } else if (table?.kind === 'table' && selection) {
      const gap = refusal(table, scope.never);
      if (gap) yield { key, prefix: true, gap };
      else yield* rowsOf(session, table, selection, place);
    }
  }
}

function refusal({ id, path, denied }: Table, never: string[]): Gap | undefined {
  if (isNeverTable(never, path)) {
    return { code: 'excluded', message: `policy never captures the table ${id}`, blocking: true };
  }
  return denied ? { code: 'unreadable', message: `this user may not read the table ${id}`, blocking: true } : undefined;
}

async function* rowsOf(session: Session, table: Table, selection: Selection, place: string): AsyncIterable<Found> {
  if (selection.some && !stillFits(selection.some, table)) {
    // Read whole, it would seem to have gained every row that was not pinned.
    const message = `the table ${table.id} has another key or other columns than when its rows were saved`;
    yield {
      key: keyOf(place, 'rows', table.id, ''),
      prefix: true,
      gap: { code: 'unreadable', message, blocking: true },
    };
    return;
  }
  if (table.screened) {
    const message = `row-level security may hide rows of ${table.id} from this user`;
    yield { key: keyOf(place, 'rows', table.id, ''), gap: { code: 'unreadable', message, blocking: true } };
  }
  for await (const [key, row, rowid] of readRows(session, table, conditionOf(session.dialect, table, selection))) {
    const { meta, content } = stored(row);
    yield { key: keyOf(place, 'rows', table.id, key), meta: rowid ? { ...meta, [ROWID]: rowid } : meta, content };
  }
}

function stillFits({ columns, like }: NonNullable<Selection['some']>, table: Table): boolean {
  const has = (name: string): boolean => table.columns.some((column) => column.name === name);
  return (columns ?? table.key).join() === table.key.join() && like.every((each) => each.columns.every(has));
}

function conditionOf(dialect: Dialect, table: Table, { some }: Selection): string | undefined {
  if (!some) return undefined;
  const { keys, like } = some;
  const pinned = keys.length > 0 ? [withKeys(dialect, table, keys)] : [];
  return anyOf([...pinned, ...like.map((each) => among(dialect, each.columns, each.lists))]);
}

function stored(row: Row): Omit<Item<Row>, 'key'> {
  const size = Object.values(row).reduce((sum, value) => sum + value.length, 0);
  if (size <= LARGEST_INLINE_ROW) return { meta: row };
  const open = (): Buffer[] => [Buffer.from(JSON.stringify(row, Object.keys(row).sort()))];
  return { meta: {}, content: { open, size } };
}
