import type { Page, PageQuery } from '../../shared/protocol/paging.ts';
import { MAX_ROWS_A_READ, type Partition, type Table } from './table.ts';

/** Limits on a page's cost, however many rows there are and however few of them match. */
const MOST_ROWS_READ = 1000;
const MOST_CHARACTERS = 4 << 20;

export interface Source<Value> {
  records: Partition<Value>;
  /** An index partition whose sort keys name the records to read. Keys with no record are skipped. */
  index?: Partition<unknown>;
  descending?: boolean;
}

interface Listing<Value, Item> extends Source<Value>, PageQuery {
  /** The item that a record shows as, if it belongs in the list. */
  select(value: Value): Item | undefined;
}

export async function readPage<Value, Item>(table: Table, listing: Listing<Value, Item>): Promise<Page<Item>> {
  const items: Item[] = [];
  let { cursor } = listing;
  let characters = 0;
  for (let read = 0; read < MOST_ROWS_READ; ) {
    // The first batch is all that an unfiltered page needs; its one extra row tells whether the page is the last.
    const size = read === 0 ? Math.min(listing.limit + 1, MAX_ROWS_A_READ) : MAX_ROWS_A_READ;
    const batch = await readBatch(table, listing, cursor, size);
    for (const { sort, value } of batch) {
      if (items.length === listing.limit || characters > MOST_CHARACTERS) return { items, cursor };
      cursor = sort;
      const item = value === undefined ? undefined : listing.select(value);
      if (item === undefined) continue;
      items.push(item);
      characters += JSON.stringify(item).length;
    }
    if (batch.length < size) return { items };
    read += size;
  }
  return { items, cursor };
}

/** A value is missing where the index names no record. */
export async function readBatch<Value>(
  table: Table,
  { records, index, descending }: Source<Value>,
  after: string | undefined,
  limit: number,
): Promise<{ sort: string; value: Value | undefined }[]> {
  if (!index) return table.query(records, { after, descending, limit });
  const sorts = (await table.query(index, { after, descending, limit })).map(({ sort }) => sort);
  const found = new Map((await table.getMany(records, sorts)).map(({ sort, value }) => [sort, value]));
  return sorts.map((sort) => ({ sort, value: found.get(sort) }));
}
