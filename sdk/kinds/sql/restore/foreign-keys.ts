import { grouped, inBatches } from '../../../../shared/lists.ts';
import type { Catalog, Dialect, ForeignKey, Session, Table } from '../dialect.ts';
import { columnList, digestOf, holdersOf, keyExpression, keysAt, nameOf, sourceOf, withKeys } from '../tables.ts';

const BATCH_KEYS = 5000;

interface Keyed {
  key: string;
}

/** The rows due for deletion that a remaining row refers to, directly or indirectly. */
export async function stillReferredTo<T extends Keyed>(
  session: Session,
  catalog: Catalog,
  tables: readonly [Table, T[]][],
): Promise<Set<T>> {
  const named = tables.flatMap(([table, rows]) => rows.map((row) => ({ row, name: nameFor(table, row.key) })));
  const going = grouped(named, ({ name }) => name);
  const links: { parent: string; child: string }[] = [];
  const needed = new Set<string>();
  for (const [table, rows] of tables) {
    for (const key of keysAt(catalog, 'parent', table)) {
      for (const holder of holdersOf(catalog, key.child)) {
        const found = await linksTo(session, key, table, holder, rows);
        // Among duplicate rows, some may remain although others are deleted.
        for (const [child, twins] of grouped(found, (link) => link.child)) {
          if (twins.length > (going.get(child)?.length ?? 0)) for (const { parent } of twins) needed.add(parent);
        }
        for (const link of found) links.push(link);
      }
    }
  }
  const byChild = grouped(links, ({ child }) => child);
  for (const name of needed) for (const { parent } of byChild.get(name) ?? []) needed.add(parent);
  return new Set(named.filter(({ name }) => needed.has(name)).map(({ row }) => row));
}

/** The rows among these that refer to a missing row. */
export async function orphansAmong<T extends Keyed>(
  session: Session,
  catalog: Catalog,
  table: Table,
  rows: readonly T[],
): Promise<T[]> {
  const { dialect } = session;
  const orphaned = keysAt(catalog, 'child', table).flatMap((key) => {
    const parent = catalog.tables.get(key.parent);
    // Don't treat a parent that this user cannot see as missing.
    if (!key.enforced || !parent || parent.screened || parent.denied) return [];
    const given = key.columns.map((name) => `c.${dialect.name(name)} IS NOT NULL`).join(' AND ');
    return [
      `${given} AND NOT EXISTS (SELECT 1 FROM ${nameOf(dialect, parent.path)} AS p WHERE ${joining(dialect, key)})`,
    ];
  });
  const orphans = new Set<string>();
  for (const batch of orphaned.length > 0 ? inBatches(rows, BATCH_KEYS) : []) {
    const where = `${withKeys(dialect, table, keysOf(batch), 'c')} AND (${orphaned.join(' OR ')})`;
    const rest = `FROM ${sourceOf(dialect, table)} AS c WHERE ${where}`;
    for (const [key = ''] of await session.select([keyExpression(dialect, table, 'c')], rest))
      orphans.add(nameFor(table, key));
  }
  return rows.filter(({ key }) => orphans.has(nameFor(table, key)));
}

async function linksTo(
  session: Session,
  key: ForeignKey,
  parent: Table,
  child: Table,
  rows: readonly Keyed[],
): Promise<{ parent: string; child: string }[]> {
  const { dialect } = session;
  const cells = [keyExpression(dialect, parent, 'p'), keyExpression(dialect, child, 'c')];
  const pairs: string[][][] = [];
  for (const batch of inBatches(rows, BATCH_KEYS)) {
    const parents = `SELECT * FROM ${sourceOf(dialect, parent)} AS t WHERE ${withKeys(dialect, parent, keysOf(batch))}`;
    const children = `${sourceOf(dialect, child)} AS c ON ${joining(dialect, key)}`;
    pairs.push(await session.select(cells, `FROM (${parents}) AS p JOIN ${children}`));
  }
  return pairs
    .flat()
    .map(([above = '', below = '']) => ({ parent: nameFor(parent, above), child: nameFor(child, below) }));
}

function joining(dialect: Dialect, { columns, references }: ForeignKey): string {
  return `(${columnList(dialect, references, 'p')}) = (${columnList(dialect, columns, 'c')})`;
}

function keysOf(rows: readonly Keyed[]): string[] {
  return rows.map(({ key }) => key);
}

/** Duplicate rows share a name. */
function nameFor(table: Table, key: string): string {
  return `${table.id}/${table.key.length > 0 ? key : digestOf(key)}`;
}
