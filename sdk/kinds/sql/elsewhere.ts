import { readRoutine } from '../../../shared/kinds/sql/routine.ts';
import type { Effect } from '../../../shared/kinds/sql/target.ts';
import { identifierOf, statementsOf } from '../../../shared/kinds/sql/tokens.ts';
import type { Catalog, ForeignKey } from './dialect.ts';
import { pathOf } from './items.ts';

/** What a call does to another database of the same MySQL server, which only the catalog shows. */
export interface Elsewhere {
  database: string;
  effects: Effect[];
}

/** The other database that qualifies a table, if one does. */
export function otherDatabase({ server }: Catalog, path: readonly string[]): string | undefined {
  const [qualifier] = path.slice(-2, -1);
  return server && qualifier?.toLowerCase() !== server.database.toLowerCase() ? qualifier : undefined;
}

/** What a foreign key may do to the rows of its table. */
export function cascadesOf({ child, columns, onDelete, onUpdate }: ForeignKey): Effect[] {
  const table = pathOf(child);
  return [
    ...(onDelete === 'cascade' ? [{ does: 'delete' as const, table }] : []),
    ...(onDelete === 'set' || onUpdate ? [{ does: 'update' as const, table, columns }] : []),
  ];
}

/**
 * `effects` are those that were followed. Where they may do `anything`, each of this database's triggers and stored
 * programs may run too, and each foreign key may cascade.
 */
export function reachedElsewhere(catalog: Catalog, effects: readonly Effect[], anything: boolean): Elsewhere[] {
  const { server, triggers } = catalog;
  if (!server) return [];
  const own = server.routines.filter(({ database }) => database === server.database);
  const bodies = anything ? [...triggers, ...own].flatMap(({ body }) => body ?? []) : [];
  const cascades = anything ? catalog.foreignKeys.flatMap(cascadesOf) : [];
  const all = [...effects, ...cascades, ...bodies.flatMap((body) => readRoutine(body, 'mysql').effects)];
  const called = new Set(all.flatMap((effect) => (effect.does === 'call' ? effect.names : [])));
  // Only a function's unqualified name is known, so match every function of that name.
  const hosts = server.routines.filter(({ name }) => called.has(name)).map(({ database }) => database);

  const found = new Map<string, Effect[]>();
  for (const effect of all) {
    const database = 'table' in effect ? otherDatabase(catalog, effect.table) : undefined;
    if (database !== undefined) found.set(database, [...(found.get(database) ?? []), effect]);
  }
  for (const database of [...hosts, ...bodies.flatMap(databasesCalled)]) {
    if (database !== server.database) found.set(database, [{ does: 'anything' }]);
  }
  return Array.from(found, ([database, effects]) => ({ database, effects }));
}

function databasesCalled(body: string): string[] {
  const tokens = statementsOf(body, 'mysql').flat();
  return tokens.flatMap((token, at) =>
    tokens[at - 1]?.is === 'call' && tokens[at + 1]?.is === '.' ? (identifierOf(token, 'mysql') ?? []) : [],
  );
}
