import { createHash, randomUUID } from 'node:crypto';
import { type Db, MongoServerError } from 'mongodb';
import { batchesOf } from './batches.ts';
import { decode } from './bson.ts';
import { indexesOf } from './catalog.ts';
import { documentsOf, stampOf } from './read.ts';

/** The server refuses every insert and update of a collection with these options. */
const CLOSED = { validator: { $expr: false }, validationLevel: 'strict', validationAction: 'error' };
const UNAUTHORIZED = 13;

/**
 * Changes a collection's immutable options by copying it. The original is replaced only once the copy holds every
 * document, and is closed to writes from that check on. `validation` is its current setting, for reopening it.
 */
export async function rebuild(db: Db, name: string, options: Map<string, unknown>, validation: object): Promise<void> {
  const old = { db, name, type: 'collection', options: {} };
  const copy = `unregret-${randomUUID()}`;
  const more = options.has('validator') ? { bypassDocumentValidation: true } : {};
  const copied = createHash('sha256');
  let [count, closed] = [0, false];
  await db.command({ create: copy, ...Object.fromEntries(options) });
  try {
    for await (const batch of batchesOf(documentsOf(old, {}), ({ length }) => length)) {
      const { writeErrors } = await db.command({ insert: copy, documents: batch.map(decode), ...more });
      if (writeErrors) throw new MongoServerError(writeErrors[0]);
      for (const document of batch) copied.update(document);
      count += batch.length;
    }
    const indexes = (await indexesOf(old)).map((index) => ({ collation: { locale: 'simple' }, ...index }));
    if (indexes.length > 0) await db.command({ createIndexes: copy, indexes });
    closed = await close(db, name);
    const whole =
      (await db.collection(copy).countDocuments()) === count && (await stampOf(old)) === copied.digest('hex');
    const errmsg = 'its later documents do not fit its old options, or are still being written';
    if (!whole) throw new MongoServerError({ errmsg });
    await db.renameCollection(copy, name, { dropTarget: true });
  } catch (error) {
    if (closed) await db.command({ collMod: name, ...validation });
    await db.dropCollection(copy);
    throw error;
  }
}

/** Closes a collection to writes. Returns whether the user may do that; the role `readWrite` may not. */
async function close(db: Db, name: string): Promise<boolean> {
  try {
    await db.command({ collMod: name, ...CLOSED });
    return true;
  } catch (error) {
    if (error instanceof MongoServerError && error.code === UNAUTHORIZED) return false;
    throw error;
  }
}
