import type { Hash, VaultCipher } from '../../shared/format/cipher.ts';
import { decodeDocument } from '../../shared/format/json.ts';
import { type PackedChunk, readPackIndex } from '../../shared/format/pack.ts';
import { concat, Damaged } from '../../shared/format/primitives.ts';
import type { Header, Manifest } from '../../shared/format/record.ts';
import type { BackupWithPacks } from '../../shared/protocol/backups/backup.ts';
import { hashOf } from '../plain/cipher.ts';
import { blobKeys, partitions } from '../records/keys.ts';
import type { PackRecord } from '../records/rows.ts';
import type { Service } from '../service.ts';
import { MAX_ROWS_A_READ } from '../storage/table.ts';

/** Limits on a request's cost, however large the backup is. */
export interface ReadLimits {
  packs: number;
  reads: number;
  bytes: number;
}

export const USUAL_LIMITS: ReadLimits = { packs: 2000, reads: 80, bytes: 12 << 20 };

/** The remaining reads exceed the limits of one request. */
export class OutOfReach extends Error {
  override readonly name = 'OutOfReach';
}

/** Reads a few chunks of a backup by ranges. It tries the newest packs first, where a backup's structure mostly is. */
export class ChunkFinder {
  reads = 0;
  readonly #places = new Map<string, PackedChunk & { pack: string }>();
  #bytes = 0;
  #unread: PackRecord[] | undefined;

  constructor(
    private readonly service: Service,
    private readonly org: string,
    private readonly backup: BackupWithPacks,
    private readonly cipher: VaultCipher,
    private readonly most: ReadLimits,
  ) {}

  readonly read = async (hash: Hash): Promise<Uint8Array> => {
    const id = this.cipher.chunkId(hash);
    let place = this.#places.get(id);
    for (; !place; place = this.#places.get(id)) await this.#learnNext();
    const chunk = await this.cipher.openChunk(hash, await this.#range(place.pack, place.offset, place.length));
    this.#bytes += chunk.length;
    if (hashOf(chunk) !== hash) throw new Damaged(`a chunk of pack ${place.pack} is not what its parent names`);
    return chunk;
  };

  async manifest({ manifest }: Header): Promise<Manifest> {
    const chunks: Uint8Array[] = [];
    for (const hash of manifest.chunks) chunks.push(await this.read(hash));
    return decodeDocument<Manifest>(concat(chunks), "a backup's manifest");
  }

  async #learnNext(): Promise<void> {
    this.#unread ??= await this.#oldestFirst();
    const pack = this.#unread.pop();
    if (!pack) throw this.backup.packs.length > this.most.packs ? new OutOfReach() : new Damaged('no pack has a chunk');
    const tail = await this.#range(pack.id, pack.size - pack.indexSize, pack.indexSize);
    for (const place of await readPackIndex(pack.id, tail, this.cipher)) {
      this.#places.set(place.id, { ...place, pack: pack.id });
    }
  }

  async #oldestFirst(): Promise<PackRecord[]> {
    const ids = this.backup.packs.slice(0, this.most.packs);
    const packs: PackRecord[] = [];
    while (ids.length > 0) {
      const partition = partitions.packs(this.org, this.backup.vault);
      for (const { value } of await this.service.table.getMany(partition, ids.splice(0, MAX_ROWS_A_READ))) {
        packs.push(value);
      }
    }
    return packs.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  async #range(pack: string, offset: number, length: number): Promise<Uint8Array> {
    this.#bytes += length;
    if (++this.reads > this.most.reads || this.#bytes > this.most.bytes) throw new OutOfReach();
    const bytes = await this.service.blobs.read(blobKeys.pack(this.org, this.backup.vault, pack), { offset, length });
    if (bytes?.length !== length) throw new Damaged(`pack ${pack} is missing, or cut short`);
    return bytes;
  }
}
