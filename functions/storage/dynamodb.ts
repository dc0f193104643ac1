import {
  type AttributeValue,
  BatchGetItemCommand,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
} from '@aws-sdk/client-dynamodb';
import { randomId } from '../../shared/protocol/ids.ts';
import type { CloudSettings } from '../settings.ts';
import { callAws, clientConfig, ifNamed } from './aws.ts';
import type { Key, Partition, Range, Row, Table } from './table.ts';

type Item = Record<string, AttributeValue>;

const STORE = 'DynamoDB';
const ifConditionFailed = ifNamed('ConditionalCheckFailedException');

/** A DynamoDB table with the string keys `pk` and `sk`. */
export class DynamoTable implements Table {
  private readonly client: DynamoDBClient;
  private readonly name: string;

  constructor(settings: CloudSettings['dynamodb']) {
    this.client = new DynamoDBClient(clientConfig(settings));
    this.name = settings.table;
  }

  async get<Value>(key: Key<Value>): Promise<Row<Value> | undefined> {
    const command = new GetItemCommand({ TableName: this.name, Key: itemKey(key), ConsistentRead: true });
    const { Item } = await callAws(STORE, (options) => this.client.send(command, options));
    return Item && toRow(Item);
  }

  getMany<Value>(partition: Partition<Value>, sorts: readonly string[]): Promise<Row<Value>[]> {
    return callAws(STORE, async (options) => {
      const rows: Row<Value>[] = [];
      let Keys = sorts.map((sort) => itemKey({ partition, sort }));
      // A reply that was throttled or too large hands back the keys that it did not read.
      for (let round = 0; Keys.length > 0; round++) {
        if (round > 0) await new Promise((resolve) => setTimeout(resolve, 25 * round));
        const command = new BatchGetItemCommand({ RequestItems: { [this.name]: { Keys, ConsistentRead: true } } });
        const { Responses, UnprocessedKeys } = await this.client.send(command, options);
        rows.push(...(Responses?.[this.name] ?? []).map(toRow<Value>));
        Keys = UnprocessedKeys?.[this.name]?.Keys ?? [];
      }
      return rows.sort((a, b) => sorts.indexOf(a.sort) - sorts.indexOf(b.sort));
    });
  }

  query<Value>(partition: Partition<Value>, { after, descending, limit }: Range): Promise<Row<Value>[]> {
    return callAws(STORE, async (options) => {
      const rows: Row<Value>[] = [];
      let start = after === undefined ? undefined : itemKey({ partition, sort: after });
      // A reply stops at 1 MB, whatever the limit.
      do {
        const command = new QueryCommand({
          TableName: this.name,
          KeyConditionExpression: 'pk = :partition',
          ExpressionAttributeValues: { ':partition': { S: partition } },
          ExclusiveStartKey: start,
          ScanIndexForward: !descending,
          Limit: limit - rows.length,
          ConsistentRead: true,
        });
        const { Items = [], LastEvaluatedKey } = await this.client.send(command, options);
        rows.push(...Items.map(toRow<Value>));
        start = LastEvaluatedKey;
      } while (start && rows.length < limit);
      return rows;
    });
  }

  create<Value>(key: Key<Value>, value: Value): Promise<boolean> {
    return this.put(key, value, 'attribute_not_exists(pk)', {});
  }

  replace<Value>(key: Key<Value>, value: Value, revision: string): Promise<boolean> {
    return this.put(key, value, 'revision = :old', { ':old': { S: revision } });
  }

  async delete(key: Key<unknown>, revision: string): Promise<boolean> {
    const command = new DeleteItemCommand({
      TableName: this.name,
      Key: itemKey(key),
      ConditionExpression: 'attribute_not_exists(pk) OR revision = :old',
      ExpressionAttributeValues: { ':old': { S: revision } },
    });
    return Boolean(await callAws(STORE, (options) => this.client.send(command, options).catch(ifConditionFailed)));
  }

  close(): void {
    this.client.destroy();
  }

  private async put(key: Key<unknown>, value: unknown, condition: string, operands: Item): Promise<boolean> {
    const revision = { S: randomId() };
    const command = new PutItemCommand({
      TableName: this.name,
      Item: { ...itemKey(key), value: { S: JSON.stringify(value) }, revision },
      // If a reply is lost the SDK retries the write, so the condition also accepts this write's own revision.
      ConditionExpression: `${condition} OR revision = :new`,
      ExpressionAttributeValues: { ...operands, ':new': revision },
    });
    return Boolean(await callAws(STORE, (options) => this.client.send(command, options).catch(ifConditionFailed)));
  }
}

function itemKey({ partition, sort }: Key<unknown>): Item {
  return { pk: { S: partition }, sk: { S: sort } };
}

function toRow<Value>(item: Item): Row<Value> {
  const { sk, value, revision } = item as Record<'sk' | 'value' | 'revision', { S: string }>;
  return { sort: sk.S, value: JSON.parse(value.S), revision: revision.S };
}
