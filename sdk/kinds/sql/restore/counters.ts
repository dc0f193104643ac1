import type { Outcome } from '../../driver.ts';
import type { Catalog, Counter, Position, Session } from '../dialect.ts';
import { isBeyond } from '../items.ts';
import { nameOf } from '../tables.ts';

export interface CounterWrite {
  item: string;
  id: string;
  from?: Position;
  to?: Position;
}

/** Sets sequences, last of all. `earlier` is where they stood when the undo began, before any was made anew. */
export async function writeCounters(
  session: Session,
  writes: CounterWrite[],
  earlier: Counter[],
  catalog: Catalog,
): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  const asked = new Map(writes.map((write) => [write.id, write]));
  const stood = new Map(earlier.map(({ id, position }) => [id, position]));
  for (const counter of await session.dialect.counters(session)) {
    const { item = '', from, to } = asked.get(counter.id) ?? {};
    const was = stood.get(counter.id);
    const furthest = was && isBeyond(was, counter.position) ? was : counter.position;
    const goesBack = to && from && isBeyond(furthest, to);
    const inUse = goesBack && (await isInUse(session, catalog, counter, from, to));
    if (item && (inUse || !to))
      outcomes.push({ key: item, status: 'kept', detail: 'it has given values to later rows' });
    const position = to && !inUse ? to : furthest;
    if (position.restore === counter.position.restore) continue;
    // Many users may use a sequence but not set it. A sequence that stays ahead is harmless.
    const detail = await session.define(() => session.run(position.restore));
    if (detail !== undefined && !item) throw new Error(`the sequence ${counter.id}: ${detail}`);
    if (detail !== undefined) outcomes.push({ key: item, status: goesBack ? 'kept' : 'failed', detail });
  }
  return outcomes;
}

/** Whether anyone but the call uses one of the values that the sequence would issue again. */
async function isInUse(
  session: Session,
  catalog: Catalog,
  counter: Counter,
  from: Position,
  to: Position,
): Promise<boolean> {
  const { dialect } = session;
  const [low, high] = to.descends
    ? [BigInt(from.used), BigInt(to.used) - 1n]
    : [BigInt(to.used) + 1n, BigInt(from.used)];
  for (const { table: id, column } of counter.feeds) {
    const table = catalog.tables.get(id);
    if (!table || table.screened) return true;
    const name = nameOf(dialect, table.path);
    let unused = false;
    await session.attempt(async () => {
      // The lock waits for rows that have drawn a value and are not committed yet.
      await session.run(dialect.lock?.(name) ?? '');
      const rest = `FROM ${name} WHERE ${dialect.name(column)} BETWEEN ${low} AND ${high} LIMIT 1`;
      unused = (await session.select(['1'], rest)).length === 0;
    });
    if (!unused) return true;
  }
  const now = (await dialect.counters(session)).find(({ id }) => id === counter.id);
  return now !== undefined && isBeyond(now.position, from) && isBeyond(now.position, to);
}
