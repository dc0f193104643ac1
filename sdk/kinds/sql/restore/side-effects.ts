import { readRoutine } from '../../../../shared/kinds/sql/routine.ts';
import { grouped, inBatches } from '../../../../shared/lists.ts';
import { PRECAUTION_BYTES } from '../../common/table-limits.ts';
import type { Outcome } from '../../driver.ts';
import type { Catalog, Session, Table, Trigger } from '../dialect.ts';
import { otherDatabase } from '../elsewhere.ts';
import type { Row } from '../items.ts';
import { familyOf, keysAt, nameOf, readRows, sourceOf, withKeys } from '../tables.ts';
import { type RowWrite, RowWriter } from './row-writer.ts';

const BATCH_KEYS = 500;
/** A correction may fire a trigger too. */
const MOST_ROUNDS = 4;

/** Some rows of a table, and what they should hold. */
interface Watched {
  table: Table;
  conditions: string[];
  rows: Map<string, Row>;
}

/** What triggers write while an undo restores rows, found by reading their tables before and after. */
export class SideEffects {
  readonly #watched: Watched[] = [];
  #writes: RowWrite[] = [];
  #due: Trigger[] = [];
  /** Some write of a trigger cannot be seen, or cannot be taken back. */
  #lasting = false;

  /** `live` are all the triggers that this session fires. */
  constructor(
    private readonly session: Session,
    private readonly catalog: Catalog,
    private readonly writer: RowWriter,
    private readonly live: Trigger[],
  ) {}

