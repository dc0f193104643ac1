import { hash as digest } from 'node:crypto';
import type { Hash } from '../../../shared/format/cipher.ts';
import { PackBuilder } from '../../../shared/format/pack.ts';
import { randomId } from '../../../shared/protocol/ids.ts';
import type { LocalVault } from '../local-vault.ts';
import type { Span } from '../spool/segment.ts';
import { JOB_SIZE, type Parcel, partsOf, sealChunks } from '../workers/jobs.ts';
import { JOBS_AT_ONCE, Threads } from '../workers/threads.ts';
import { report } from './activity.ts';
import type { Leases } from './leases.ts';
import { release } from './release.ts';

interface OpenPack {
  builder: PackBuilder;
  /** The hashes of the builder's chunks, in order. */
  hashes: Hash[];
  /** The parcels whose last boxes are in this pack. */
  spent: Uint8Array[];
}

/** Most calls make a small pack of their own. Without these in the cache, a rewind would fetch one for each call. */
const CACHED_BYTES = { pack: 1 << 20, box: 64 << 10 };

const newPack = (): OpenPack => ({ builder: new PackBuilder(), hashes: [], spent: [] });

/** Seals chunks into packs and uploads them. Holds at most two packs: one being filled and one being sent. */
export class Packer {
  readonly #added = new Set<Hash>();
  readonly #threads: Threads;
  readonly #sealing: Promise<Parcel>[] = [];
  #batch: { file: string; spans: Span[]; bytes: number } | undefined;
  #pack = newPack();
  #sending: Promise<void> = Promise.resolve();

  private constructor(
    private readonly vault: LocalVault,
    private readonly leases: Leases,
  ) {
    this.#threads = new Threads(vault.keys.cipher);
  }

  /** Resolves once every chunk that `fill` adds is in a pack under lease. */
  static async pack(vault: LocalVault, leases: Leases, fill: (packer: Packer) => Promise<void>): Promise<void> {
    const packer = new Packer(vault, leases);
    try {
      await fill(packer);
      await packer.#finish();
    } finally {
      packer.#threads.stop();
    }
  }

  has(hash: Hash): boolean {
    return this.#added.has(hash);
  }

  add(hash: Hash, chunk: Uint8Array): Promise<void> {
    this.#added.add(hash);
    return this.#queue(sealChunks(this.vault.keys.cipher, [[hash, chunk]]));
  }

  /** A chunk that lies in a segment's file. */
  async addSpooled(file: string, span: Span): Promise<void> {
    this.#added.add(span.hash);
    if (this.#batch?.file !== file) await this.#sealBatch();
    this.#batch ??= { file, spans: [], bytes: 0 };
    this.#batch.bytes += span.length;
    if (this.#batch.spans.push(span) < JOB_SIZE.chunks && this.#batch.bytes < JOB_SIZE.bytes) return;
    this.#threads.start();
    await this.#sealBatch();
  }

  async #sealBatch(): Promise<void> {
    const batch = this.#batch;
    this.#batch = undefined;
    if (batch) await this.#queue(this.#threads.run(batch));
  }

  #queue(sealing: Promise<Parcel>): Promise<void> {
    sealing.catch(() => {}); // Awaited in its turn.
    this.#sealing.push(sealing);
    return this.#collect(JOBS_AT_ONCE - 1);
  }

  async #finish(): Promise<void> {
    await this.#sealBatch();
    await this.#collect(0);
    if (this.#pack.hashes.length > 0) await this.#startSending();
    await this.#sending;
  }

  async #collect(leaving: number): Promise<void> {
    for (const sealing of this.#sealing.splice(0, this.#sealing.length - leaving)) {
      const parcel = await sealing;
      for (const [hash, box] of partsOf(parcel)) {
        if (!this.#pack.builder.hasRoomFor(box)) await this.#startSending();
        this.#pack.builder.add(this.vault.keys.cipher.chunkId(hash), box);
        this.#pack.hashes.push(hash);
      }
      this.#pack.spent.push(parcel.bytes);
    }
  }

  async #startSending(): Promise<void> {
    await this.#sending;
    this.#sending = this.#send(this.#pack);
    this.#sending.catch(() => {}); // Awaited before the next pack, and at the end.
    this.#pack = newPack();
  }

  async #send({ builder, hashes, spent }: OpenPack): Promise<void> {
    const { client, cache, keys, places } = this.vault;
    const id = randomId();
    const { bytes, indexSize } = await builder.finish(id, keys.cipher);
    spent.forEach(release);
    const sha256 = digest('sha256', bytes, 'base64');
    await client.packs.upload({ id, vault: keys.vault, size: bytes.length, sha256, indexSize }, bytes);
    report('Uploading', bytes.length);
    const small =
      bytes.length <= CACHED_BYTES.pack ? builder.chunks.filter(({ length }) => length <= CACHED_BYTES.box) : [];
    cache.saveBoxes(small.map(({ id, offset, length }) => [id, bytes.subarray(offset, offset + length)]));
    release(bytes);
    cache.addPack(id, keys.vault, builder.chunks);
    if (!(await this.leases.hold([id]))) throw new Error(`The service did not keep pack ${id} after its upload.`);
    for (const [at, { offset, length }] of builder.chunks.entries()) {
      places.note(hashes[at] as Hash, { pack: id, offset, length, unfit: 0 });
    }
  }
}
