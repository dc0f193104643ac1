import type { Catalog, Column, Dialect, ForeignKey, Session, Table } from './dialect.ts';
import type { Row } from './items.ts';

/** A key is a list of literals, which the engine itself spelled. With no key columns it is a digest, `#` and a count. */
export function keyExpression(dialect: Dialect, table: Table, alias = 't'): string {
  const literal = ({ name, type }: Column): string => dialect.literal(`${alias}.${dialect.name(name)}`, type);
  if (table.key.length > 0) {
    return dialect.joined(table.key.map((name) => literal(table.columns.find((each) => each.name === name) as Column)));
  }
  // Sort by name, because a restored column comes last.
  const columns = storedColumns(table).sort((a, b) => (a.name < b.name ? -1 : 1));
  return dialect.digest(dialect.joined(["''", ...columns.map(literal)]));
}

export function storedColumns(table: Table): Column[] {
  return table.columns.filter(({ generated }) => !generated);
}

export function nameOf(dialect: Dialect, path: readonly string[]): string {
  return path.map(dialect.name).join('.');
}

/** A table's own rows, without those of tables that inherit from it. */
export function sourceOf(dialect: Dialect, table: Table): string {
  return `${dialect.only}${nameOf(dialect, table.path)}`;
}

export function columnList(dialect: Dialect, columns: readonly string[], alias?: string): string {
  return columns.map((name) => `${alias ? `${alias}.` : ''}${dialect.name(name)}`).join(', ');
}

/** A condition for the rows whose `columns` have one of these lists of literals. */
export function among(dialect: Dialect, columns: readonly string[], lists: readonly string[]): string {
  const tuple = `(${columnList(dialect, columns)})`;
  if (columns.length === 1) return `${tuple} IN (${lists.join(', ')})`;
  return anyOf(lists.map((list) => `${tuple} = (${list})`));
}

/** Joined by OR as a balanced tree, because engines limit how deep an expression may be. */
export function anyOf(conditions: readonly string[]): string {
  if (conditions.length <= 1) return `(${conditions[0] ?? '0 = 1'})`;
  const half = conditions.length >> 1;
  return `(${anyOf(conditions.slice(0, half))} OR ${anyOf(conditions.slice(half))})`;
}

/** A condition for the rows with these keys. In a table without key columns it also matches their duplicates. */
export function withKeys(dialect: Dialect, table: Table, keys: readonly string[], alias = 't'): string {
  if (table.key.length > 0 && !keys.some(mayHoldNull)) return among(dialect, table.key, keys);
  const texts = table.key.length > 0 ? keys : [...new Set(keys.map(digestOf))];
  return `${keyExpression(dialect, table, alias)} IN (${texts.map(dialect.string).join(', ')})`;
}

/** SQLite lets a key be NULL, which equals nothing. */
function mayHoldNull(key: string): boolean {
  return /(?:^|,)NULL(?:,|$)/.test(key);
}

export function digestOf(key: string): string {
  return key.replace(/#\w+$/, '');
}

/** The rows of a table that match, in the order of their keys. */
export async function* readRows(
  session: Session,
  table: Table,
  where = '1 = 1',
  ending = '',
): AsyncIterable<[key: string, row: Row, rowid?: string]> {
  const { dialect } = session;
  const columns = storedColumns(table);
  const key = keyExpression(dialect, table);
  const cells = columns.map(({ name, type }) => dialect.literal(`t.${dialect.name(name)}`, type));
  if (table.rowid) cells.push(`t.${table.rowid}`);
  const rest = `FROM ${sourceOf(dialect, table)} AS t WHERE ${where} ORDER BY ${dialect.bytes(key)} ${ending}`;
  const tidy = dialect.tidy ?? String;
  let [last, twins] = ['', 0];
  for await (const [found = '', ...values] of session.stream(dialect.select([key, ...cells], rest))) {
    if (values.length !== cells.length || values.includes('')) throw new Error(`a row of ${table.id} came cut short`);
    [last, twins] = [found, found === last ? twins + 1 : 1];
    const row = Object.fromEntries(columns.map(({ name }, at) => [name, tidy(values[at] as string)]));
    // The letter encodes how many digits follow, so that duplicate rows sort in order.
    const count = `#${String.fromCharCode(96 + String(twins).length)}${twins}`;
    yield [table.key.length > 0 ? found : found + count, row, values[columns.length]];
  }
}

/** A table and all below it. */
export function familyOf(catalog: Catalog, id: string): Table[] {
  const table = catalog.tables.get(id);
  return table ? [table, ...(table.children ?? []).flatMap((child) => familyOf(catalog, child))] : [];
}

/** The tables that hold the rows which a constraint on this one is about. */
export function holdersOf(catalog: Catalog, id: string): Table[] {
  const family = familyOf(catalog, id);
  return (family[0]?.kind === 'parent' ? family : family.slice(0, 1)).filter(({ kind }) => kind === 'table');
}

/** The foreign keys at one end of which a table stands. */
export function keysAt(catalog: Catalog, end: 'parent' | 'child', { id }: Table): ForeignKey[] {
  return catalog.foreignKeys.filter((key) => holdersOf(catalog, key[end]).some((holder) => holder.id === id));
}
