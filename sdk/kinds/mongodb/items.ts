import type { MongoConnection } from '../../../shared/kinds/mongodb/target.ts';
import { bytesOf, contentOf } from '../common/items.ts';
import { mergeFields } from '../common/merge.ts';
import type { Item, SavedItem, StoredItem } from '../driver.ts';
import { decode, documentOf, elementsOf, spell } from './bson.ts';

/** A larger document is stored as content, which is cut into chunks. */
const LARGEST_INLINE = 1 << 17;

export type MongoMeta = {
  /** In base64: a document, the specification of an index, or the options of a collection or a view. */
  bson?: string;
  /** A document's place in a capped collection, which decides when it is pushed out. */
  place?: number;
};

export type Section = 'collection' | 'index' | 'document';

export interface Key {
  database: string;
  collection: string;
  section: Section;
  /** An index's name, or a document's `_id` in Extended JSON. */
  name: string;
}

const KEY = /^mongodb:\/\/[^/]*\/([^/]*)\/([^/]*)\/(?:(collection|index|document)\/(.*))?$/s;

/** What the keys of a collection start with. */
export function prefixOf({ hosts }: MongoConnection, database: string, collection: string): string {
  const plain = (name: string): string => name.replace(/[%/]/g, encodeURIComponent);
  return `mongodb://${plain(hosts.join())}/${plain(database)}/${plain(collection)}/`;
}

export function parseKey(key: string): Key {
  const [, database = '', collection = '', section, name = ''] = KEY.exec(key) ?? [];
  const [one, other] = [database, collection].map(decodeURIComponent) as [string, string];
  return { database: one, collection: other, section: section as Section, name };
}

export function itemOf(key: string, bytes: Buffer, place?: number): Item<MongoMeta> {
  const meta = place === undefined ? {} : { place };
  if (bytes.length <= LARGEST_INLINE) return { key, meta: { ...meta, bson: bytes.toString('base64') } };
  return { key, meta, content: contentOf(bytes) };
}

export async function bsonOf({ meta, content }: StoredItem<MongoMeta>): Promise<Buffer> {
  return content ? bytesOf(content) : Buffer.from(meta.bson ?? '', 'base64');
}

export function sameMongo(a: SavedItem<MongoMeta>, b: SavedItem<MongoMeta>): boolean {
  return a.meta.bson === b.meta.bson && a.content?.digest === b.content?.digest;
}

/** A document as text, one field a line. */
export function textOf(_key: string, { bson }: MongoMeta): string {
  const fields = bson === undefined ? [] : decode(Buffer.from(bson, 'base64'));
  return Array.from(fields, ([name, value]) => `${JSON.stringify(name)}: ${spell(value)}\n`).join('');
}

/** Takes back the top-level fields that the call changed, if later work changed only others. */
export function mergeMongo(
  ...versions: [before: SavedItem<MongoMeta>, after: SavedItem<MongoMeta>, now: SavedItem<MongoMeta>]
): SavedItem<MongoMeta> | undefined {
  const [, , present] = versions;
  const [before, after, now] = versions.map(({ meta: { bson } }) => bson && elementsOf(Buffer.from(bson, 'base64')));
  if (!before || !after || !now || parseKey(present.key).section !== 'document') return undefined;
  const equal = (a?: Buffer, b?: Buffer): boolean => (a && b ? a.equals(b) : a === b);
  const merged = mergeFields([before, after, now], equal);
  return merged && { ...present, meta: { ...present.meta, bson: documentOf(merged.values()).toString('base64') } };
}
