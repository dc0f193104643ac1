import { BSON, type Db, type Document, type MongoClient } from 'mongodb';
import { ascending } from '../common/items.ts';
import { EXACT } from './bson.ts';
import { type MongoScope, SYSTEM_DATABASES, selectionsOf } from './scope.ts';

export interface Collection {
  db: Db;
  name: string;
  /** `collection`, `view` or `timeseries`. */
  type: string;
  options: Document;
}

/** What the server fills in once any option of validation has been set. */
const DEFAULTS: Document = { validationLevel: 'strict', validationAction: 'error' };

/** The collections and views of a scope that exist now. */
export async function collectionsOf(client: MongoClient, scope: MongoScope): Promise<Collection[]> {
  const named = scope.selections.flatMap(({ database }) => database ?? []);
  const isNamed = (name: string): boolean => scope.selections.some(({ collection }) => collection === name);
  const found: Collection[] = [];
  const unnamed = named.length < scope.selections.length ? await usersDatabases(client) : [];
  for (const database of new Set([...named, ...unnamed])) {
    const db = client.db(database);
    const wanted = (name: string): boolean =>
      selectionsOf(scope, database, name).length > 0 && (isNamed(name) || !/^system\.(?!js$)/.test(name));
    const listing = db.listCollections({}, { ...EXACT, nameOnly: false });
    for await (const { name, type = 'collection', options = {} } of listing) {
      if (wanted(name)) found.push({ db, name, type, options });
    }
  }
  return found;
}

async function usersDatabases(client: MongoClient): Promise<string[]> {
  const { databases } = await client.db().admin().listDatabases({ nameOnly: true });
  return databases.map(({ name }) => name).filter((name) => !SYSTEM_DATABASES.includes(name));
}

/** In one order and without defaults, so that equal options are equal bytes. */
export function settingsOf(options: Document): Buffer {
  const given = Object.entries(options).filter(
    ([name, value]) => value !== DEFAULTS[name] && (name !== 'validator' || Object.keys(value).length > 0),
  );
  return Buffer.from(BSON.serialize(Object.fromEntries(given.sort(([a], [b]) => ascending(a, b)))));
}

/** All indexes except the built-in one on `_id`. */
export async function indexesOf({ db, name }: Collection): Promise<Document[]> {
  const indexes = await db.collection(name).listIndexes(EXACT).toArray();
  return indexes.filter((index) => index.name !== '_id_' && !index.clustered).map(({ ns: _, ...index }) => index);
}
