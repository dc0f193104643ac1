import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { placeOf } from '../../../../shared/kinds/sql/connections.ts';
import type { Gap } from '../../../../shared/protocol/planning/gap.ts';
import type { Door } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import { GapError } from '../../../system/gap-error.ts';
import { inKeyOrder } from '../../common/items.ts';
import { isNeverTable } from '../../common/table-limits.ts';
import type { Item, Unread } from '../../driver.ts';
import { begin } from '../connect.ts';
import type { Dialect, Session, Table } from '../dialect.ts';
import { keyOf, ROWID, type Row, type SqlMeta } from '../items.ts';
import { type Selection, type SqlScope, selectionOf } from '../scope.ts';
import { LockError } from '../session.ts';
import { among, anyOf, keyExpression, readRows, sourceOf, withKeys } from '../tables.ts';
import { stampOf } from './stamps.ts';

type Found = Item<SqlMeta> | Unread;

/** A larger row is stored as content, which is cut into chunks. */
const LARGEST_INLINE_ROW = 1 << 18;
const MOST_REMEMBERED = 200_000;
/** Timeout for the first lock that a read meets. The read does not wait for a second. */
const LOCK_SECONDS = { precaution: 1, named: 5 };

/** Cache of the rows last read as a precaution, by place, valid while their stamp is unchanged. Oldest first. */
const remembered = new Map<string, { stamp: string; rows: Found[] }>();

/** Everything in a scope, from one snapshot, in key order. */
export async function* readSql(scope: SqlScope, door: Door): AsyncIterable<Found> {
  const session = await begin(scope.connection, door, 'read');
  if (!session) return;
  try {
    const place = placeOf(scope.connection);
    await session.waitForLocks(scope.standing ? LOCK_SECONDS.precaution : LOCK_SECONDS.named);
    yield* await counters(session, scope, place);
    const { version, sums } = session.dialect;
    yield* scope.standing && (version ?? sums) ? rememberedRows(session, scope, place) : rows(session, scope, place);
    if (scope.schema) yield* await definitions(session, scope, place);
  } finally {
    await session.close();
  }
}

async function counters(session: Session, scope: SqlScope, place: string): Promise<Found[]> {
  const isWanted = (id: string): boolean => scope.counters === 'all' || scope.counters.includes(id);
  const found: Found[] = [];
  const skipped = (id: string): void => {
    const message = `the position of the sequence ${id} of ${place} could not be read`;
    if (isWanted(id))
      found.push({ key: keyOf(place, 'counter', id), gap: { code: 'unreadable', message, blocking: false } });
  };
  for (const { id, position } of scope.counters.length > 0 ? await session.dialect.counters(session, skipped) : []) {
    if (isWanted(id)) found.push({ key: keyOf(place, 'counter', id), meta: position });
  }
  return inKeyOrder(found);
}