  /** `due` are the triggers that the writer's rows may fire. */
  async watch(due: Trigger[]): Promise<void> {
    if (due.length === 0) return;
    const { session, writer } = this;
    [this.#due, this.#writes] = [due, [...writer.pending]];
    // Write tables with triggers first, so that a trigger's insert does not collide with a row already restored.
    writer.putLast(({ table }) => !due.some((trigger) => trigger.table === table));
    const own = grouped(this.#writes, ({ table }) => table);
    for (const [table, does] of this.#targets(due)) {
      const watching = async (): Promise<void> => {
        const keys = (own.get(table.id) ?? []).map(({ key }) => key);
        const conditions = await this.#conditions(table, does, keys);
        if (conditions) this.#watched.push({ table, conditions, rows: await this.#read(table, conditions) });
        else this.#lasting ||= does.size > 0;
      };
      if ((await session.attempt(watching)) !== undefined) this.#lasting ||= does.size > 0;
    }
  }

  /** Reverts what the triggers wrote. Returns outcomes for the writer's rows. */
  async takeBack(): Promise<Outcome[]> {
    const { session, catalog, writer } = this;
    const written = this.#writes.filter((write) => writer.written.has(write));
    const inOrder = [
      ...written.filter(({ does }) => does === 'delete'),
      ...written.filter(({ does }) => does !== 'delete'),
    ];
    for (const { table, rows } of this.#watched) {
      for (const { key, does, to = {} } of inOrder.filter((write) => write.table === table.id)) {
        if (does === 'delete') rows.delete(key);
        else rows.set(key, to);
      }
    }
    let left = await this.#corrections();
    for (let round = 0; round < MOST_ROUNDS && left.length > 0; round++) {
      await new RowWriter(session, left).finish(catalog);
      await session.run(session.dialect.settle ?? '');
      left = await this.#corrections();
    }

    const unsettled = new Set(left.map(({ table, key }) => `${table}/${key}`));
    const changed = new Set(written.filter(({ table, key }) => unsettled.delete(`${table}/${key}`)));
    const lasting = this.#lasting || unsettled.size > 0;
    return written.flatMap((write): Outcome[] => {
      const fired = this.#due.filter(({ table, events }) => table === write.table && events.includes(write.does));
      if (fired.length === 0 || !(lasting || changed.has(write))) return [];
      const detail = `this user cannot turn off the trigger ${fired.map(({ name }) => name).join(', ')}, and what that wrote stays`;
      return [{ key: write.item, status: 'recreated', final: true, detail }];
    });
  }

  /** The tables of these triggers and those that they write, each with what is done to it. */
  #targets(due: Trigger[]): Map<Table, Set<string>> {
    const { catalog } = this;
    const targets = new Map<Table, Set<string>>();
    const firing = new Set(due);
    const add = (table: Table): Set<string> => {
      // A correction of a row fires these.
      for (const trigger of this.live.filter((each) => each.table === table.id)) firing.add(trigger);
      return targets.get(table) ?? (targets.set(table, new Set()).get(table) as Set<string>);
    };
    for (const { table, body } of firing) {
      for (const own of familyOf(catalog, table).slice(0, 1)) add(own);
      this.#lasting ||= body === undefined;
      for (const effect of readRoutine(body ?? '', this.session.dialect.engine).effects) {
        if (effect.does === 'call') this.#lasting ||= effect.names.some((name) => catalog.writers.has(name));
        else if (!('table' in effect)) this.#lasting ||= effect.does === 'anything';
        else if (otherDatabase(catalog, effect.table) !== undefined) this.#lasting = true;
        else {
          const isNamed = ({ path }: Table): boolean =>
            path.at(-1)?.toLowerCase() === effect.table.at(-1)?.toLowerCase();
          const found = [...catalog.tables.values()].filter(isNamed).flatMap(({ id }) => familyOf(catalog, id));
          const does = effect.does === 'insert' && effect.clash ? 'update' : effect.does;
          const cascades = (each: Table): boolean => keysAt(catalog, 'parent', each).some(({ onDelete }) => onDelete);
          this.#lasting ||= found.length === 0 || (does === 'delete' && found.some(cascades));
          for (const each of found.filter(({ kind }) => kind !== 'parent')) add(each).add(does);
        }
      }
    }
    return targets;
  }

  /** Locks out other writers, and returns conditions for the rows to watch. `undefined` if impossible or too large. */
  async #conditions(table: Table, does: Set<string>, keys: string[]): Promise<string[] | undefined> {
    const { session } = this;
    const { dialect } = session;
    if (table.kind !== 'table' || table.unlockable || table.screened) return undefined;
    const own = inBatches(keys, BATCH_KEYS).map((batch) => withKeys(dialect, table, batch));
    if (does.size === 0 && table.key.length > 0) return own;
    await session.run(dialect.lock?.(nameOf(dialect, table.path)) ?? '');
    if (table.bytes <= PRECAUTION_BYTES) return ['1 = 1'];
    const numbering = table.columns.find(({ name, automatic }) => automatic && name === table.key.join());
    if (!numbering || [...does].join() !== 'insert') return undefined;
    // For a large log table, watch only the newest rows.
    const column = dialect.name(numbering.name);
    const [[last = ''] = []] = await session.select(
      [`coalesce(max(${column}), 0)`],
      `FROM ${sourceOf(dialect, table)}`,
    );
    return /^\d+$/.test(last) ? [...own, `${column} > ${last}`] : undefined;
  }

  async #read(table: Table, conditions: string[]): Promise<Map<string, Row>> {
    const rows = new Map<string, Row>();
    for (const where of conditions) {
      for await (const [key, row] of readRows(this.session, table, where, this.session.dialect.verbs.locking))
        rows.set(key, row);
    }
    return rows;
  }

  async #corrections(): Promise<RowWrite[]> {
    const found: RowWrite[] = [];
    for (const { table, conditions, rows } of this.#watched) {
      const now = await this.#read(table, conditions);
      // A trigger may have made a row that the undo then could not insert.
      for (const { table: id, key, does, to } of this.writer.pending) {
        if (id === table.id && does === 'insert' && to && now.has(key) && !rows.has(key)) rows.set(key, to);
      }
      for (const key of new Set([...rows.keys(), ...now.keys()])) {
        const [from, to] = [now.get(key), rows.get(key)];
        if (from && to && Object.keys(from).every((column) => (to[column] ?? from[column]) === from[column])) continue;
        const does = from && to ? 'update' : from ? 'delete' : 'insert';
        found.push({ item: '', table: table.id, key, does, from, to });
      }
    }
    return found;
  }
}
