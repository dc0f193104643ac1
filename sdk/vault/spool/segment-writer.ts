import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import type { Hash } from '../../../shared/format/cipher.ts';
import { encodeDocument } from '../../../shared/format/json.ts';
import { syncFolder, TEMPORARY } from '../../system/own-files.ts';
import { type Index, TRAILER_BYTES } from './segment.ts';

/** Size of the write buffer for small chunks. */
const GATHER_BYTES = 256 << 10;
/** Sync periodically during a capture, so that the final sync, which the call waits for, is short. */
const SYNC_EVERY_BYTES = 8 << 20;

export class SegmentWriter {
  readonly #temporary: string;
  readonly #lengths = new Map<Hash, number>();
  /** The chunks since the last checkpoint. */
  #added: Hash[] = [];
  #descriptor: number | undefined;
  #size = 0;
  /** The buffered bytes from `#written` to `#size`, kept until they are written successfully. */
  #gathered: Buffer | undefined;
  #written = 0;
  #syncedAt = 0;
  /** The system reports a failed sync only once, so after one this stays rejected. */
  #syncing: Promise<void> = Promise.resolve();
  #syncs = 0;

  /** With `chunks`, it takes over a temporary file that holds them already. */
  constructor(
    readonly file: string,
    temporary = `${file}.${process.pid}${TEMPORARY}`,
    chunks: [Hash, number][] = [],
  ) {
    this.#temporary = temporary;
    for (const [hash, length] of chunks) {
      this.#lengths.set(hash, length);
      this.#size += length;
    }
    this.#written = this.#size;
    if (chunks.length > 0) this.#descriptor = fs.openSync(temporary, 'r+');
  }

  get size(): number {
    return this.#size;
  }

  /** Makes the temporary file now, by which other processes see that a capture is under way. */
  announce(): this {
    try {
      this.#open();
    } catch {
      // Ignore the error: the first write hits it too, and reports a gap.
    }
    return this;
  }

  has(hash: Hash): boolean {
    return this.#lengths.has(hash);
  }

  add(hash: Hash, chunk: Uint8Array): void {
    if (this.has(hash)) return;
    if (this.#size - this.#written + chunk.length > GATHER_BYTES) this.#writeGathered();
    if (chunk.length > GATHER_BYTES) this.#append(chunk);
    else {
      this.#gathered ??= Buffer.allocUnsafe(GATHER_BYTES);
      this.#gathered.set(chunk, this.#size - this.#written);
    }
    this.#lengths.set(hash, chunk.length);
    this.#added.push(hash);
    this.#size += chunk.length;
    if (this.#syncs === 0 && this.#written - this.#syncedAt >= SYNC_EVERY_BYTES) this.sync().catch(() => {});
  }

  /** Truncates the segment to an earlier size, freeing the disk space. */
  shrinkTo(size: number): void {
    let end = 0;
    if (size < this.#size) {
      for (const [hash, length] of this.#lengths) {
        end += length;
        if (end > size) this.#lengths.delete(hash);
      }
    }
    this.#added = this.#added.filter((hash) => this.has(hash));
    this.#size = size;
    this.#written = Math.min(this.#written, size);
    if (this.#descriptor !== undefined) fs.ftruncateSync(this.#descriptor, this.#written);
  }

  /** Writes out the chunks since the last checkpoint, and returns them. By those another writer can take over. */
  checkpoint(): [Hash, number][] {
    if (this.#added.length > 0) this.#writeGathered();
    return this.#added.splice(0).map((hash) => [hash, this.#lengths.get(hash) as number]);
  }

  async publish({ durable }: { durable: boolean }): Promise<void> {
    if (this.#lengths.size === 0) return this.discard();
    const index = encodeDocument({ chunks: [...this.#lengths] } satisfies Index);
    const trailer = Buffer.alloc(TRAILER_BYTES);
    trailer.writeUInt32BE(index.length);
    this.#writeGathered();
    this.#append(Buffer.concat([index, trailer]));
    // A write that failed part of the way may have left bytes beyond the trailer.
    fs.ftruncateSync(this.#open(), this.#written);
    if (durable) await this.sync();
    fs.renameSync(this.#temporary, this.file);
    if (durable) syncFolder(path.dirname(this.file));
    this.discard();
  }

  /** Does nothing to a segment that was published. */
  discard(): void {
    if (this.#descriptor !== undefined) fs.rmSync(this.#temporary, { force: true });
    this.abandon();
  }

  /** Closes the temporary file, and leaves it. */
  abandon(): void {
    const descriptor = this.#descriptor;
    if (descriptor === undefined) return;
    this.#descriptor = undefined;
    const close = (): void => fs.close(descriptor, () => {});
    if (this.#syncs === 0) fs.closeSync(descriptor);
    else this.#syncing.then(close, close);
  }

  #writeGathered(): void {
    if (this.#gathered) this.#append(this.#gathered.subarray(0, this.#size - this.#written));
  }

  #append(data: Uint8Array): void {
    for (let at = 0; at < data.length; )
      at += fs.writeSync(this.#open(), data, at, data.length - at, this.#written + at);
    this.#written += data.length;
  }

  sync(): Promise<void> {
    const descriptor = this.#open();
    this.#syncedAt = this.#written;
    this.#syncs++;
    this.#syncing = this.#syncing.then(() => promisify(fs.fsync)(descriptor)).finally(() => this.#syncs--);
    return this.#syncing;
  }

  #open(): number {
    this.#descriptor ??= fs.openSync(this.#temporary, 'w', 0o600);
    return this.#descriptor;
  }
}
