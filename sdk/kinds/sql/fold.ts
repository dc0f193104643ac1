import { grouped } from '../../../shared/lists.ts';
import { ALL_EVENTS } from '../common/items.ts';
import type { Folding } from '../driver.ts';
import { parseKey } from './items.ts';
import { MOST_KEYS, narrowScope, type Selection, type SqlScope } from './scope.ts';

export const foldSql: Folding<SqlScope> = {
  /** The whole connection counts, since one login may lack the other's privileges. */
  store: ({ connection }) => JSON.stringify(connection),
  storedIn: ({ connection: { engine, database = '' } }) => (engine === 'sqlite' ? [database] : []),

  /** Rows are written in the shape that their table had at the time. */
  inTurn: (keys) => keys.some((key) => parseKey(key).section === 'schema'),

  join(calls) {
    const scopes = calls.map(({ scope, keys }) => narrowScope(scope, keys));
    const entries = scopes.flatMap(({ tables }) => Object.entries(tables));
    const selections = grouped(entries, ([table]) => table);
    const tables = Array.from(selections, ([table, all]) => [table, union(all.map(([, selection]) => selection))]);
    return {
      ...(scopes[0] as SqlScope),
      tables: Object.fromEntries(tables),
      schema: scopes.some(({ schema }) => schema),
      counters: [...new Set(scopes.flatMap(({ counters }) => counters))],
      renamed: scopes.flatMap(({ renamed = [] }) => renamed),
      omitted: scopes.flatMap(({ omitted }) => omitted),
    };
  },
};

function union(selections: Selection[]): Selection {
  const pinned = selections.flatMap(({ some }) => some ?? []);
  const keys = [...new Set(pinned.flatMap(({ keys }) => keys))];
  if (pinned.length < selections.length || keys.length > MOST_KEYS) return { events: ALL_EVENTS };
  const { columns } = pinned.find(({ columns }) => columns) ?? {};
  return { some: { columns, keys, like: pinned.flatMap(({ like }) => like) }, events: ALL_EVENTS };
}
