import { createHash } from 'node:crypto';
import type { Hash } from '../../shared/format/cipher.ts';
import { PackBuilder, readPackIndex } from '../../shared/format/pack.ts';
import { Damaged } from '../../shared/format/primitives.ts';
import type { ReadChunk } from '../../shared/format/tree.ts';
import type { Lease } from '../../shared/protocol/backups/pack.ts';
import { randomId } from '../../shared/protocol/ids.ts';
import { leasePacks } from '../records/backups/leases.ts';
import { announcePack } from '../records/backups/packs.ts';
import type { Caller } from '../records/caller.ts';
import { blobKeys } from '../records/keys.ts';
import { Refusal } from '../refusal.ts';
import type { Service } from '../service.ts';
import { hashOf } from './cipher.ts';
import type { Opened } from './vault.ts';

/** A small pack size, because one Worker's memory is shared by all the requests that it serves. */
const PACK_BYTES = 8 << 20;
const TRAILER_BYTES = 4;

/** Chunks that follow each other in one pack. */
export interface Run {
  pack: string;
  chunks: Hash[];
}

/** Stores chunks the way a client does, so quotas, leases and sweeps treat both alike. Buffers one pack at a time. */
export class PackWriter {
  readonly runs: Run[] = [];
  readonly leases: Lease[] = [];
  #open = { builder: new PackBuilder(), chunks: [] as Hash[], size: 0 };

  constructor(
    private readonly service: Service,
    private readonly caller: Caller,
    private readonly opened: Opened,
  ) {}

  get full(): boolean {
    return this.#open.size >= PACK_BYTES;
  }

  readonly add = async (chunk: Uint8Array): Promise<Hash> => {
    const { cipher } = this.opened;
    const hash = hashOf(chunk);
    const box = await cipher.sealChunk(hash, chunk);
    this.#open.builder.add(cipher.chunkId(hash), box);
    this.#open.chunks.push(hash);
    this.#open.size += box.length;
    return hash;
  };

  async store(): Promise<void> {
    const { service, caller } = this;
    const { vault, cipher } = this.opened;
    const { builder, chunks } = this.#open;
    if (chunks.length === 0) return;
    this.#open = { builder: new PackBuilder(), chunks: [], size: 0 };

    const id = randomId();
    const { bytes, indexSize } = await builder.finish(id, cipher);
    const sha256 = createHash('sha256').update(bytes).digest('base64');
    await announcePack(service, caller, { id, vault, size: bytes.length, sha256, indexSize });
    await service.blobs.create(blobKeys.pack(caller.org, vault, id), bytes);
    const [lease] = (await leasePacks(service, caller, { vault, packs: [id] })).leases;
    if (!lease) throw new Refusal('unavailable', 'The bucket did not keep what was sent. Send it again.');
    this.leases.push(lease);
    this.runs.push({ pack: id, chunks });
  }
}

/** Reads one pack whole. Each chunk is checked against its hash. */
export async function readPack(
  service: Service,
  org: string,
  { vault, cipher }: Opened,
  id: string,
): Promise<ReadChunk> {
  const bytes = await service.blobs.read(blobKeys.pack(org, vault, id));
  if (bytes === undefined || bytes.length < TRAILER_BYTES) throw new Damaged(`pack ${id} is missing`);
  const boxLength = new DataView(bytes.buffer, bytes.byteOffset).getUint32(bytes.length - TRAILER_BYTES);
  const index = await readPackIndex(id, bytes.subarray(-boxLength - TRAILER_BYTES), cipher);
  const places = new Map(index.map((place) => [place.id, place]));
  return async (hash) => {
    const place = places.get(cipher.chunkId(hash));
    const chunk = place && (await cipher.openChunk(hash, bytes.subarray(place.offset, place.offset + place.length)));
    if (chunk && hashOf(chunk) === hash) return chunk;
    throw new Damaged(`pack ${id} lacks a chunk`);
  };
}
