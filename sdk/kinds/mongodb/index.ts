import { MongoTarget } from '../../../shared/kinds/mongodb/target.ts';
import { isNeverTable } from '../common/table-limits.ts';
import type { Driver } from '../driver.ts';
import { applyMongo } from './apply.ts';
import { exportMongo } from './export.ts';
import { type MongoMeta, mergeMongo, parseKey, sameMongo, textOf } from './items.ts';
import { readMongo } from './read.ts';
import { resolveMongo } from './resolve.ts';
import { coversKey, type MongoScope, mayCause, narrowScope } from './scope.ts';

/** MongoDB: documents by `_id` as the bytes that the server holds, indexes by name, and each collection's options. */
export const mongodb: Driver<unknown, MongoScope, MongoMeta> = {
  kind: 'mongodb',
  resolve: (target, door, limits) => resolveMongo(MongoTarget.parse(target), door, limits),
  read: readMongo,
  same: sameMongo,
  merge: mergeMongo,
  narrow: narrowScope,
  covers: coversKey,
  mayCause,
  apply: (changes, door, { scope }) => applyMongo(changes, scope, door),
  text: textOf,
  dump: { name: 'backup.js', write: exportMongo },

  screen(_, { tables }) {
    return (key) => {
      const { database, collection } = parseKey(key ?? '');
      if (key === undefined || !isNeverTable(tables, [database, collection])) return undefined;
      const prefix = `${key.split('/', 5).join('/')}/`;
      return { name: `the collection ${database}.${collection}`, range: { key: prefix, unread: 'prefix' } };
    };
  },

  /** As paths, so that `--only shop/orders` takes one collection. */
  describe(key) {
    const { database, collection, section, name } = parseKey(key);
    const id = name.replace(/^\{"\$(?:oid|numberInt|numberLong)":"([^"]*)"\}$/, '$1');
    const rest = { collection: '', index: `/index ${name}`, document: `/${id}` }[section] ?? '';
    return `${database}/${collection}${rest}`;
  },
};
