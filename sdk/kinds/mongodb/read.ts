import { createHash } from 'node:crypto';
import { BSON, type Filter, type FindOptions, MongoServerError } from 'mongodb';
import { collected } from '../../../shared/lists.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Door } from '../../system/doors/door.ts';
import { ascending } from '../common/items.ts';
import { isNeverTable, PRECAUTION_BYTES, tooLarge } from '../common/table-limits.ts';
import type { Item, Unread } from '../driver.ts';
import { decodeElement, elementsOf, ofLiteral, spell, unspell } from './bson.ts';
import { type Collection, collectionsOf, indexesOf, settingsOf } from './catalog.ts';
import { connect } from './connect.ts';
import { itemOf, type MongoMeta, prefixOf } from './items.ts';
import { type MongoScope, selectionsOf } from './scope.ts';

export async function* readMongo(scope: MongoScope, door: Door): AsyncIterable<Item<MongoMeta> | Unread> {
  const { client, close } = await connect(scope.connection, door);
  try {
    for (const collection of await collectionsOf(client, scope)) {
      const prefix = prefixOf(scope.connection, collection.db.databaseName, collection.name);
      const name = `${collection.db.databaseName}.${collection.name}`;
      const gap = refusal(scope, collection, name);
      try {
        if (!gap) yield* await collected(itemsOf(scope, collection, prefix));
        else {
          const stamped = gap.code === 'too-large' && scope.stamped?.includes(name);
          yield { key: prefix, prefix: true, gap, stamp: stamped ? await stampOf(collection) : undefined };
        }
      } catch (error) {
        if (!(error instanceof MongoServerError)) throw error;
        const message = `the collection ${name} cannot be read: ${error.codeName ?? error.message}`;
        yield { key: prefix, prefix: true, gap: { code: 'unreadable', message, blocking: true } };
      }
    }
  } finally {
    await close();
  }
}

/** Hashes the documents here, because the server's own `dbHash` would block writers. */
export async function stampOf(collection: Collection): Promise<string> {
  const hash = createHash('sha256');
  for await (const bytes of documentsOf(collection, {})) hash.update(bytes);
  return hash.digest('hex');
}

export function isNeverRead({ never }: MongoScope, { db, name }: Collection): boolean {
  return isNeverTable(never, [db.databaseName, name]);
}

function refusal(scope: MongoScope, collection: Collection, name: string): Gap | undefined {
  if (isNeverRead(scope, collection)) {
    return { code: 'excluded', message: `policy never captures the collection ${name}`, blocking: true };
  }
  if (scope.tooLarge.includes(name)) {
    const message = tooLarge(`the collection ${name}`, scope.budget ?? PRECAUTION_BYTES);
    return { code: 'too-large', message, blocking: false };
  }
  if (collection.type !== 'timeseries' && !collection.options.encryptedFields) return undefined;
  const message = `no backup holds ${name}, a time series or encrypted collection`;
  return { code: 'unsupported', message, blocking: true };
}

async function* itemsOf(scope: MongoScope, collection: Collection, prefix: string): AsyncIterable<Item<MongoMeta>> {
  yield itemOf(`${prefix}collection/`, settingsOf(collection.options));
  if (collection.type === 'view') return;
  for (const { name, key, ...options } of await indexesOf(collection)) {
    const inOrder = Object.entries(options).sort(([a], [b]) => ascending(a, b));
    yield itemOf(`${prefix}index/${name}`, Buffer.from(BSON.serialize({ name, key, ...Object.fromEntries(inOrder) })));
  }

  const parts = selectionsOf(scope, collection.db.databaseName, collection.name).map(({ some }) => some);
  const ids = parts.flatMap((some) => some?.ids ?? []).map(unspell);
  const like = parts.flatMap((some) => some?.like ?? []).map(ofLiteral);
  const filter = parts.includes(undefined) ? {} : { $or: [{ _id: { $in: ids } }, ...like] };
  // A cursor can meet a document twice if it is written meanwhile.
  const seen = new Set<string>();
  for await (const bytes of documentsOf(collection, filter as Filter<object>)) {
    const id = idOf(bytes);
    if (!seen.has(id)) yield itemOf(`${prefix}document/${id}`, bytes, collection.options.capped && seen.size);
    seen.add(id);
  }
}

/** Yields the documents as raw BSON, exactly as the server stores them. */
export async function* documentsOf(
  { db, name }: Collection,
  filter: Filter<object>,
  options: FindOptions = {},
): AsyncIterable<Buffer> {
  for await (const raw of db.collection(name).find(filter, { ...options, raw: true })) {
    yield Buffer.from(raw as unknown as Uint8Array);
  }
}

export function idOf(document: Buffer): string {
  const id = elementsOf(document).get('_id');
  if (!id) throw new Error('a document has no _id');
  return spell(decodeElement(id));
}
