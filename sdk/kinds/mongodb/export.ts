import type { StoredItem } from '../driver.ts';
import { decode, spell } from './bson.ts';
import { bsonOf, type MongoMeta, parseKey } from './items.ts';

const HEAD = `// Run it with mongosh. A document that is there already stays as it is.
const run = (database, json) => {
  const { writeErrors = [] } = db.getSiblingDB(database).runCommand(EJSON.parse(json, { relaxed: false }));
  for (const { errmsg } of writeErrors) print(errmsg);
};
const make = (database, name, json) => {
  if (!db.getSiblingDB(database).getCollectionNames().includes(name)) run(database, json);
};
`;

/** A backup as a script for the shell. In the order of keys, a collection comes before its documents and indexes. */
export async function* exportMongo(
  _: unknown,
  items: () => AsyncIterable<StoredItem<MongoMeta>>,
): AsyncIterable<string> {
  yield HEAD;
  for await (const item of items()) {
    const { database, collection, section } = parseKey(item.key);
    const fields = decode(await bsonOf(item));
    const command = (...entries: [string, unknown][]): string => quoted(spell(new Map(entries)));
    if (section === 'collection') {
      yield `make(${quoted(database)}, ${quoted(collection)}, ${command(['create', collection], ...fields)});\n`;
    } else {
      const [verb, list] = section === 'index' ? ['createIndexes', 'indexes'] : ['insert', 'documents'];
      yield `run(${quoted(database)}, ${command([verb, collection], [list, [fields]])});\n`;
    }
  }
}

/** In single quotes, JSON stays readable. */
function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r')}'`;
}
