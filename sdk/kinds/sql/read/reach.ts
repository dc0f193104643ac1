import { steadyExpression } from '../../../../shared/kinds/sql/predicate.ts';
import { readRoutine } from '../../../../shared/kinds/sql/routine.ts';
import type { Effect, Filter } from '../../../../shared/kinds/sql/target.ts';
import { identifierOf } from '../../../../shared/kinds/sql/tokens.ts';
import { ALL_EVENTS } from '../../common/items.ts';
import type { ItemEvent } from '../../driver.ts';
import type { Catalog, Session, Table } from '../dialect.ts';
import { cascadesOf, otherDatabase } from '../elsewhere.ts';
import { idOf, pathOf } from '../items.ts';
import { MOST_KEYS, type Selection, type SqlScope } from '../scope.ts';
import { among, columnList, familyOf, holdersOf, keyExpression, keysAt, sourceOf, withKeys } from '../tables.ts';
import { type Columns, type Insert, likenessOf, touches } from './likeness.ts';

/** Some rows of a table by their keys, or all of them. */
type Rows = string[] | 'all';

/** A chain of foreign keys that is longer than this is not followed row by row. */
const MOST_STEPS = 200;

/** Follows what a call's statements do through foreign keys, partitions and triggers, and pins the rows at stake. */
export class Reach {
  readonly tables = new Map<string, Selection>();
  readonly omitted: SqlScope['omitted'] = [];
  /** The tables whose sequences may start again. */
  readonly restarted: string[] = [];
  readonly renamed: NonNullable<SqlScope['renamed']> = [];
  /** Every effect encountered, including those in triggers. */
  readonly met: Effect[] = [];
  /** The whole database must be saved. */
  everything = false;
  schema = false;
  allCounters = false;
  /** The session or the schema is no longer as the catalog shows it. */
  #unsettled = false;
  #rewired = false;
  #steps = 0;
  /** The rows that each kind of write has been followed from. */
  readonly #followed = new Map<string, Set<string> | 'all'>();
  readonly #fired = new Set<object>();
  /** The updates so far, and those of them that came before the present statement. */
  readonly #updates: { id: string; columns: Columns }[] = [];
  #earlier: { id: string; columns: Columns }[] = [];

  constructor(
    private readonly session: Session,
    private readonly catalog: Catalog,
  ) {}

