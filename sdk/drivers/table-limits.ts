import { matcher } from '../../shared/shell/pattern.ts';
import { MEGABYTE } from '../account/settings.ts';

/** The most that a precaution takes of one database, by the sizes that its server reports. */
export const PRECAUTION_BYTES = 32 * MEGABYTE;

/** Whether `neverCapture.tables` matches a table or a collection, by its own name or with its qualifiers. */
export function isNeverTable(patterns: readonly string[], path: readonly string[]): boolean {
  const names = [path.join('.'), path.at(-1) ?? ''].map((name) => name.toLowerCase());
  return patterns.some((pattern) => names.some(matcher(pattern.toLowerCase())));
}

/** The tables for which a budget has no room. Small ones go first, so that one log cannot crowd out the rest. */
export function pastBudget<Table extends { bytes: number }>(tables: readonly Table[], budget: number): Table[] {
  let used = 0;
  return tables
    .toSorted((a, b) => a.bytes - b.bytes)
    .filter(({ bytes }) => {
      used += bytes;
      return used > budget;
    });
}
