import { pastBudget, STAMPED_BYTES } from '../../common/table-limits.ts';
import type { Session, Table } from '../dialect.ts';
import { sourceOf, storedColumns } from '../tables.ts';

/**
 * The tables, among those too large to save, that the server scans for a stamp. Server statistics would be cheaper, but
 * they lag behind writes, and so change during calls that write nothing.
 */
export function worthStamping(tables: readonly Table[]): Table[] {
  const past = pastBudget(tables, STAMPED_BYTES);
  return tables.filter((table) => !past.includes(table) && !table.screened);
}

/** A text that changes once a row of the table has been written. Computed on the server, without transferring rows. */
export async function stampOf(session: Session, table: Table): Promise<string> {
  const { dialect } = session;
  const columns = storedColumns(table);
  const [cells, rest] = dialect.stamp(sourceOf(dialect, table), columns);
  return JSON.stringify([columns.map(({ name }) => name), await session.select(cells, rest)]);
}
