const MOST_DOCUMENTS = 1000;
/** Batch size limit, since a command may hold 16 MiB. A larger document is sent alone. */
const MOST_BYTES = 4 << 20;

/** As many writes at a time as one command takes. */
export async function* batchesOf<Write>(
  writes: AsyncIterable<Write> | Iterable<Write>,
  sizeOf: (write: Write) => number,
): AsyncIterable<Write[]> {
  let [batch, bytes]: [Write[], number] = [[], 0];
  for await (const write of writes) {
    const size = sizeOf(write);
    if (batch.length === MOST_DOCUMENTS || (batch.length > 0 && bytes + size > MOST_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(write);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
