import { type Db, type Document, MongoServerError } from 'mongodb';
import { grouped } from '../../../shared/lists.ts';
import type { Door } from '../../system/doors/door.ts';
import type { Change, Outcome } from '../driver.ts';
import { batchesOf } from './batches.ts';
import { decode, spell, unspell } from './bson.ts';
import { connect } from './connect.ts';
import { bsonOf, type MongoMeta, parseKey, type Section } from './items.ts';
import { rebuild } from './rebuild.ts';
import type { MongoScope } from './scope.ts';

type Fields = Map<string, unknown>;

interface Write {
  key: string;
  section: Section;
  name: string;
  exists: boolean;
  /** The options that a collection or a view has now. */
  from?: Fields;
  to?: Buffer;
  place?: number;
}

const [INVALID, DUPLICATE, NAME_TAKEN, KEYS_TAKEN] = [121, 11000, 85, 86];
const VALIDATION = { validator: {}, validationLevel: 'strict', validationAction: 'error' };

/** For each command that writes many documents: the name of its list, and a write as an entry of that. */
const BULK = {
  delete: ['deletes', ({ name }: Write): Document => ({ q: { _id: { $eq: unspell(name) } }, limit: 1 })],
  update: ['updates', ({ to }: Write): Document => replacement(decode(to as Buffer))],
  insert: ['documents', ({ to }: Write): Document => decode(to as Buffer)],
} as const;

const replacement = (fields: Fields): Document => ({ q: { _id: { $eq: fields.get('_id') } }, u: fields });

export async function* applyMongo(
  changes: AsyncIterable<Change<MongoMeta>>,
  { connection }: MongoScope,
  door: Door,
): AsyncIterable<Outcome> {
  const { client, close } = await connect(connection, door);
  try {
    // Keys are in order, so the changes of one collection come together.
    let writer: Writer | undefined;
    for await (const { key, from, to } of changes) {
      const { database, collection, section, name } = parseKey(key);
      if (writer?.db.databaseName !== database || writer.collection !== collection) {
        yield* (await writer?.finish()) ?? [];
        writer = new Writer(client.db(database), collection);
      }
      const options =
        section === 'collection' && from?.meta.bson ? decode(Buffer.from(from.meta.bson, 'base64')) : undefined;
      const wanted = to && { to: await bsonOf(to), place: to.meta.place };
      writer.writes.push({ key, section, name, exists: from !== undefined, from: options, ...wanted });
    }
    yield* (await writer?.finish()) ?? [];
  } finally {
    await close();
  }
}

/** Reverts the changes of one collection. A write without a reported outcome is verified by reading again. */
class Writer {
  readonly writes: Write[] = [];
  readonly #outcomes = new Map<string, Outcome>();

  constructor(
    readonly db: Db,
    readonly collection: string,
  ) {}

