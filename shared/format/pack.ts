import type { VaultCipher } from './cipher.ts';
import { decodeDocument, encodeDocument } from './json.ts';
import { concat } from './primitives.ts';

/**
 * A pack is closed before it exceeds either limit. `fetch` copies a body, so a pack takes several times its size in
 * RAM.
 */
const TARGET_BYTES = 8 << 20;
const MOST_CHUNKS = 50_000;
const TRAILER_BYTES = 4;

export interface PackedChunk {
  id: string;
  offset: number;
  length: number;
}

/** Each chunk's id and the length of its box, in the order of the pack. */
interface Index {
  chunks: [id: string, length: number][];
}

/** A pack is `box of each chunk ‖ box of the index ‖ length of that box`. */
export class PackBuilder {
  readonly chunks: PackedChunk[] = [];
  readonly #boxes: Uint8Array[] = [];
  #size = 0;

  hasRoomFor(box: Uint8Array): boolean {
    return this.#size === 0 || (this.#size + box.length <= TARGET_BYTES && this.chunks.length < MOST_CHUNKS);
  }

  add(id: string, box: Uint8Array): void {
    this.chunks.push({ id, offset: this.#size, length: box.length });
    this.#boxes.push(box);
    this.#size += box.length;
  }

  async finish(pack: string, cipher: VaultCipher): Promise<{ bytes: Uint8Array; indexSize: number }> {
    const index: Index = { chunks: this.chunks.map(({ id, length }) => [id, length]) };
    const box = await cipher.sealIndex(pack, encodeDocument(index));
    const trailer = new Uint8Array(TRAILER_BYTES);
    new DataView(trailer.buffer).setUint32(0, box.length);
    return { bytes: concat([...this.#boxes.splice(0), box, trailer]), indexSize: box.length + TRAILER_BYTES };
  }
}

/** `tail` is the pack's last `indexSize` bytes. */
export async function readPackIndex(pack: string, tail: Uint8Array, cipher: VaultCipher): Promise<PackedChunk[]> {
  const plain = await cipher.openIndex(pack, tail.subarray(0, -TRAILER_BYTES));
  let end = 0;
  return decodeDocument<Index>(plain, `the index of pack ${pack}`).chunks.map(([id, length]) => {
    end += length;
    return { id, offset: end - length, length };
  });
}
