import { BSON } from 'mongodb';
import { beforeAll } from 'vitest';
import { startMongo, withMongoTools } from '../../support/mongodb.ts';
import type { World } from '../../support/world.ts';

export let server: Awaited<ReturnType<typeof startMongo>>;
let made = 0;

/** Starts `server` for the tests of one file. */
export function useServer() {
  beforeAll(async () => {
    server = await startMongo();
    return server.stop;
  });
}

export const EVERY_TYPE = new Map<string, unknown>([
  ['_id', new BSON.ObjectId('65f000000000000000000001')],
  [
    'b',
    new Map<string, unknown>([
      ['z', 1],
      ['2', 'second'],
      ['1', [new BSON.Double(1), null, {}]],
    ]),
  ],
  ['10', BSON.Long.fromString('9007199254740993')],
  ['decimal', BSON.Decimal128.fromString('1.10')],
  ['binary', new BSON.Binary(Buffer.from([0, 255]), 128)],
  ['uuid', new BSON.UUID('00000000-0000-4000-8000-000000000001')],
  ['when', new Date(-1)],
  ['stamp', new BSON.Timestamp({ t: 1, i: 2 })],
  ['pattern', new BSON.BSONRegExp("a/'\\d", 'sx')],
  ['edges', [new BSON.MinKey(), new BSON.MaxKey(), new BSON.Double(-0), Number.NaN, new BSON.Code('1'), '', 'é\0\n']],
]);

/** A new database, `$SHOP`, with every type of value and of collection. */
export async function shop(here: World) {
  withMongoTools(here);
  const db = server.client.db(`shop${++made}`);
  here.env.SHOP = `${server.url}/${db.databaseName}`;
  here.configure({ deadlineSeconds: 120 });
  await db.createCollection('users', { collation: { locale: 'en', strength: 2 } });
  const users = db.collection('users');
  await users.insertMany(Array.from({ length: 30 }, (_, n) => ({ _id: n, name: `user ${n}`, age: 20 + n })));
  await db.command({ insert: 'users', documents: [EVERY_TYPE, { _id: { a: 1 }, large: 'x'.repeat(300_000) }] });
  await users.createIndex({ name: 1 }, { unique: true, partialFilterExpression: { age: { $gt: 0 } } });
  await users.createIndex({ age: -1, name: 1 }, { collation: { locale: 'simple' } });
  await db.createCollection('log', { capped: true, size: 4096, max: 3 });
  await db.collection('log').insertMany([{ _id: 'c' }, { _id: 'a' }, { _id: 'b' }]);
  await db.collection('old/notes').insertOne({ _id: 1, text: 'older than the validator' });
  await db.collection('old/notes').createIndex({ text: 'text' });
  await db.command({ collMod: 'old/notes', validator: { title: { $exists: true } }, validationAction: 'error' });
  await db.createCollection('adults', { viewOn: 'users', pipeline: [{ $match: { age: { $gte: 30 } } }] });

  /** Every document's bytes, and every definition. Only a capped collection promises an order. */
  async function state() {
    const lines: string[] = [];
    for (const { name, type, options } of await db.listCollections().toArray()) {
      if (name === 'system.views') continue;
      const { validationLevel = 'strict', validationAction = 'error', ...rest } = options;
      lines.push(JSON.stringify([name, validationLevel, validationAction, rest]));
      if (type === 'view') continue;
      for (const index of await db.collection(name).indexes())
        lines.push(JSON.stringify([name, Object.entries(index).sort()]));
      const documents = await db.collection(name).find({}, { raw: true }).toArray();
      lines.push(
        ...documents.map(
          (raw, at) => `${name} ${options.capped ? at : ''} ${Buffer.from(raw).toString('base64').slice(0, 2000)}`,
        ),
      );
    }
    return lines.sort();
  }
  return { db, users, state, before: await state() };
}
