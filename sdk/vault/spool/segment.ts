import fs from 'node:fs';
import type { Hash } from '../../../shared/format/cipher.ts';
import { decodeDocument } from '../../../shared/format/json.ts';
import { Damaged } from '../../../shared/format/primitives.ts';
import { bytesAt } from '../../system/disk/text-files.ts';
import { ifPresent } from '../../system/own-files.ts';
import { hashOf } from '../../system/primitives.ts';

/**
 * A segment is the plain chunks of one capture in one local file, `chunks ‖ index ‖ length of the index`, so that a
 * capture of any number of files costs one sync. The file is renamed into place only when complete.
 */

export const TRAILER_BYTES = 4;
/** Don't verify a segment younger than this: it is about to be uploaded, and a read would only hit the page cache. */
const TRUSTED_MILLISECONDS = 600_000;

export interface Index {
  chunks: [hash: Hash, length: number][];
}

/** Where a chunk lies in a segment. */
export interface Span {
  hash: Hash;
  offset: number;
  length: number;
}

/** Yields the intact chunks. They share one buffer, so each is valid only until the next is requested. */
export function* readSpans(file: string, spans: Span[]): Iterable<[Hash, Uint8Array]> {
  const buffer = Buffer.allocUnsafe(spans.reduce((most, { length }) => Math.max(most, length), 0));
  const descriptor = fs.openSync(file, 'r');
  try {
    for (const { hash, offset, length } of spans) {
      const chunk = buffer.subarray(0, fs.readSync(descriptor, buffer, 0, length, offset));
      if (hashOf(chunk) === hash) yield [hash, chunk];
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

export class Segment {
  readonly #spans = new Map<Hash, Span>();
  readonly #checked = new Set<Hash>();
  readonly modified: number;
  readonly size: number;

  /** Throws `Damaged` if its index does not read. */
  constructor(readonly file: string) {
    ({ size: this.size, mtimeMs: this.modified } = fs.statSync(file));
    let offset = 0;
    for (const [hash, length] of this.#index().chunks) {
      this.#spans.set(hash, { hash, offset, length });
      offset += length;
    }
  }

  spans(): Iterable<Span> {
    return this.#spans.values();
  }

  read(hash: Hash): Uint8Array {
    const chunk = this.readIfWhole(hash);
    if (chunk === undefined) throw new Damaged(`${this.file} is damaged`);
    return chunk;
  }

  /** `undefined` if the chunk is damaged or not here, or the file is gone. */
  readIfWhole(hash: Hash): Uint8Array | undefined {
    const span = this.#spans.get(hash);
    return span && ifPresent(() => [...readSpans(this.file, [span])][0]?.[1]);
  }

  /** A segment that has waited long, as for a service that is down, has each chunk read once before it is trusted. */
  isWhole(hash: Hash): boolean {
    if (this.#checked.has(hash) || Date.now() - this.modified < TRUSTED_MILLISECONDS) return true;
    if (this.readIfWhole(hash)) this.#checked.add(hash);
    return this.#checked.has(hash);
  }

  #index(): Index {
    const end = this.size - TRAILER_BYTES;
    const length = end < 0 ? 0 : bytesAt(this.file, end, TRAILER_BYTES).readUInt32BE();
    const bytes = length > end ? new Uint8Array() : bytesAt(this.file, end - length, length);
    const { chunks } = decodeDocument<Partial<Index>>(bytes, this.file);
    const sound = Array.isArray(chunks) && chunks.every((chunk) => Number.isInteger(chunk?.[1]) && chunk[1] >= 0);
    if (sound && chunks.reduce((sum, [, size]) => sum + size, 0) <= end - length) return { chunks };
    throw new Damaged(`${this.file} is damaged`);
  }
}
