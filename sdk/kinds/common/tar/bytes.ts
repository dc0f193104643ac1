import { buffer } from 'node:stream/consumers';

/** A stream that is read by the byte count. */
export class Bytes {
  readonly #source: AsyncIterator<Buffer>;
  #held: Buffer = Buffer.alloc(0);
  /** How many bytes have been handed out. */
  position = 0;

  constructor(source: AsyncIterable<Buffer>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  /** The next `count` bytes, or fewer at the end. */
  async take(count: number): Promise<Buffer> {
    return this.#held.length >= count ? this.#cut(count) : buffer(this.#upTo(count));
  }

  /** Exactly the next `count` bytes. */
  async *pieces(count: number): AsyncIterable<Buffer> {
    const end = this.position + count;
    yield* this.#upTo(count);
    if (this.position < end) throw new Error('the archive ended early');
  }

  async skipTo(position: number): Promise<void> {
    for await (const _ of this.#upTo(position - this.position));
  }

  async *#upTo(count: number): AsyncIterable<Buffer> {
    for (const end = this.position + count; this.position < end; yield this.#cut(end - this.position)) {
      if (this.#held.length > 0) continue;
      const next = await this.#source.next();
      if (next.done) return;
      this.#held = next.value;
    }
  }

  #cut(most: number): Buffer {
    const piece = this.#held.subarray(0, most);
    this.#held = this.#held.subarray(piece.length);
    this.position += piece.length;
    return piece;
  }
}
