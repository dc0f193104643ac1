import type { Effect } from '../../../../shared/kinds/sql/target.ts';
import { literalOf } from '../../../../shared/kinds/sql/writes.ts';
import type { Table } from '../dialect.ts';

/** The columns that a write sets, in lower case. `undefined` if that may be any. */
export type Columns = string[] | undefined;
export type Insert = Extract<Effect, { does: 'insert' }>;

export function touches(set: Columns, columns: string[]): boolean {
  return set === undefined || columns.some((name) => set.includes(name.toLowerCase()));
}

/** How to tell an INSERT's rows from concurrent inserts: by their key, or else their values. */
export function likenessOf(
  table: Table,
  { columns, rows }: Insert,
  altered: Columns,
): { columns: string[]; lists: string[] } | undefined {
  const given = (columns ?? table.columns.map(({ name }) => name)).map((name) => name.toLowerCase());
  if (!rows || (!columns && table.columns.some(({ generated }) => generated))) return undefined;
  const cell = (row: (string | null)[], name: string): string | null =>
    literalOf(row[given.indexOf(name.toLowerCase())] ?? '');
  const usable = table.columns
    .filter(({ name, plain }) => plain && !touches(altered, [name]))
    // To MySQL a zero asks for the next number.
    .filter(({ name, automatic }) =>
      rows.every((row) => cell(row, name) !== null && !(automatic && cell(row, name) === '0')),
    )
    .map(({ name }) => name);
  const chosen = table.key.length > 0 && table.key.every((name) => usable.includes(name)) ? table.key : usable;
  const lists = rows.map((row) => chosen.map((name) => cell(row, name)).join());
  return chosen.length > 0 ? { columns: chosen, lists } : undefined;
}
