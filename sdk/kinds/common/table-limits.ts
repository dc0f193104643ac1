import { MEGABYTE } from '../../system/settings/settings.ts';

export { isNeverTable } from '../../../shared/privacy/never.ts';

/** The most that a precaution takes of one database, by the sizes that its server reports. */
export const PRECAUTION_BYTES = 32 * MEGABYTE;

/** For tables beyond that limit, how many bytes are scanned to detect a change. */
export const STAMPED_BYTES = 128 * MEGABYTE;

/** The message of the gap for a table or a collection that a precaution has no room for. */
export function tooLarge(what: string, budget: number): string {
  return `${what} is past the ${budget / MEGABYTE} MiB that are saved of a database before a call that is not understood`;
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
