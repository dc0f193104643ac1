import { text } from 'node:stream/consumers';
import type { WriteRequest } from '@aws-sdk/client-dynamodb';
import { inBatches } from '../../../shared/lists.ts';
import { attempt } from '../common/attempt.ts';
import { overlapped } from '../common/overlapped.ts';
import { pages } from '../common/pages.ts';
import { until } from '../common/retry.ts';
import type { Change, Outcome } from '../driver.ts';
import { type Attributes, decodeItem, keyOfName } from './attributes.ts';
import type { Table } from './table.ts';

const READS_A_BATCH = 100;
const WRITES_A_BATCH = 25;
const BATCHES_AT_ONCE = 4;
const CAPACITY_SECONDS = 300;

export async function* scan({ db, TableName, options }: Table): AsyncIterable<Attributes[]> {
  const fetch = (ExclusiveStartKey?: Attributes) =>
    db.scan({ TableName, ConsistentRead: true, ExclusiveStartKey }, options);
  for await (const page of pages(fetch, ({ LastEvaluatedKey }) => LastEvaluatedKey)) yield page.Items ?? [];
}

/** Batch reads need a separate permission, so small numbers of items are read one by one. */
export function fetchItems(table: Table, keys: Attributes[]): AsyncIterable<Attributes[]> {
  const { db, TableName, options } = table;
  if (keys.length <= READS_A_BATCH) {
    return overlapped(keys, async (Key) => {
      const { Item } = await db.getItem({ TableName, Key, ConsistentRead: true }, options);
      return Item ? [Item] : [];
    });
  }
  async function batch(keys: Attributes[]): Promise<Attributes[]> {
    const items: Attributes[] = [];
    await untilProcessed(table, keys, async (Keys) => {
      const reply = await db.batchGetItem({ RequestItems: { [TableName]: { Keys, ConsistentRead: true } } }, options);
      items.push(...Object.values(reply.Responses ?? {}).flat());
      return Object.values(reply.UnprocessedKeys ?? {})[0]?.Keys;
    });
    return items;
  }
  return overlapped(inBatches(keys, READS_A_BATCH), batch, BATCHES_AT_ONCE);
}

/** `start` is how much of an item's key comes before its name. */
export async function* writeItems(table: Table, changes: Change<unknown>[], start: number): AsyncIterable<Outcome> {
  const { db, TableName, options } = table;
  async function requestOf({ key, to }: Change<unknown>): Promise<WriteRequest> {
    return to?.content
      ? { PutRequest: { Item: decodeItem(await text(to.content.open())) } }
      : { DeleteRequest: { Key: keyOfName(key.slice(start)) } };
  }
  async function batch(part: Change<unknown>[]): Promise<Outcome[]> {
    const outcome = await attempt('', async () =>
      untilProcessed(table, await Promise.all(part.map(requestOf)), async (requests) => {
        const { UnprocessedItems = {} } = await db.batchWriteItem({ RequestItems: { [TableName]: requests } }, options);
        return Object.values(UnprocessedItems)[0];
      }),
    );
    return part.map(({ key }) => ({ ...outcome, key }));
  }
  for await (const outcomes of overlapped(inBatches(changes, WRITES_A_BATCH), batch, BATCHES_AT_ONCE)) yield* outcomes;
}

/** Retries the unprocessed part of a batch, which a throttled table returns. */
async function untilProcessed<T>(
  table: Table,
  all: T[],
  send: (left: T[]) => Promise<T[] | undefined>,
): Promise<undefined> {
  let left = all;
  const sendRest = async (): Promise<boolean> => {
    left = (await send(left)) ?? [];
    return left.length === 0;
  };
  const done = await until(sendRest, { seconds: CAPACITY_SECONDS, signal: table.options.abortSignal });
  if (!done) throw new Error(`${table.TableName} has too little capacity`);
}