  async finish(): Promise<Outcome[]> {
    const of = (section: Section): Write[] => this.writes.filter((write) => write.section === section);
    const [[own], indexes, documents] = [of('collection'), of('index'), of('document')];
    const { collection } = this;
    for (const index of indexes.filter(({ exists }) => exists)) {
      await this.#attempt(index, { dropIndexes: collection, index: index.name });
    }
    const leaving = documents.filter(({ to }) => !to);
    await this.#bulk('delete', leaving);
    if (own?.to) await this.#define(own, decode(own.to));
    // Stop if the collection was not recreated: inserting documents would create it without its options.
    if (own?.to && !own.exists && this.#outcomes.has(own.key)) return [...this.#outcomes.values()];
    await this.#restore(documents.filter(({ to }) => to));
    for (const index of indexes) {
      // With no collation of its own, an index would take the collection's.
      const spec = index.to && new Map([['collation', { locale: 'simple' }], ...decode(index.to)]);
      if (spec) await this.#attempt(index, { createIndexes: collection, indexes: [spec] });
    }
    if (own && !own.to) await this.#drop(own);
    return [...this.#outcomes.values()];
  }

  async #define(own: Write, to: Fields): Promise<void> {
    const { from } = own;
    const isView = from?.has('viewOn');
    if (isView) await this.#attempt(own, { drop: this.collection });
    if (!from || isView) return this.#attempt(own, { create: this.collection, ...Object.fromEntries(to) });
    const fixed = (options: Fields): string => spell([...options].filter(([name]) => !Object.hasOwn(VALIDATION, name)));
    const validationOf = (options: Fields): object =>
      Object.fromEntries(Object.entries(VALIDATION).map(([name, otherwise]) => [name, options.get(name) ?? otherwise]));
    if (fixed(from) !== fixed(to)) {
      return rebuild(this.db, this.collection, to, validationOf(from)).catch((error) =>
        this.#fail(own, refusalOf(error)),
      );
    }
    await this.#attempt(own, { collMod: this.collection, ...validationOf(to) });
  }

  async #drop(own: Write): Promise<void> {
    const later =
      !own.from?.has('viewOn') && (await this.db.collection(this.collection).findOne({}, { projection: { _id: 1 } }));
    if (later) this.#outcomes.set(own.key, { key: own.key, status: 'kept', detail: 'it holds later work' });
    else await this.#attempt(own, { drop: this.collection });
  }

  /** A document may hold a unique value until another is restored, so duplicate key errors are retried. */
  async #restore(documents: Write[]): Promise<void> {
    const inOrder = new Intl.Collator('en', { numeric: true }).compare;
    let waiting = documents.toSorted((a, b) => (a.place ?? 0) - (b.place ?? 0) || inOrder(a.name, b.name));
    for (let before = Number.POSITIVE_INFINITY; waiting.length > 0 && waiting.length < before; ) {
      before = waiting.length;
      for (const { key } of waiting) this.#outcomes.delete(key);
      const byVerb = grouped(waiting, ({ exists }) => (exists ? 'update' : 'insert'));
      for (const verb of ['update', 'insert'] as const) await this.#bulk(verb, byVerb.get(verb) ?? []);
      waiting = waiting.filter(({ key }) => this.#outcomes.get(key)?.status === 'conflict').reverse();
    }
  }

  async #bulk(verb: keyof typeof BULK, writes: Write[], more = {}): Promise<void> {
    const [list, entryOf] = BULK[verb];
    for await (const batch of batchesOf(writes, ({ to, name }) => (to?.length ?? 0) + 2 * name.length)) {
      const command = { [verb]: this.collection, [list]: batch.map(entryOf), ordered: false, ...more };
      const errors: Document[] = await this.db.command(command).then(
        ({ writeErrors = [] }) => writeErrors,
        (error) => batch.map((_, index) => ({ index, ...refusalOf(error) })),
      );
      // A document may predate its collection's validator. Bypass validation only on retry, since not every user may.
      const bypasses = ({ code }: Document): boolean => code === INVALID && !('bypassDocumentValidation' in more);
      for (const error of errors.filter((each) => !bypasses(each))) this.#fail(batch[error.index] as Write, error);
      const invalid = errors.filter(bypasses).map(({ index }) => batch[index] as Write);
      await this.#bulk(verb, invalid, { bypassDocumentValidation: true });
    }
  }

  async #attempt(write: Write, command: Document): Promise<void> {
    await this.db.command(command).catch((error) => this.#fail(write, refusalOf(error)));
  }

  #fail({ key }: Write, { code, errmsg }: Document): void {
    const status = [DUPLICATE, NAME_TAKEN, KEYS_TAKEN].includes(code) ? 'conflict' : 'failed';
    this.#outcomes.set(key, { key, status, detail: String(errmsg).slice(0, 300) });
  }
}

/** What the server refused a command with. Any other error ends the undo. */
function refusalOf(error: unknown): Document {
  if (error instanceof MongoServerError) return { code: error.code, errmsg: error.message };
  throw error;
}
