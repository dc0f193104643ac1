import { randomUUID } from 'node:crypto';
import { type Db, MongoServerError } from 'mongodb';
import { batchesOf } from './batches.ts';
import { decode } from './bson.ts';
import { indexesOf } from './catalog.ts';
import { documentsOf } from './read.ts';

/** Gives a collection options that are fixed at its making. It is replaced only once its copy holds every document. */
export async function rebuild(db: Db, name: string, options: Map<string, unknown>): Promise<void> {
  const old = { db, name, type: 'collection', options: {} };
  const copy = `unregret-${randomUUID()}`;
  const more = options.has('validator') ? { bypassDocumentValidation: true } : {};
  let count = 0;
  await db.command({ create: copy, ...Object.fromEntries(options) });
  try {
    for await (const batch of batchesOf(documentsOf(old, {}), ({ length }) => length)) {
      const { writeErrors } = await db.command({ insert: copy, documents: batch.map(decode), ...more });
      if (writeErrors) throw new MongoServerError(writeErrors[0]);
      count += batch.length;
    }
    const indexes = (await indexesOf(old)).map((index) => ({ collation: { locale: 'simple' }, ...index }));
    if (indexes.length > 0) await db.command({ createIndexes: copy, indexes });
    const counts = await Promise.all([name, copy].map((each) => db.collection(each).countDocuments()));
    if (counts.some((each) => each !== count)) {
      throw new MongoServerError({
        errmsg: 'its later documents do not fit its old options, or are still being written',
      });
    }
    await db.renameCollection(copy, name, { dropTarget: true });
  } catch (error) {
    await db.dropCollection(copy);
    throw error;
  }
}
