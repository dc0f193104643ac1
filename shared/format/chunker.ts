export const MIN_CHUNK_BYTES = 512 << 10;
export const MAX_CHUNK_BYTES = 4 << 20;

/** A cut falls where the hash's top 19 bits are zero: 512 KiB past the minimum on average. */
const CUT_MASK = -1 << (32 - 19);
/** The 32-bit gear hash depends only on this many of the latest bytes. */
const WINDOW = 32;
const STRIDE_BYTES = 128 << 10;

/** Never change this table: old backups would still be readable, but new chunks would not deduplicate against them. */
const GEAR = ((): Int32Array => {
  let state = 0x756e7267;
  return Int32Array.from({ length: 256 }, () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state;
  });
})();

function roll(hash: number, byte: number): number {
  return ((hash << 1) + (GEAR[byte] as number)) | 0;
}

/** Just past the first byte in `from..to` after which a chunk may end, or 0 if there is none. */
function firstCut(data: DataView, from: number, to: number): number {
  let hash = 0;
  let at = from - WINDOW;
  for (; at < from; at++) hash = roll(hash, data.getUint8(at));
  // Four bytes at a time is over twice as fast. The loop after it finds which of them it was.
  for (; at + 4 <= to; at += 4) {
    const bytes = data.getInt32(at, true);
    const first = roll(hash, bytes & 255);
    const second = roll(first, (bytes >> 8) & 255);
    const third = roll(second, (bytes >> 16) & 255);
    const fourth = roll(third, bytes >>> 24);
    if (!(first & CUT_MASK && second & CUT_MASK && third & CUT_MASK && fourth & CUT_MASK)) break;
    hash = fourth;
  }
  for (; at < to; at++) {
    hash = roll(hash, data.getUint8(at));
    if ((hash & CUT_MASK) === 0) return at + 1;
  }
  return 0;
}

/**
 * Content-defined chunking, so that an edit moves only the nearby cuts. A chunk is a view of the chunker's single
 * buffer, and is valid only until the next is requested.
 */
export class Chunker {
  readonly #buffer = new Uint8Array(MAX_CHUNK_BYTES);
  readonly #view = new DataView(this.#buffer.buffer);
  #filled = 0;

  async *cut(pieces: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncIterable<Uint8Array> {
    this.restart();
    for await (const piece of pieces) yield* this.add(piece);
    yield* this.end();
  }

  restart(): this {
    this.#filled = 0;
    return this;
  }

  /** The chunks that end within this piece. */
  *add(piece: Uint8Array): Iterable<Uint8Array> {
    for (let at = 0; at < piece.length; ) {
      // A little at a time, because what lies past a cut is copied again.
      const part = piece.subarray(at, at + Math.min(STRIDE_BYTES, MAX_CHUNK_BYTES - this.#filled));
      const [start, end] = [this.#filled, this.#filled + part.length];
      this.#buffer.set(part, start);
      const found = end > MIN_CHUNK_BYTES ? firstCut(this.#view, Math.max(start, MIN_CHUNK_BYTES), end) : 0;
      const cut = found || (end === MAX_CHUNK_BYTES ? end : 0);
      at += (cut || end) - start;
      this.#filled = cut ? 0 : end;
      if (cut) yield this.#buffer.subarray(0, cut);
    }
  }

  /** The last chunk, if anything is left. */
  end(): Uint8Array[] {
    return this.#filled > 0 ? [this.#buffer.subarray(0, this.#filled)] : [];
  }
}