  async follow(effects: readonly Effect[], inTrigger = false): Promise<void> {
    this.met.push(...effects);
    for (const effect of effects) {
      if (this.everything) return;
      if ('table' in effect && otherDatabase(this.catalog, effect.table) !== undefined) continue;
      if (!inTrigger) [this.#steps, this.#earlier] = [0, [...this.#updates]];
      if ('table' in effect) await this.#write(effect, inTrigger);
      else if (effect.does === 'call')
        this.everything = effect.names.some((name) => this.#rewired || this.catalog.writers.has(name));
      else if (effect.does === 'anything') this.everything = true;
      else if (effect.does === 'count') this.allCounters = true;
      else this.#unsettled = true;
      if (effect.does === 'define') [this.schema, this.#rewired] = [true, this.#rewired || effect.rewires === true];
    }
  }

  async #write(effect: Extract<Effect, { table: unknown }>, inTrigger: boolean): Promise<void> {
    const defines = effect.does === 'alter' || effect.does === 'drop';
    const named = this.#named(effect.table, inTrigger);
    this.everything ||= (this.#rewired && !defines) || named.some(({ kind }) => kind === 'view');
    if (named.length === 0 && !defines && !this.schema) {
      const table = idOf(effect.table);
      this.omitted.push({ table, code: 'unresolved', message: `there is no table ${table} that a backup can hold` });
    }
    for (const [old, now] of effect.does === 'alter' ? (effect.renames ?? []) : []) {
      for (const { id } of named) this.renamed.push({ table: id, old, now });
    }
    const family = named.flatMap(({ id }) => familyOf(this.catalog, id));
    const holders = this.#holders(family);
    // All of a statement's rows are found before any of them counts as written.
    const found: Rows[] = [];
    for (const table of holders) found.push('filter' in effect ? await this.#matching(table, effect) : 'all');
    for (const table of family) if (!defines && table.kind === 'parent') await this.#fire(table, effect.does);

    for (const [at, table] of holders.entries()) {
      const rows = found[at] as Rows;
      if (effect.does === 'insert') await this.#insert(table, effect, family);
      else if (effect.does === 'update') await this.#update(table, rows, effect.columns, family);
      else if (effect.does === 'delete') await this.#delete(table, rows);
      else if (effect.does === 'truncate') await this.#truncate(table);
      else this.#select(table, 'all', ALL_EVENTS);
      // SQLite deletes a table's rows before it drops it.
      if (effect.does === 'drop' && this.session.dialect.engine === 'sqlite') await this.#delete(table, 'all');
    }
    if (defines) this.schema = this.#unsettled = true;
  }

  #holders(family: Table[]): Table[] {
    for (const { id } of family.filter(({ kind }) => kind === 'foreign')) {
      this.omitted.push({ table: id, code: 'unsupported', message: `the rows of ${id} are kept outside the database` });
    }
    return family.filter(({ kind }) => kind === 'table');
  }

  /** A function or a changed search path may take a bare name to any schema. */
  #named(path: string[], anywhere: boolean): Table[] {
    const fold = (name: string): string => (this.session.dialect.engine === 'postgres' ? name : name.toLowerCase());
    const matches = [...this.catalog.tables.values()].filter((table) =>
      table.path.every((part, at) => fold(part) === fold(path[path.length - table.path.length + at] ?? part)),
    );
    const onPath = matches.filter(({ offPath }) => !offPath);
    return anywhere || this.#unsettled || onPath.length === 0 ? matches : onPath;
  }

  async #matching(table: Table, { filter, table: path }: { filter?: Filter; table: string[] }): Promise<Rows> {
    const tokens = filter && steadyExpression(filter.where, this.session.dialect.engine);
    if (!tokens || this.#unsettled) return 'all';
    const words = new Set(tokens.map((token) => identifierOf(token, this.session.dialect.engine)?.toLowerCase()));
    const read = [...this.catalog.tables.values()].filter(({ path }) => words.has(path.at(-1)?.toLowerCase()));
    const subquery =
      tokens.some(({ is }) => is === 'select' || is === 'table') || read.some(({ id }) => id !== table.id);
    // A row that an earlier statement wrote may match by then, and a view may hide anything.
    const written = this.tables.get(table.id)?.events.some((event) => event !== 'removed');
    if (written || (subquery && (this.tables.size > 0 || read.some(({ kind }) => kind === 'view')))) return 'all';
    return this.#keys(table, filter.where, filter.alias ?? path.at(-1));
  }

  /** A condition that cannot be evaluated now may still work in the call, so it selects every row. */
  async #keys(table: Table, where: string, alias = 't'): Promise<Rows> {
    if (table.key.length === 0 || table.unpinnable || table.screened) return 'all';
    const { dialect } = this.session;
    const as = dialect.name(alias);
    const rest = `FROM ${sourceOf(dialect, table)} AS ${as} WHERE ${where} LIMIT ${MOST_KEYS + 1}`;
    const found = await this.#ask([keyExpression(dialect, table, as)], rest);
    return found && found.length <= MOST_KEYS ? found.flat() : 'all';
  }

  /** `undefined` if the query fails, or its table is locked. */
  #ask(cells: string[], rest: string): Promise<string[][] | undefined> {
    return this.session.unlessFailed(this.session.select(cells, rest));
  }

