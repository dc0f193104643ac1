import { randomId } from '../../shared/protocol/ids.ts';
import type { Partition, Table } from './table.ts';

const SAMPLE_ROWS = 8;

/**
 * Deletes the dead rows among a few at a random position in a partition keyed by random ids. Called on every insert,
 * this keeps dead rows a small share of the whole, with no sweep and no state.
 */
export async function pruneSome<Value>(
  table: Table,
  partition: Partition<Value>,
  isDead: (value: Value) => boolean,
): Promise<void> {
  const rows = await table.query(partition, { after: randomId(), limit: SAMPLE_ROWS });
  const dead = rows.filter(({ value }) => isDead(value));
  await Promise.all(dead.map(({ sort, revision }) => table.delete({ partition, sort }, revision)));
}
