import { grouped, inBatches } from '../../../../shared/lists.ts';
import type { Outcome } from '../../driver.ts';
import type { Catalog, Dialect, Session, Table } from '../dialect.ts';
import { type Row, sameRow } from '../items.ts';
import {
  columnList,
  digestOf,
  holdersOf,
  keyExpression,
  keysAt,
  nameOf,
  readRows,
  sourceOf,
  storedColumns,
  withKeys,
} from '../tables.ts';
import { orphansAmong, stillReferredTo } from './foreign-keys.ts';

/** One row to remove, to insert or to update. */
export interface RowWrite {
  /** The item's key. */
  item: string;
  table: string;
  key: string;
  does: 'delete' | 'insert' | 'update';
  /** Absent for a row that is too large to compare. */
  from?: Row;
  to?: Row;
  /** The row id that `to` had in its table. */
  rowid?: string;
  /** Why the row has not been written yet. */
  obstacle?: Pick<Outcome, 'status' | 'detail'>;
}

const BATCH_ROWS = 500;
/** A table with no key is scanned once a statement. */
const BATCH_DIGESTS = 20_000;
const BATCH_CHARACTERS = 1 << 20;

/**
 * Writes rows in an order that works whether or not the session checks foreign keys, and checks them itself. A failed
 * write is retried after the others, for as long as any of them succeeds.
 */
export class RowWriter {
  readonly pending: Set<RowWrite>;
  readonly written = new Set<RowWrite>();
  readonly refused: RowWrite[] = [];
  readonly #dialect: Dialect;

  constructor(
    private readonly session: Session,
    writes: RowWrite[],
  ) {
    this.pending = new Set(writes);
    this.#dialect = session.dialect;
  }

  /** Moves some writes behind the others, as far as foreign keys allow. */
  putLast(isLast: (write: RowWrite) => boolean): void {
    for (const write of [...this.pending].filter(isLast)) {
      this.pending.delete(write);
      this.pending.add(write);
    }
  }

