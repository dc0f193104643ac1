import { Refusal } from '../refusal.ts';
import type { Key, Table } from './table.ts';

const MOST_ATTEMPTS = 8;

/**
 * Read-modify-write of one row, retried if another write came in between. `change` returns its argument to leave the
 * row alone. Returns the row's final value.
 */
export async function update<Value, Changed extends Value | undefined>(
  table: Table,
  key: Key<Value>,
  change: (current: Value | undefined) => Changed | Promise<Changed>,
): Promise<Changed> {
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const row = await table.get(key);
    const value = await change(row?.value);
    if (value === undefined || value === row?.value) return value;
    if (await (row ? table.replace(key, value, row.revision) : table.create(key, value))) return value;
  }
  throw new Refusal('unavailable', 'Other requests kept changing the same record. Try again.', { 'retry-after': '1' });
}