async function definitions(session: Session, scope: SqlScope, place: string): Promise<Found[]> {
  // A call that names no table may be waiting to change any definition.
  const isAtStake = ({ relation, locked }: { relation: string; locked?: boolean }): boolean =>
    Object.hasOwn(scope.tables, relation) || (locked === true && Object.keys(scope.tables).length === 0);
  let schema = await session.dialect.definitions(session);
  while (session.lockSeconds > 0 && schema.unread?.some((one) => one.locked && isAtStake(one))) {
    session.lockSeconds -= 0.5;
    await sleep(500);
    schema = await session.dialect.definitions(session);
  }
  const { definitions, unsaved, stamp, unread = [] } = schema;
  const relations = [...new Set(unread.map(({ relation }) => relation))].sort();
  const unreadable: Gap = {
    code: 'unreadable',
    message: `the definition of ${relations.join(', ')} in ${place} is locked, or hidden from this user`,
    blocking: scope.dropped === true || unread.some(isAtStake),
  };
  const unsupported: Gap = {
    code: 'unsupported',
    message: `no backup holds the ${unsaved.join(', ')} of ${place}`,
    blocking: scope.dropped === true,
  };
  return inKeyOrder<Found>([
    ...definitions.map((meta) => ({ key: keyOf(place, 'schema', meta.type, meta.id), meta })),
    ...unread.map(({ type, id, prefix }) => ({ key: keyOf(place, 'schema', type, id), prefix, gap: unreadable })),
    ...(unsaved.length > 0 ? [{ key: keyOf(place, 'schema', 'others'), stamp, gap: unsupported }] : []),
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
  // Don't cache after a failed read: a lock can be released without a write that changes the stamp.
  if (found.length > MOST_REMEMBERED || session.failures > 0) return;
  remembered.set(place, { stamp, rows: found });
  let held = [...remembered.values()].reduce((sum, each) => sum + each.rows.length + 1, 0);
  for (const [oldest, { rows }] of remembered) {
    if (held <= MOST_REMEMBERED + 1) break;
    held -= rows.length + 1;
    remembered.delete(oldest);
  }
}

/** Fallback for a server without a global write counter: it sums a digest of each row, and sends only the sums. */
async function digests(session: Session, scope: SqlScope): Promise<unknown[]> {
  const { dialect } = session;
  const found: unknown[] = [];
  for (const table of (await dialect.catalog(session)).tables.values()) {
    const omission = scope.omitted.find((each) => each.table === table.id);
    const isLeftOut = omission || refusal(table, scope.never);
    const selection = table.kind === 'table' && !isLeftOut ? selectionOf(scope, table.id) : undefined;
    found.push({ ...table, bytes: 0 }, omission?.stamped && (await session.unlessFailed(stampOf(session, table))));
    if (!selection) continue;
    const where = conditionOf(dialect, table, selection) ?? '1 = 1';
    const all = `SELECT ${keyExpression(dialect, { ...table, key: [] })} AS digest FROM ${sourceOf(dialect, table)} AS t WHERE ${where}`;
    const cells = ['count(*)', 'count(digest)', ...(dialect.sums?.('digest') ?? [])];
    const summing = session.select(cells, `FROM (${all}) AS found`);
    const [[count, digested, ...sums] = []] = (await session.unlessFailed(summing)) ?? [];
    // A row that is too large for the server to digest may have changed.
    found.push(count !== undefined && count === digested ? [count, sums] : randomUUID());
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
      const { code, message, stamped } = omission;
      if (code === 'too-large' && !table) continue;
      const stamp = stamped && table ? await session.unlessFailed(stampOf(session, table)) : undefined;
      yield { key, prefix: true, stamp, gap: { code, message, blocking: code === 'unsupported' } };
    } else if (table?.kind === 'table' && selection) {
      const gap = refusal(table, scope.never);
      if (gap) yield { key, prefix: true, gap };
      else yield* rowsOrGap(session, table, selection, place);
    }
  }
}

/** A table that is locked, forbidden or broken fails before its first row, and the others are still read. */
async function* rowsOrGap(session: Session, table: Table, selection: Selection, place: string): AsyncIterable<Found> {
  let started = false;
  try {
    for await (const item of rowsOf(session, table, selection, place)) {
      started = true;
      yield item;
    }
  } catch (error) {
    if (started) throw error;
    if (!(error instanceof GapError)) await session.recover(error);
    const why = error instanceof LockError ? 'is locked by another session' : `cannot be read: ${messageOf(error)}`;
    const code = error instanceof GapError ? error.code : 'unreadable';
    const message = `the table ${table.id} of ${place} ${why}`;
    yield { key: keyOf(place, 'rows', table.id, ''), prefix: true, gap: { code, message, blocking: true } };
  }
}

function refusal({ id, path, denied }: Table, never: string[]): Gap | undefined {
  if (isNeverTable(never, path)) {
    return { code: 'excluded', message: `policy never captures the table ${id}`, blocking: true };
  }
  return denied ? { code: 'unreadable', message: `this user may not read the table ${id}`, blocking: true } : undefined;
}

async function* rowsOf(session: Session, table: Table, selection: Selection, place: string): AsyncIterable<Found> {
  const key = keyOf(place, 'rows', table.id, '');
  if (selection.some && !stillFits(selection.some, table)) {
    // Report a gap: read whole, the table would seem to have gained every row that was not pinned.
    const message = `the table ${table.id} has another key or other columns than when its rows were saved`;
    return yield { key, prefix: true, gap: { code: 'unreadable', message, blocking: true } };
  }
  if (table.screened) {
    const message = `row-level security may hide rows of ${table.id} from this user`;
    yield { key, gap: { code: 'unreadable', message, blocking: true } };
  }
  for await (const [name, row, rowid] of readRows(session, table, conditionOf(session.dialect, table, selection))) {
    const { meta, content } = stored(row);
    yield { key: keyOf(place, 'rows', table.id, name), meta: rowid ? { ...meta, [ROWID]: rowid } : meta, content };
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
