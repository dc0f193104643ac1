import { DynamoDB, waitUntilTableExists, waitUntilTableNotExists } from '@aws-sdk/client-dynamodb';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startDynalite } from '../../../support/dynalite.ts';
import { awsWorld, callAs, uniqueName } from '../../../support/stores.ts';

describe('the dynamodb driver on dynalite', () => {
  let server: Awaited<ReturnType<typeof startDynalite>>;
  let db: DynamoDB;
  beforeAll(async () => {
    server = await startDynalite();
    db = new DynamoDB(server.settings);
  });
  afterAll(() => server.stop());

  const waiting = () => ({ client: db, minDelay: 0.02, maxDelay: 0.1, maxWaitTime: 60 });
  async function create(TableName: string, type: 'B' | 'S') {
    await db.createTable({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: [
        { AttributeName: 'id', AttributeType: type },
        { AttributeName: 'at', AttributeType: 'N' },
      ],
      KeySchema: [
        { AttributeName: 'id', KeyType: 'HASH' },
        { AttributeName: 'at', KeyType: 'RANGE' },
      ],
    });
    await waitUntilTableExists(waiting(), { TableName });
  }
  const items = async (TableName: string) => (await db.scan({ TableName })).Items;

  it('finds an item by another spelling of its key, and takes back only that one', async () => {
    const [here, TableName] = [awsWorld(server), uniqueName()];
    await create(TableName, 'S');
    const Key = { id: { S: 'a&b=%/\n' }, at: { N: '1' } };
    const Item = {
      ...Key,
      big: { N: '12345678901234567890.5' },
      deep: { M: { B: { L: [{ BS: [Uint8Array.of(0, 255)] }, { NULL: true }] } } },
    };
    await db.putItem({ TableName, Item });
    const other = { id: { S: 'other' }, at: { N: '1' } };
    await callAs(
      here,
      `aws dynamodb delete-item --table-name ${TableName} --key '${JSON.stringify({ ...Key, at: { N: '1.0' } })}'`,
      async () => {
        await db.deleteItem({ TableName, Key });
        await db.putItem({ TableName, Item: other });
      },
    );
    expect((await here.guard.undo()).items).toMatchObject([{ status: 'exact' }]);
    expect(await items(TableName)).toEqual(expect.arrayContaining([Item, other]));
  });

  it('replaces a table that the call made again with another key', async () => {
    const [here, TableName] = [awsWorld(server), uniqueName()];
    await create(TableName, 'B');
    const Item = { id: { B: Uint8Array.of(255, 0) }, at: { N: '2' } };
    await db.putItem({ TableName, Item });
    await callAs(
      here,
      `aws dynamodb delete-table --table-name ${TableName} && aws dynamodb create-table --table-name ${TableName}`,
      async () => {
        await db.deleteTable({ TableName });
        await waitUntilTableNotExists(waiting(), { TableName });
        await create(TableName, 'S');
        await db.putItem({ TableName, Item: { id: { S: 'seed' }, at: { N: '0' } } });
      },
    );
    expect((await here.guard.undo()).items.filter(({ status }) => status !== 'exact')).toEqual([]);
    expect(await items(TableName)).toEqual([Item]);
  });

  it('leaves out a table that is never captured', async () => {
    const here = awsWorld(server).configure({ neverCapture: { tables: ['card*'] } });
    const protection = await callAs(here, 'aws dynamodb delete-table --table-name Cards', async () => {});
    expect(protection.gaps).toMatchObject([{ code: 'excluded' }]);
  });
});