  /** Locks the rows that are to change, and skips those that somebody has just changed. */
  async claim(catalog: Catalog): Promise<void> {
    for (const [table, writes] of this.#byTable(catalog, ({ from }) => from !== undefined)) {
      for (const batch of table.key.length > 0 ? inBatches(writes, BATCH_ROWS) : []) {
        const now = new Map<string, Row>();
        const where = this.#matching(table, batch);
        for await (const [key, row] of readRows(this.session, table, where, this.#dialect.verbs.locking))
          now.set(key, row);
        for (const write of batch.filter(({ key, from = {} }) => !sameRow(from, now.get(key) ?? {}))) {
          this.#refuse(write, 'it was changed while the undo ran');
        }
      }
    }
  }

  /** Removes the rows that nothing else refers to. A row with a `to` is about to be reinserted. */
  async remove(catalog: Catalog): Promise<void> {
    const tables = this.#byTable(catalog, ({ does }) => does === 'delete').reverse();
    const needed = await stillReferredTo(this.session, catalog, tables);
    for (const write of needed) write.obstacle = { status: 'kept', detail: 'a later row refers to it' };
    for (const [table, writes] of tables) {
      const free = writes.filter((write) => !needed.has(write) || write.to);
      const sole = table.key.length > 0 ? free : await this.#withAllTwins(table, free);
      const [source, name] = [sourceOf(this.#dialect, table), nameOf(this.#dialect, table.path)];
      const size = table.key.length > 0 ? BATCH_ROWS : BATCH_DIGESTS;
      await this.#write(sole, (batch) => `DELETE FROM ${source} WHERE ${this.#matching(table, batch, name)};`, size);
      const twins = table.key.length > 0 ? [] : free.filter((write) => this.pending.has(write));
      await this.#write(twins, (batch) => this.#deletion(table, batch));
    }
  }

  /** Writes all that can be written. */
  async finish(catalog: Catalog): Promise<void> {
    for (let left = -1; left !== this.pending.size && this.pending.size > 0; ) {
      left = this.pending.size;
      for (const [table, writes] of this.#byTable(catalog, ({ does }) => does === 'insert')) {
        const { rowid, path } = table;
        const stored = [...storedColumns(table).map(({ name }) => name), ...(rowid ? [rowid] : [])];
        const rowsOf = (batch: RowWrite[]): Row[] => batch.map((write) => this.#numbered(table, write));
        // Insert the highest row id first, so that a row whose id was taken does not get another row's.
        if (rowid) writes.sort((a, b) => Number(b.rowid ?? 0) - Number(a.rowid ?? 0));
        await this.#write(writes, (batch) => insertion(this.#dialect, path, rowsOf(batch), stored));
      }
      for (const [table, writes] of this.#byTable(catalog, ({ does }) => does === 'update')) {
        await this.#write(writes, (batch) =>
          batch.map((write) => this.#update(table, write, write.to, write.from)).join('\n'),
        );
      }
      await this.remove(catalog);
    }
    while (await this.#takeBackOrphans(catalog));
  }

  /** Parents before their children. */
  #byTable(catalog: Catalog, wanted: (write: RowWrite) => boolean, among = this.pending): [Table, RowWrite[]][] {
    const groups = grouped([...among].filter(wanted), ({ table }) => table);
    const ordered: [Table, RowWrite[]][] = [];
    const visit = (id: string): void => {
      const [table, writes] = [catalog.tables.get(id), groups.get(id)];
      if (!table || !writes) return;
      groups.delete(id);
      for (const { parent } of keysAt(catalog, 'child', table))
        for (const holder of holdersOf(catalog, parent)) visit(holder.id);
      ordered.push([table, writes]);
    };
    for (const id of [...groups.keys()]) visit(id);
    return ordered;
  }

  /** Bisects a failed batch to isolate the rows at fault. */
  async #write(writes: RowWrite[], statement: (batch: RowWrite[]) => string, size = BATCH_ROWS): Promise<void> {
    const batches = inBatches(writes, size).reverse();
    for (let batch = batches.pop(); batch; batch = batches.pop()) {
      const sql = statement(batch);
      const tooLong = batch.length > 1 && sql.length > BATCH_CHARACTERS;
      const detail = tooLong ? '' : await this.session.attempt(() => this.session.run(sql));
      if (detail === undefined) {
        for (const write of batch) {
          this.pending.delete(write);
          this.written.add(write);
        }
      } else if (batch.length > 1) batches.push(...inBatches(batch, Math.ceil(batch.length / 2)).reverse());
      else for (const write of batch) write.obstacle = { status: 'conflict', detail };
    }
  }

  /** A row with its old number if that is free, and otherwise with a new one. */
  #numbered(table: Table, { to = {}, rowid }: RowWrite): Row {
    if (!table.rowid || rowid === undefined) return to;
    const holder = `SELECT ${table.rowid} FROM ${sourceOf(this.#dialect, table)} WHERE ${table.rowid} = ${rowid}`;
    return { ...to, [table.rowid]: `nullif(${rowid}, (${holder}))` };
  }

  #matching(table: Table, writes: RowWrite[], alias = 't'): string {
    const keys = writes.map(({ key }) => key);
    return withKeys(this.#dialect, table, keys, alias);
  }

  /** In a table without a key, the rows whose duplicates are all deleted too, and so need not be deleted one by one. */
  async #withAllTwins(table: Table, writes: RowWrite[]): Promise<RowWrite[]> {
    if (writes.length === 0) return [];
    const dialect = this.#dialect;
    const twins = grouped(writes, ({ key }) => digestOf(key));
    const all = `SELECT ${keyExpression(dialect, table)} AS digest FROM ${sourceOf(dialect, table)} AS t`;
    const found: RowWrite[][] = [];
    await this.session.run(dialect.lock?.(nameOf(dialect, table.path)) ?? '');
    const counting = dialect.select(['digest', 'count(*)'], `FROM (${all}) AS found GROUP BY digest`);
    for await (const [digest = '', count] of this.session.stream(counting)) {
      if (twins.get(digest)?.length === Number(count)) found.push(twins.get(digest) ?? []);
    }
    return found.flat();
  }

  #deletion(table: Table, batch: RowWrite[]): string {
    const [source, name] = [sourceOf(this.#dialect, table), nameOf(this.#dialect, table.path)];
    if (table.key.length > 0) return `DELETE FROM ${source} WHERE ${this.#matching(table, batch, name)};`;
    const twins = grouped(batch, ({ key }) => digestOf(key));
    const some = (group: RowWrite[]): string =>
      this.#dialect.some(source, this.#matching(table, group, name), group.length);
    return [...twins.values()].map((group) => `DELETE FROM ${source} WHERE ${some(group)};`).join('\n');
  }

  #update(table: Table, write: RowWrite, to: Row = {}, from: Row = {}): string {
    const dialect = this.#dialect;
    const assignments = storedColumns(table)
      .filter(({ name }) => Object.hasOwn(to, name) && !table.key.includes(name))
      .filter(({ name, touched }) => touched || to[name] !== from[name])
      .map(({ name }) => `${dialect.name(name)} = ${to[name]}`);
    const where = this.#matching(table, [write], nameOf(dialect, table.path));
    const statement = `${dialect.verbs.update} ${sourceOf(dialect, table)} SET ${assignments.join(', ')} WHERE ${where};`;
    return assignments.length > 0 ? statement : '';
  }

  /** Takes back the writes that refer to a row which was removed after the call. Returns whether there were any. */
  async #takeBackOrphans(catalog: Catalog): Promise<boolean> {
    const before = this.refused.length;
    for (const [table, writes] of this.#byTable(catalog, ({ does }) => does !== 'delete', this.written)) {
      for (const write of await orphansAmong(this.session, catalog, table, writes)) {
        const { does, from, to } = write;
        if (does === 'update' && !from) throw new Error(`a row of ${table.id} refers to one that is gone`);
        await this.session.run(
          does === 'insert' ? this.#deletion(table, [write]) : this.#update(table, write, from, to),
        );
        this.#refuse(write, 'the row that it refers to is gone');
      }
    }
    return this.refused.length > before;
  }

  #refuse(write: RowWrite, detail: string): void {
    this.pending.delete(write);
    this.written.delete(write);
    this.refused.push({ ...write, obstacle: { status: 'conflict', detail } });
  }
}

/** The rows of one table, as it was at one time. A column that it has gained since takes its default. */
export function insertion(dialect: Dialect, path: string[], rows: Row[], stored?: string[]): string {
  const columns = Object.keys(rows[0] ?? {}).filter((name) => stored?.includes(name) ?? true);
  const values = rows.map((row) => `(${columns.map((name) => row[name] ?? 'NULL').join(', ')})`).join(',\n');
  const { insert, values: verb } = dialect.verbs;
  return `${insert} ${nameOf(dialect, path)} (${columnList(dialect, columns)}) ${verb}\n${values};`;
}
