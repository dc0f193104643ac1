import { each, list } from '../../shell/rules/reader.ts';
import type { MongoEffect } from './target.ts';
import { fieldsOf, filterOf, itemsOf, likenessOf, type Value } from './values.ts';

/** What a method does. An effect is in the place that it is called on, unless it names another. */
type Method = (args: Value[]) => MongoEffect[] | undefined;

const reads: Method = () => [];
const anything: Method = () => [{ does: 'anything' }];

/**
 * Options that don't affect matching. With any other, such as a collation, a filter may match more than in a capture.
 */
const HARMLESS_OPTIONS = new Set(
  list(`upsert multi justOne writeConcern w ordered arrayFilters sort projection fields returnDocument returnNewDocument
    new maxTimeMS comment hint bypassDocumentValidation`),
);

function optionsOf(given: Value[]): Map<string, Value> | undefined {
  const options = given.length === 0 ? new Map() : given.length === 1 ? fieldsOf(given[0]) : undefined;
  return options && [...options.keys()].every((name) => HARMLESS_OPTIONS.has(name)) ? options : undefined;
}

const deletes: Method = ([filter, ...rest]) => [{ does: 'delete', filter: optionsOf(rest) && filterOf(filter) }];

const updates: Method = ([filter, , ...rest]) => {
  const options = optionsOf(rest);
  const update: MongoEffect = { does: 'update', filter: options && filterOf(filter) };
  if (options && (!options.has('upsert') || options.get('upsert') === false)) return [update];
  // The update may change any other field that the new document takes from the filter.
  return [update, { does: 'insert', filter: likenessOf({ fields: [['_id', fieldsOf(filter)?.get('_id')]] }) }];
};

const inserts: Method = ([given]) =>
  (itemsOf(given) ?? [given]).map((document) => ({ does: 'insert', filter: likenessOf(document) }));

const bulkWrite: Method = ([list]) =>
  (itemsOf(list) ?? [undefined]).flatMap((operation): MongoEffect[] => {
    const [[name = '', value] = [], ...more] = fieldsOf(operation) ?? [];
    const given = more.length === 0 ? fieldsOf(value) : undefined;
    if (given && name === 'insertOne') return inserts([given.get('document')]) ?? [];
    const options = { fields: [...(given ?? [])].filter(([key]) => !/^(?:filter|update|replacement)$/.test(key)) };
    if (given && /^delete(?:One|Many)$/.test(name)) return deletes([given.get('filter'), options]) ?? [];
    if (given && /^(?:update|replace)(?:One|Many)$/.test(name))
      return updates([given.get('filter'), null, options]) ?? [];
    return [{ does: 'anything' }];
  });

const named = (name: Value, does: MongoEffect['does'] = 'anything'): MongoEffect[] => [
  { does, collection: typeof name === 'string' ? name : undefined },
];

/** Whether a command has a TTL or cap option, under which the server later removes documents. An unknown value may. */
function mayRemove(value: Value): boolean {
  const fields = fieldsOf(value);
  if (!fields) return itemsOf(value)?.some(mayRemove) ?? value === undefined;
  return [...fields].some(
    ([name, each]) =>
      /^(?:expireAfterSeconds|cappedSize|cappedMax)$/.test(name) || (/^index(?:es)?$/.test(name) && mayRemove(each)),
  );
}

/** Only `$out` and `$merge` write. A stage that is not known may be one of them. */
const aggregate: Method = (args) => {
  const stages = (itemsOf(args[0]) ?? args).map(fieldsOf);
  if (stages.includes(undefined)) return undefined;
  const writing = stages.find((stage) => stage?.has('$out') || stage?.has('$merge'));
  if (!writing) return [];
  const given = writing.get('$out') ?? writing.get('$merge');
  const place = fieldsOf(given)?.get('into') ?? given;
  if (typeof place === 'string') return named(place);
  const [database, collection] = [fieldsOf(place)?.get('db'), fieldsOf(place)?.get('coll')];
  return typeof database === 'string' ? named(collection).map((effect) => ({ ...effect, database })) : undefined;
};

const READING_COMMANDS = new Set(
  list(`ping hello isMaster ismaster buildInfo serverStatus dbStats collStats listCollections listIndexes listDatabases
    connectionStatus hostInfo find count distinct usersInfo rolesInfo replSetGetStatus getParameter`),
);

const runCommand: Method = ([command]) => {
  const [[name = '', subject] = []] = typeof command === 'string' ? [[command]] : (fieldsOf(command) ?? []);
  if (READING_COMMANDS.has(name)) return [];
  if (name === 'dropDatabase') return named(undefined);
  if (/^(?:collMod|createIndexes|dropIndexes)$/.test(name))
    return named(subject, mayRemove(command) ? 'anything' : 'index');
  return /^(?:create|drop|insert|update|delete|findAndModify|convertToCapped)$/.test(name) ? named(subject) : undefined;
};

export const OF_COLLECTION: Readonly<Record<string, Method>> = {
  ...each(
    `find findOne count countDocuments estimatedDocumentCount distinct getIndexes getIndices getIndexKeys getIndexSpecs
      stats dataSize storageSize totalSize totalIndexSize isCapped exists getName getFullName`,
    reads,
  ),
  ...each('deleteOne deleteMany remove findOneAndDelete', deletes),
  ...each('updateOne updateMany update replaceOne findOneAndUpdate findOneAndReplace', updates),
  ...each('insertOne insertMany insert', inserts),
  ...each('createIndex createIndexes ensureIndex', (args) => [
    { does: args.slice(1, 2).some(mayRemove) ? 'anything' : 'index' },
  ]),
  ...each('dropIndex dropIndexes hideIndex unhideIndex', () => [{ does: 'index' }]),
  ...each('drop save findAndModify convertToCapped', anything),
  renameCollection: ([name]) => [{ does: 'anything' }, ...named(name)],
  bulkWrite,
  aggregate,
};

export const OF_DATABASE: Readonly<Record<string, Method>> = {
  ...each(
    `getName getCollectionNames getCollectionInfos listCollections stats version serverStatus hello isMaster getUsers
      getUser getRoles currentOp hostInfo serverBuildInfo printCollectionStats`,
    reads,
  ),
  dropDatabase: anything,
  ...each('createCollection createView', ([name]) => named(name, 'index')),
  runCommand,
  adminCommand: (args) => (runCommand(args)?.length === 0 ? [] : undefined),
};
