import type { Outcome } from '../../driver.ts';
import type { Catalog, Definition, Dialect, Session, Table } from '../dialect.ts';
import { familyOf, nameOf } from '../tables.ts';
import type { RowWrite } from './row-writer.ts';

/** A change from one definition to another. One without an `item` is dropped temporarily and recreated unchanged. */
export interface SchemaWrite {
  item?: string;
  from?: Definition;
  to?: Definition;
}

interface Statement {
  write: SchemaWrite;
  run(): Promise<unknown>;
  /** The statement that removes what this one recreates. */
  after?: Statement;
  failure?: string;
}

/**
 * Changes a schema around the writing of its rows. Nothing is dropped with CASCADE, and a statement that fails is tried
 * again for as long as any other succeeds, so the engine itself says what depends on what.
 */
export class SchemaWriter {
  readonly outcomes: Outcome[] = [];
  /** Tables that go with all their rows. */
  readonly doomed = new Set<string>();
  /** Tables that are made anew, with the rows that they still hold. */
  readonly rebuilt = new Set<string>();
  readonly #dialect: Dialect;
  readonly #waiting = new Set<Statement>();
  readonly #late: Statement[] = [];

  constructor(private readonly session: Session) {
    this.#dialect = session.dialect;
  }

  async plan(asked: SchemaWrite[], catalog: Catalog, rows: readonly RowWrite[]): Promise<void> {
    const { definitions: present } = await this.#dialect.definitions(this.session);
    const wanted = await this.#sparingOthersPrograms(await this.#sparingLaterData(asked, catalog, rows), present);
    const writes = [...wanted, ...inTheWay(wanted, present)];
    const made = new Set(
      writes.flatMap((write) => (write.to?.type === 'table' && !inPlace(write) ? [write.to.id] : [])),
    );
    const drops = new Map<SchemaWrite, Statement>();
    const running = (sql: string) => () => this.session.run(sql);

    for (const write of this.#ordered(writes, 'from').reverse()) {
      const { type, relation = '', drop } = write.from as Definition;
      const goesWithTable = type !== 'table' && this.doomed.has(relation) && !this.#dialect.separable?.includes(type);
      if (inPlace(write) || this.#swaps(write) || goesWithTable || (type === 'table' && this.rebuilt.has(relation)))
        continue;
      drops.set(write, { write, run: running(drop) });
    }
    for (const drop of drops.values()) this.#waiting.add(drop);

    for (const write of this.#ordered(writes, 'to')) {
      const [from, to] = [write.from, write.to as Definition];
      if (to.bundled && made.has(to.relation ?? '')) continue;
      const table = to.type === 'table' && this.rebuilt.has(to.id) ? catalog.tables.get(to.id) : undefined;
      const making = this.#swaps(write) ? `${from?.drop}\n${to.create}` : to.create;
      const sql = inPlace(write) ? `${from?.clear ?? ''}\n${to.replace}` : making;
      const run = table ? async () => this.#dialect.rebuild?.(this.session, table, to) : running(sql);
      const statement = { write, run, after: drops.get(write) };
      if (this.#dialect.stages.early.includes(to.type)) this.#waiting.add(statement);
      else this.#late.push(statement);
      if (!from && to.following) this.#noteLastPlace(write, writes);
    }
  }

  /** Runs the statements that must precede writing rows. */
  async beforeRows(): Promise<void> {
    await this.#settle();
  }

  /** Runs the remaining statements. Throws if a failure would leave less than there was before. */
  async afterRows(): Promise<void> {
    for (const statement of this.#late.splice(0)) this.#waiting.add(statement);
    await this.#settle();
    for (const { write, after, failure } of this.#waiting) {
      const { type, id } = (write.to ?? write.from) as Definition;
      if (failure === undefined) continue;
      if (type === 'table' || type === 'column' || !write.item || after || this.#swaps(write))
        throw new Error(`the ${type} ${id}: ${failure}`);
      this.outcomes.push({ key: write.item, status: 'conflict', detail: failure });
    }
  }

  /** Recovers from a failure where each statement commits, by recreating what was dropped, in either version. */
  async mend(): Promise<void> {
    for (const { write, after, failure } of [...this.#waiting, ...this.#late]) {
      const isDropped = after ? !this.#waiting.has(after) : this.#swaps(write) && failure !== undefined;
      for (const version of isDropped ? [write.to, write.from] : []) {
        if ((await this.session.define(() => this.session.run(version?.create ?? ''))) === undefined) break;
      }
    }
  }

  /** A program's DROP and CREATE reach the client together, so that a kill cannot come between them. */
  #swaps({ from, to }: SchemaWrite): boolean {
    return from !== undefined && to !== undefined && this.#dialect.programs?.types.includes(from.type) === true;
  }

  /** Leaves alone the programs that this user could drop but not recreate. */
  async #sparingOthersPrograms(writes: SchemaWrite[], present: Definition[]): Promise<SchemaWrite[]> {
    const { programs } = this.#dialect;
    const obstacle = async (one?: Definition): Promise<string | undefined> => {
      const failure = one && programs?.types.includes(one.type) && (await programs.rehearse(this.session, one));
      return failure ? `this user could not make the ${one?.type} ${one?.id} again: ${failure}` : undefined;
    };
    for (const part of present.filter(({ relation = '' }) => this.doomed.has(relation))) {
      const failure = await obstacle(part);
      if (failure) throw new Error(`the table ${part.relation} is not dropped, because ${failure}`);
    }
    const possible: SchemaWrite[] = [];
    for (const write of writes) {
      const { item = '', from, to } = write;
      // The table of the earlier version may not be there yet.
      const detail = from && ((await obstacle(from)) ?? (await obstacle(to && { ...to, relation: from.relation })));
      if (detail) this.outcomes.push({ key: item, status: 'conflict', detail });
      else possible.push(write);
    }
    return possible;
  }

  async #settle(): Promise<void> {
    for (let left = -1; left !== this.#waiting.size; ) {
      left = this.#waiting.size;
      for (const statement of this.#waiting) {
        if (statement.after && this.#waiting.has(statement.after)) continue;
        statement.failure = await this.session.define(statement.run);
        if (statement.failure === undefined) this.#waiting.delete(statement);
      }
    }
  }

  #ordered(writes: SchemaWrite[], side: 'from' | 'to'): SchemaWrite[] {
    return writes
      .filter((write) => write[side])
      .sort((a, b) => compare(this.#dialect, a[side] as Definition, b[side] as Definition));
  }

  /** A table or a column that the call made stays, with all its parts, once it holds what somebody wrote later. */
  async #sparingLaterData(writes: SchemaWrite[], catalog: Catalog, rows: readonly RowWrite[]): Promise<SchemaWrite[]> {
    const spared: Definition[] = [];
    const going = writes.filter((write) => write.from && !inPlace(write));
    for (const { from, to } of going.filter(({ from }) => from?.type === 'table')) {
      const table = catalog.tables.get(from?.id ?? '');
      if (!from || !table) continue;
      const family = familyOf(catalog, table.id).map(({ id }) => id);
      const removed = rows.filter((row) => row.does === 'delete' && family.includes(row.table));
      if (to && this.#dialect.rebuild) this.rebuilt.add(table.id);
      else if ((await this.#count(table, '*')) > removed.length) spared.push(from);
      else this.doomed.add(table.id);
    }
    for (const { from } of going.filter(({ from }) => from?.type === 'column')) {
      const table = catalog.tables.get(from?.relation ?? '');
      const column = table?.columns.find(({ name }) => name === from?.column);
      if (!from || !table || !column || column.automatic || column.generated || this.doomed.has(table.id)) continue;
      const family = familyOf(catalog, table.id).map(({ id }) => id);
      const own = rows.filter(
        (row) => family.includes(row.table) && row.does !== 'insert' && row.from?.[column.name] !== 'NULL',
      );
      if ((await this.#count(table, this.#dialect.name(column.name))) > own.length) spared.push(from);
    }
    return writes.filter(({ item = '', from, to }) => {
      const owner = spared.find(
        ({ relation, column }) => from?.relation === relation && (column ?? from?.column) === from?.column,
      );
      if (!owner || !from || (to && owner.type === 'column')) return true;
      const detail = `the ${owner.type} ${owner.id} holds data that was written after the call`;
      this.outcomes.push({ key: item, status: to ? 'conflict' : 'kept', detail });
      return false;
    });
  }

  async #count(table: Table, what: string): Promise<number> {
    const name = nameOf(this.#dialect, table.path);
    await this.session.run(this.#dialect.lock?.(name) ?? '');
    return Number((await this.session.select([`count(${what})`], `FROM ${name}`)).flat()[0]);
  }

  #noteLastPlace({ item = '', to }: SchemaWrite, writes: SchemaWrite[]): void {
    const isBehind = (other?: Definition): boolean =>
      other?.type === 'column' && other.relation === to?.relation && (other.order ?? 0) > (to?.order ?? 0);
    if (writes.filter((write) => !write.from && isBehind(write.to)).length === to?.following) return;
    this.outcomes.push({ key: item, status: 'recreated', final: true, detail: 'it is now the last column' });
  }
}

export function compare({ stages }: Dialect, a: Definition, b: Definition): number {
  const types = [...stages.early, ...stages.late];
  return types.indexOf(a.type) - types.indexOf(b.type) || (a.order ?? 0) - (b.order ?? 0);
}

function inPlace({ item, from, to }: SchemaWrite): boolean {
  return item !== undefined && from !== undefined && to?.replace !== undefined;
}

/** The definitions that the call left alone, and that cannot stay while others are made anew or change their type. */
function inTheWay(writes: SchemaWrite[], present: Definition[]): SchemaWrite[] {
  const changing = new Set(writes.map(({ from }) => `${from?.type} ${from?.id}`));
  const both = writes.flatMap((write) => (write.from && write.to ? [{ ...write.to, anew: !inPlace(write) }] : []));
  const remade = new Set(both.filter(({ anew, id, relation }) => anew && id === relation).map(({ id }) => id));
  const retyped = new Set(both.filter(({ type }) => type === 'column').map(({ relation }) => relation));
  const found = new Set<Definition>();
  for (let count = -1; count !== found.size; ) {
    count = found.size;
    for (const definition of present.filter(({ type, id }) => !changing.has(`${type} ${id}`))) {
      const { id, relation = '', reads = [] } = definition;
      if (!remade.has(relation) && !reads.some((read) => remade.has(read) || retyped.has(read))) continue;
      found.add(definition);
      if (id === relation) remade.add(id);
    }
  }
  return [...found].map((definition) => ({ from: definition, to: definition }));
}
