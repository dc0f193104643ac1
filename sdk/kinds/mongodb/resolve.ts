import { type Filter, MongoServerError } from 'mongodb';
import { machinesOf } from '../../../shared/kinds/mongodb/address.ts';
import type { Literal, MongoEffect, MongoTarget } from '../../../shared/kinds/mongodb/target.ts';
import { grouped } from '../../../shared/lists.ts';
import type { Door } from '../../system/doors/door.ts';
import { admitHost } from '../common/hosts.ts';
import { ALL_EVENTS } from '../common/items.ts';
import { PRECAUTION_BYTES, pastBudget, STAMPED_BYTES } from '../common/table-limits.ts';
import type { ItemEvent, Limits } from '../driver.ts';
import { ofLiteral } from './bson.ts';
import { type Collection, collectionsOf } from './catalog.ts';
import { connect } from './connect.ts';
import { documentsOf, idOf, isNeverRead } from './read.ts';
import { isFindable, MOST_IDS, type MongoScope, type Selection } from './scope.ts';

const FILTER_MILLISECONDS = 30_000;
const EVENTS: Record<MongoEffect['does'], ItemEvent[]> = {
  insert: ['created'],
  update: ['modified'],
  delete: ['removed'],
  index: [],
  anything: ALL_EVENTS,
};

export async function resolveMongo(
  { connection, effects }: MongoTarget,
  door: Door,
  limits: Limits,
): Promise<MongoScope> {
  for (const host of machinesOf(connection)) admitHost(host, limits);

  const groups = grouped(effects, ({ database, collection }) => JSON.stringify([database, collection]));
  const scope: MongoScope = {
    connection,
    selections: [...groups.values()].map(widest),
    tooLarge: [],
    never: limits.never.tables,
  };
  const { client, close } = await connect(connection, door);
  try {
    const collections = await collectionsOf(client, scope);
    for (const [at, group] of [...groups.values()].entries()) {
      const selection = scope.selections[at] as Selection;
      const found = collections.find(
        ({ db, name }) => db.databaseName === selection.database && name === selection.collection,
      );
      // A capped collection drops its oldest documents to make room.
      if (found?.options.capped && selection.events.length > 0) selection.events = ALL_EVENTS;
      else if (selection.events.length === 0) selection.some = { ids: [], like: [] };
      else if (found?.type === 'collection' && !isNeverRead(scope, found)) selection.some = await pinned(found, group);
    }
    if (limits.maxItemBytes === undefined) return scope;
    const budget = Math.min(limits.maxItemBytes, PRECAUTION_BYTES);
    const large = pastBudget(await sizesOf(collections), budget);
    const tooLarge = large.map(({ name }) => name);
    // The oversized collections are sorted smallest first.
    const stamped = tooLarge.slice(0, large.length - pastBudget(large, STAMPED_BYTES).length);
    return { ...scope, tooLarge, budget, stamped };
  } finally {
    await close();
  }
}

function widest(group: MongoEffect[]): Selection {
  const [{ database, collection }] = group as [MongoEffect];
  return { database, collection, events: [...new Set(group.flatMap(({ does }) => EVENTS[does]))] };
}

/**
 * A filter looks at one document alone, so whichever statement first changes a document matches it as it is now. That
 * holds in any order, and in loops. Only a new document that is then updated may end up where no filter finds it.
 */
async function pinned(collection: Collection, group: MongoEffect[]): Promise<Selection['some']> {
  const writing = group.filter(({ does }) => does !== 'index');
  if (writing.some(({ does, filter }) => does === 'anything' || filter === undefined)) return undefined;
  const filters = (inserts: boolean): Literal[] =>
    writing.filter(({ does }) => (does === 'insert') === inserts).map(({ filter = null }) => filter);
  const like = filters(true);
  const byId = (filter: Literal): boolean => Object.hasOwn(Object(ofLiteral(filter)), '_id');
  if (writing.some(({ does }) => does === 'update') && !like.every(byId)) return undefined;

  const ids = new Set<string>();
  // What an insert's filter matches already is pinned too, so that it cannot seem to vanish or appear.
  const asked = [...filters(false), ...(like.length > 0 ? [{ fields: [['$or', { items: like }]] } as Literal] : [])];
  try {
    for (const filter of asked) {
      const options = { projection: { _id: 1 }, limit: MOST_IDS + 1, maxTimeMS: FILTER_MILLISECONDS };
      for await (const bytes of documentsOf(collection, ofLiteral(filter) as Filter<object>, options))
        ids.add(idOf(bytes));
      if (ids.size > MOST_IDS) return undefined;
    }
  } catch (error) {
    if (error instanceof MongoServerError) return undefined;
    throw error;
  }
  return [...ids].every(isFindable) ? { ids: [...ids], like } : undefined;
}

/** A collection whose size this user may not query counts as empty. Reading it then shows whether it is a gap. */
async function sizesOf(collections: Collection[]): Promise<{ name: string; bytes: number }[]> {
  const sizes: { name: string; bytes: number }[] = [];
  for (const { db, name } of collections.filter(({ type }) => type === 'collection')) {
    const shards = await db
      .collection(name)
      .aggregate([{ $collStats: { storageStats: {} } }])
      .toArray()
      .catch((error) => (error instanceof MongoServerError ? [] : Promise.reject(error)));
    const bytes = shards.reduce((sum, { storageStats }) => sum + storageStats.size, 0);
    sizes.push({ name: `${db.databaseName}.${name}`, bytes });
  }
  return sizes;
}
