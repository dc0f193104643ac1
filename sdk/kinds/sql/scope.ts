import { placeOf } from '../../../shared/kinds/sql/connections.ts';
import type { Connection } from '../../../shared/protocol/servers/database.ts';
import { ALL_EVENTS } from '../common/items.ts';
import type { ItemEvent } from '../driver.ts';
import type { Elsewhere } from './elsewhere.ts';
import { idOf, parseKey, pathOf } from './items.ts';

/** Past this many keys, a table is read whole. */
export const MOST_KEYS = 20_000;

/** The rows of one table that are at stake. */
export interface Selection {
  /** Absent for all rows. */
  some?: {
    /** The table's key columns when the keys were pinned. Absent if no longer known. */
    columns?: string[];
    keys: string[];
    /** New rows may appear where these columns hold one of these lists of literals. */
    like: { columns: string[]; lists: string[] }[];
  };
  /** What the call can do to a row. Anything else is the work of others. */
  events: ItemEvent[];
}

export interface SqlScope {
  connection: Connection;
  tables: Record<string, Selection>;
  /** If present, every table but these and the selected ones is read whole, also one that is made later. */
  allBut?: string[];
  /** All definitions. */
  schema: boolean;
  /** Sequences, by id. */
  counters: 'all' | string[];
  /** The columns that the call gives another name. */
  renamed?: { table: string; old: string; now: string }[];
  /** What triggers and stored programs do to other databases, each of which gets a step of its own. */
  elsewhere?: Elsewhere[];
  /** The server's databases, where the call may reach any. Each gets a step of its own. */
  databases?: string[];
  /** What is left out, and why. */
  omitted: { table: string; code: 'too-large' | 'unsupported' | 'unresolved'; message: string; stamped?: boolean }[];
  /** The call drops the database, including everything that no backup holds. */
  dropped?: boolean;
  /** Patterns for tables that are never read, also if they are made later. */
  never: string[];
  /** The scope is read around many calls that change nothing, and is small enough to cache. */
  standing?: boolean;
}

export function selectionOf({ tables, allBut }: SqlScope, table: string): Selection | undefined {
  if (Object.hasOwn(tables, table)) return tables[table];
  return allBut && !allBut.includes(table) ? { events: ALL_EVENTS } : undefined;
}

export function coversKey(scope: SqlScope, key: string): boolean {
  if (!key.startsWith(`${placeOf(scope.connection)}//`)) return false;
  const { section, name, rest } = parseKey(key);
  if (section !== 'rows') return section === 'schema' ? scope.schema : scope.counters.length > 0;
  const selection = selectionOf(scope, name);
  const { some } = selection ?? {};
  return selection !== undefined && (!some || some.like.length > 0 || some.keys.includes(rest));
}

export function mayCause(scope: SqlScope, key: string, event: ItemEvent): boolean {
  const { section, name } = parseKey(key);
  // A new column changes every row, and in a table without a key it changes each row's identity.
  return section !== 'rows' || scope.schema || (selectionOf(scope, name)?.events.includes(event) ?? true);
}

/** Where a table or a column changes, an undo may touch any of its rows, so all are backed up first. */
export function narrowScope(scope: SqlScope, keys: string[]): SqlScope {
  const rows = new Map<string, string[]>();
  const reshaped = new Set<string>();
  const counters: string[] = [];
  let schema = false;
  for (const { section, name, rest } of keys.map(parseKey)) {
    if (section === 'counter') counters.push(name);
    else if (section === 'rows') (rows.get(name) ?? rows.set(name, []).get(name))?.push(rest);
    else schema = true;
    if (section === 'schema' && name === 'table') reshaped.add(rest);
    if (section === 'schema' && name === 'column') reshaped.add(idOf(pathOf(rest).slice(0, -1)));
  }
  const tables = [...new Set([...rows.keys(), ...reshaped])].map((table): [string, Selection] => {
    const found = rows.get(table) ?? [];
    const { some } = selectionOf(scope, table) ?? {};
    const pinned = found.length <= MOST_KEYS ? { columns: some?.columns, keys: found, like: [] } : some;
    // A schema change may change how rows are identified.
    return [table, { some: schema ? (reshaped.has(table) ? undefined : some) : pinned, events: ALL_EVENTS }];
  });
  const omitted = scope.omitted.filter(({ table }) => rows.has(table) || reshaped.has(table));
  const unset = { allBut: undefined, standing: undefined, dropped: undefined };
  return { ...scope, ...unset, tables: Object.fromEntries(tables), schema, counters, omitted };
}
