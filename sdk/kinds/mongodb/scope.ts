import type { Literal, MongoConnection } from '../../../shared/kinds/mongodb/target.ts';
import { grouped } from '../../../shared/lists.ts';
import { ALL_EVENTS } from '../common/items.ts';
import type { ItemEvent } from '../driver.ts';
import { parseKey, prefixOf } from './items.ts';

/** Past this many documents, a collection is read whole. */
export const MOST_IDS = 20_000;
/** The server's own databases, which are read only when a call names them. */
export const SYSTEM_DATABASES = ['admin', 'config', 'local'];

/** Some collections with their indexes and options, and those of their documents that are at stake. */
export interface Selection {
  /** An absent name selects all databases or collections, including those created later. */
  database?: string;
  collection?: string;
  /** Absent for all documents. New ones may appear where one of the filters in `like` matches. */
  some?: { ids: string[]; like: Literal[] };
  /** What the call can do to a document. Anything else is the work of others. */
  events: ItemEvent[];
}

export interface MongoScope {
  connection: MongoConnection;
  selections: Selection[];
  /** The collections that a precaution has no room for, as `database.collection`. */
  tooLarge: string[];
  /** The precaution's budget in bytes, and the oversized collections that are read for a stamp. */
  budget?: number;
  stamped?: string[];
  /** Patterns for collections that are never read. */
  never: string[];
}

export function selectionsOf({ selections }: MongoScope, database: string, collection: string): Selection[] {
  const inDatabase = (each: Selection): boolean =>
    each.database === undefined ? !SYSTEM_DATABASES.includes(database) : each.database === database;
  return selections.filter((each) => inDatabase(each) && (each.collection ?? collection) === collection);
}

export function coversKey(scope: MongoScope, key: string): boolean {
  const { database, collection, section, name } = parseKey(key);
  const holds = ({ some }: Selection): boolean =>
    section !== 'document' || !some || some.like.length > 0 || some.ids.includes(name);
  const here = key.startsWith(prefixOf(scope.connection, database, collection));
  return here && selectionsOf(scope, database, collection).some(holds);
}

export function mayCause(scope: MongoScope, key: string, event: ItemEvent): boolean {
  const { database, collection, section } = parseKey(key);
  return (
    section !== 'document' || selectionsOf(scope, database, collection).some(({ events }) => events.includes(event))
  );
}

export function narrowScope(scope: MongoScope, keys: string[]): MongoScope {
  const found = grouped(keys.map(parseKey), ({ database, collection }) => `${database}.${collection}`);
  // An `_id` that is itself a document may lose its field order when parsed from text.
  const findable = (ids: string[]): boolean => ids.length <= MOST_IDS && ids.every(isFindable);
  const selections = Array.from(found.values(), (group) => {
    const [{ database, collection }] = group;
    const ids = group.flatMap(({ section, name }) => (section === 'document' ? name : []));
    return { database, collection, some: findable(ids) ? { ids, like: [] } : undefined, events: ALL_EVENTS };
  });
  return { ...scope, selections, stamped: undefined };
}

export function isFindable(id: string): boolean {
  return !/[{,]"\d+":/.test(id);
}