  async #delete(table: Table, rows: Rows): Promise<void> {
    const fresh = this.#unfollowed(`delete ${table.id}`, rows);
    if (fresh.length === 0) return;
    this.#select(table, fresh, ['removed']);
    await this.#fire(table, 'delete');
    await this.#cascade(table, fresh, 'onDelete', undefined);
  }

  async #update(table: Table, rows: Rows, set: Columns, family: Table[]): Promise<void> {
    const fresh = this.#unfollowed(`update ${table.id} ${set}`, rows);
    if (fresh.length === 0) return;
    const byTriggers = await this.#fire(table, 'update');
    const computed = table.columns.filter(({ generated }) => generated).map(({ name }) => name);
    const columns = set && byTriggers && [...set, ...byTriggers, ...computed].map((name) => name.toLowerCase());
    this.#updates.push({ id: table.id, columns });
    // A row with a new key is a new row that could be anywhere. One that changes partition is deleted and inserted.
    const steering = family.flatMap((member) => member.steering ?? []);
    for (const member of steering.length > 0 && touches(columns, steering) ? this.#holders(family) : []) {
      this.#select(member, 'all', ALL_EVENTS);
      for (const event of ['delete', 'insert']) await this.#fire(member, event);
    }
    const moves = table.key.length === 0 || touches(columns, table.key);
    this.#select(table, moves ? 'all' : fresh, moves ? ALL_EVENTS : ['modified']);
    if (table.replaces) await this.#delete(table, 'all');
    await this.#cascade(table, fresh, 'onUpdate', columns);
  }

  async #insert(table: Table, insert: Insert, family: Table[]): Promise<void> {
    const byTriggers = await this.#fire(table, 'insert');
    const like = this.#unsettled ? undefined : likenessOf(table, insert, byTriggers);
    const { dialect } = this.session;
    const where = like && among(dialect, like.columns, like.lists);
    const usable = like && (await this.#ask(['1'], `FROM ${sourceOf(dialect, table)} WHERE ${where} LIMIT 0`));
    const written = this.tables.has(table.id);
    this.#select(table, usable ? [] : 'all', ['created']);
    if (usable) this.tables.get(table.id)?.some?.like.push(like);

    const clash = insert.clash ?? (table.replaces ? 'delete' : undefined);
    if (clash === undefined) return;
    const byKey = usable && where && !written && !table.otherUnique && like.columns.join() === table.key.join();
    const rows = byKey ? await this.#keys(table, where) : 'all';
    if (clash !== 'delete') return this.#update(table, rows, clash.columns, family);
    this.#select(table, rows, ['modified']);
    await this.#delete(table, rows);
  }

  async #truncate(table: Table): Promise<void> {
    if (this.#unfollowed(`truncate ${table.id}`, 'all').length === 0) return;
    this.#select(table, 'all', ['removed']);
    this.restarted.push(table.id);
    await this.#fire(table, 'truncate');
    if (this.session.dialect.engine !== 'postgres') return;
    for (const { child } of keysAt(this.catalog, 'parent', table)) {
      for (const holder of holdersOf(this.catalog, child)) await this.#truncate(holder);
    }
  }

  async #cascade(table: Table, rows: Rows, event: 'onDelete' | 'onUpdate', set: Columns): Promise<void> {
    const { dialect } = this.session;
    for (const key of keysAt(this.catalog, 'parent', table)) {
      if (key[event] === undefined || !touches(set, key.references)) continue;
      const family = familyOf(this.catalog, key.child);
      if (otherDatabase(this.catalog, pathOf(key.child)) !== undefined) {
        this.met.push(...cascadesOf(key));
        continue;
      }
      for (const child of this.#holders(family)) {
        // An earlier statement may have pointed other rows at these, or changed what they are pointed at by.
        const repointed = this.#earlier.some(
          ({ id, columns }) =>
            (id === child.id && touches(columns, key.columns)) || (id === table.id && touches(columns, key.references)),
        );
        let found: Rows = 'all';
        if (rows !== 'all' && !repointed && this.#steps++ < MOST_STEPS) {
          const source = `${sourceOf(dialect, table)} AS p WHERE ${withKeys(dialect, table, rows, 'p')}`;
          const parents = `SELECT ${columnList(dialect, key.references)} FROM ${source}`;
          found = await this.#keys(child, `(${columnList(dialect, key.columns)}) IN (${parents})`);
        }
        if (event === 'onDelete' && key.onDelete === 'cascade') await this.#delete(child, found);
        else await this.#update(child, found, key.columns, family);
      }
    }
  }

  /** Follows a table's triggers, and returns the columns of its own row that they may set. */
  async #fire({ id }: Table, event: string): Promise<Columns> {
    let sets: Columns = [];
    for (const trigger of this.catalog.triggers.filter(({ table, events }) => table === id && events.includes(event))) {
      const routine = trigger.body === undefined ? undefined : readRoutine(trigger.body, this.session.dialect.engine);
      sets = routine?.sets && sets?.concat(routine.sets);
      if (this.#fired.has(trigger)) continue;
      this.#fired.add(trigger);
      await this.follow(routine?.effects ?? [{ does: 'anything' }], true);
    }
    return sets;
  }

  #select({ id, key }: Table, rows: Rows, events: ItemEvent[]): void {
    const { some, events: earlier } = this.tables.get(id) ?? { some: { columns: key, keys: [], like: [] }, events: [] };
    const keys = some && rows !== 'all' ? [...new Set([...some.keys, ...rows])] : undefined;
    const all = new Set([...earlier, ...events]);
    // A row may be removed, and another made under its key.
    if (all.has('created') && all.has('removed')) all.add('modified');
    const fits = some && keys && keys.length <= MOST_KEYS;
    this.tables.set(id, { some: fits ? { ...some, keys } : undefined, events: [...all] });
  }

  #unfollowed(write: string, rows: Rows): Rows {
    const followed = this.#followed.get(write) ?? new Set();
    if (followed === 'all' || rows.length === 0) return [];
    const fresh = rows === 'all' ? rows : rows.filter((key) => !followed.has(key));
    this.#followed.set(write, fresh === 'all' ? fresh : new Set([...followed, ...fresh]));
    return fresh;
  }
}
