import type { Hash } from '../../../shared/format/cipher.ts';
import type { Extent } from '../../../shared/format/record.ts';
import { JOB_SIZE, type Parcel, partsOf } from '../workers/jobs.ts';
import { JOBS_AT_ONCE, Threads } from '../workers/threads.ts';
import { report } from './activity.ts';
import type { PackReader } from './packs.ts';

interface Batch {
  hashes: Set<Hash>;
  chunks: Promise<Map<Hash, Uint8Array>>;
}

/**
 * Prefetches and decrypts content just ahead of a reader. Only an optimisation: on any error or out-of-order request it
 * returns nothing, and the reader falls back to the normal path, which reports errors.
 */
export class ReadAhead {
  readonly #threads: Threads;
  readonly #rest: Iterator<Set<Hash>>;
  readonly #coming: Batch[] = [];
  #fetching: Promise<unknown> = Promise.resolve();
  #stopped = false;

  constructor(
    private readonly packs: PackReader,
    extents: Iterable<Extent>,
  ) {
    this.#threads = new Threads(packs.cipher);
    this.#rest = batchesOf(extents);
  }

  async take(hash: Hash): Promise<Uint8Array | undefined> {
    this.#fill();
    const at = this.#coming.findIndex(({ hashes }) => hashes.has(hash));
    const batch = this.#coming[at];
    if (batch === undefined) return undefined;
    this.#coming.splice(0, at);
    this.#fill();
    return (await batch.chunks).get(hash);
  }

  stop(): void {
    this.#stopped = true;
    this.#coming.length = 0;
    this.#threads.stop();
  }

  #fill(): void {
    while (!this.#stopped && this.#coming.length <= JOBS_AT_ONCE) {
      const { done, value: hashes } = this.#rest.next();
      if (done) return;
      if (this.#coming.length > 0) this.#threads.start();
      // Fetch sequentially, because neighbouring batches share the fetched ranges.
      const boxes = this.#fetching.then(() => (this.#stopped ? undefined : this.packs.boxes([...hashes])));
      this.#fetching = boxes.catch(() => this.stop());
      this.#coming.push({ hashes, chunks: boxes.then((parcel) => this.#open(parcel)).catch(() => new Map()) });
    }
  }

  async #open(boxes: Parcel | undefined): Promise<Map<Hash, Uint8Array>> {
    if (boxes === undefined || this.#stopped) return new Map();
    const { bytes, parts } = await this.#threads.run(boxes);
    report('Fetching', bytes.length);
    // Drivers get a `Buffer` from every other source.
    return new Map(partsOf({ bytes: Buffer.from(bytes.buffer), parts }));
  }
}

function* batchesOf(extents: Iterable<Extent>): Iterator<Set<Hash>> {
  let [batch, bytes] = [new Set<Hash>(), 0];
  for (const { size, chunks } of extents) {
    for (const hash of chunks) {
      bytes += size / chunks.length;
      if (batch.add(hash).size < JOB_SIZE.chunks && bytes < JOB_SIZE.bytes) continue;
      yield batch;
      [batch, bytes] = [new Set(), 0];
    }
  }
  if (batch.size > 0) yield batch;
}
