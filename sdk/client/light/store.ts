import { Chunker } from '../../../shared/format/chunker.ts';
import type { Hash } from '../../../shared/format/cipher.ts';
import { decodeDocument, encodeDocument } from '../../../shared/format/json.ts';
import { randomId } from '../../../shared/format/new-ids.ts';
import { concat, Damaged } from '../../../shared/format/primitives.ts';
import type { Extent } from '../../../shared/format/record.ts';
import type { ReadChunk } from '../../../shared/format/tree.ts';
import { inBatches } from '../../../shared/lists.ts';
import type { Download, Lease } from '../../../shared/protocol/backups/pack.ts';
import { ServiceError } from '../error.ts';
import { base64, base64url, fromBase64, hex, hmac, openBox, sealBox, sha256, uint32 } from './crypto.ts';
import type { Service } from './service.ts';
import type { Vault } from './vault.ts';

const PACK_BYTES = 8 << 20;
const TRAILER_BYTES = 4;
/** How long a signed URL is used before a new one is asked for. */
const URL_MILLISECONDS = 60_000;
const LEASES_A_REQUEST = 10;
const MOST_REMEMBERED_CHUNKS = 20_000;

type RecordPart = 'backup' | 'after';

/** A vault's chunks and records, encrypted here and sent straight to the bucket. */
export class Store {
  /** The pack of each chunk that this process has sent, so that a second snapshot sends only what changed. */
  readonly sent = new Map<Hash, string>();

  constructor(
    readonly service: Service,
    readonly vault: Vault,
  ) {}

  async seal(part: RecordPart, id: string, document: object): Promise<string> {
    return base64(await sealBox(this.vault.keys.record, `${part} record ${id}`, encodeDocument(document)));
  }

  async open<Document>(part: RecordPart, id: string, sealed: string): Promise<Document> {
    return decodeDocument(
      await openBox(this.vault.keys.record, `${part} record ${id}`, fromBase64(sealed)),
      `backup ${id}`,
    );
  }

  async chunkId(hash: Hash): Promise<string> {
    return hex(await hmac(this.vault.keys.id, hash)).slice(0, 32);
  }

  /** Reads the chunks of these packs, each checked against its hash. A pack's index is fetched when it is needed. */
  reader(packs: readonly string[]): ReadChunk {
    const { service, vault } = this;
    const places = new Map<string, [pack: string, offset: number, length: number]>();
    const unread = [...packs];
    let signed: { pack: Download; at: number } | undefined;
    const download = async (id: string): Promise<Download> => {
      if (signed?.pack.id !== id || Date.now() - signed.at > URL_MILLISECONDS) {
        signed = { at: Date.now(), pack: await service.call(`GET /packs/${id}?vault=${vault.id}`) };
      }
      return signed.pack;
    };
    const range = async (id: string, offset: number, length: number): Promise<Uint8Array> => {
      const headers = { range: `bytes=${offset}-${offset + length - 1}` };
      const { status, bytes } = await service.send({
        method: 'GET',
        url: (await download(id)).url,
        headers,
        packBytes: length,
      });
      // A server may ignore a range, and answer 200 with everything.
      return status === 200 ? bytes.subarray(offset, offset + length) : bytes;
    };
    return async (hash) => {
      const id = await this.chunkId(hash);
      let place = places.get(id);
      for (; !place; place = places.get(id)) {
        const pack = unread.pop();
        if (!pack) throw new Damaged('a part of the backup is missing');
        const { size, indexSize } = await download(pack);
        const index = await openBox(
          vault.keys.index,
          `index of pack ${pack}`,
          await range(pack, size - indexSize, indexSize - TRAILER_BYTES),
        );
        let offset = 0;
        for (const [chunk, length] of decodeDocument<{ chunks: [string, number][] }>(index, pack).chunks) {
          places.set(chunk, [pack, offset, length]);
          offset += length;
        }
      }
      const chunk = await openBox(await hmac(vault.keys.chunk, hash), 'chunk', await range(...place));
      if (base64url(await sha256(chunk)) === hash) return chunk;
      throw new Damaged('a stored chunk is damaged');
    };
  }
}

/** The chunks of one record. It holds one pack in memory at a time. */
export class Writer {
  readonly #packs = new Set<string>();
  #open = new Map<Hash, [id: string, box: Uint8Array]>();
  #size = 0;

  constructor(private readonly store: Store) {}

  readonly keep = async (chunk: Uint8Array): Promise<Hash> => {
    const { store } = this;
    const hash = base64url(await sha256(chunk));
    const pack = store.sent.get(hash);
    if (pack) this.#packs.add(pack);
    else if (!this.#open.has(hash)) {
      const box = await sealBox(await hmac(store.vault.keys.chunk, hash), 'chunk', chunk);
      this.#open.set(hash, [await store.chunkId(hash), box]);
      this.#size += box.length;
      if (this.#size >= PACK_BYTES) await this.#send();
    }
    return hash;
  };

  async content(pieces: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<Extent> {
    const extent: Extent = { size: 0, chunks: [] };
    for await (const chunk of new Chunker().cut(pieces)) {
      extent.size += chunk.length;
      extent.chunks.push(await this.keep(chunk));
    }
    return extent;
  }

  /** Sends the rest, and returns the leases that the record's commit needs. */
  async finish(): Promise<Lease[]> {
    await this.#send();
    const { service, vault } = this.store;
    const all: Lease[] = [];
    for (const packs of inBatches([...this.#packs], LEASES_A_REQUEST)) {
      const { leases, lost } = await service.call('POST /packs/leases', { vault: vault.id, packs });
      if (lost.length > 0) throw new ServiceError(409, 'lease-expired', 'A pack is gone.');
      all.push(...leases);
    }
    return all;
  }

  async #send(): Promise<void> {
    const { service, vault, sent } = this.store;
    const open = this.#open;
    if (open.size === 0) return;
    [this.#open, this.#size] = [new Map(), 0];
    const [id, boxes] = [randomId(), [...open.values()]];
    const chunks = boxes.map(([chunk, box]) => [chunk, box.length]);
    const index = await sealBox(vault.keys.index, `index of pack ${id}`, encodeDocument({ chunks }));
    const bytes = concat([...boxes.map(([, box]) => box), index, uint32(index.length)]);
    const pack = {
      id,
      vault: vault.id,
      size: bytes.length,
      sha256: base64(await sha256(bytes)),
      indexSize: index.length + TRAILER_BYTES,
    };
    await service.send({
      method: 'PUT',
      ...(await service.call('POST /packs', pack)),
      body: bytes,
      packBytes: pack.size,
    });
    this.#packs.add(id);
    if (sent.size > MOST_REMEMBERED_CHUNKS) sent.clear();
    for (const hash of open.keys()) sent.set(hash, id);
  }
}
