import type { Hash, VaultCipher } from '../../../shared/format/cipher.ts';
import { concat, Damaged } from '../../../shared/format/primitives.ts';
import { hashOf } from '../../system/primitives.ts';
import { ignoreDamage } from '../chunks.ts';
import { readSpans, type Span } from '../spool/segment.ts';

/** Sealing and opening many chunks, in a form that any thread can be given. */

/** Minimum batch size for a worker thread, so that a job is worth the cost of a message. */
export const JOB_SIZE = { bytes: 2 << 20, chunks: 500 };

/** Chunks or their boxes, end to end in one buffer, which a thread hands over without a copy. */
export interface Parcel {
  bytes: Uint8Array;
  parts: [hash: Hash, length: number][];
}

/** Some chunks of one segment, to be sealed; or boxes, to be opened. */
export type Job = { file: string; spans: Span[] } | Parcel;

/** Omits damaged chunks. A record that needs one then gets the gap `lost`, and a reader looks elsewhere. */
export function runJob(cipher: VaultCipher, job: Job): Promise<Parcel> {
  return 'file' in job ? sealChunks(cipher, readSpans(job.file, job.spans)) : openChunks(cipher, job);
}

export async function sealChunks(cipher: VaultCipher, plain: Iterable<[Hash, Uint8Array]>): Promise<Parcel> {
  const boxes: [Hash, Uint8Array][] = [];
  for (const [hash, chunk] of plain) boxes.push([hash, await cipher.sealChunk(hash, chunk)]);
  return parcelOf(boxes);
}

export async function openChunk(cipher: VaultCipher, hash: Hash, box: Uint8Array): Promise<Uint8Array> {
  const chunk = await cipher.openChunk(hash, box);
  if (hashOf(chunk) !== hash) throw new Damaged('a stored chunk is not what its parent names');
  return chunk;
}

async function openChunks(cipher: VaultCipher, boxes: Parcel): Promise<Parcel> {
  const chunks: [Hash, Uint8Array][] = [];
  for (const [hash, box] of partsOf(boxes)) {
    const chunk = await openChunk(cipher, hash, box).catch(ignoreDamage);
    if (chunk) chunks.push([hash, chunk]);
  }
  return parcelOf(chunks);
}

export function parcelOf(parts: [Hash, Uint8Array][]): Parcel {
  return { bytes: concat(parts.map(([, bytes]) => bytes)), parts: parts.map(([hash, { length }]) => [hash, length]) };
}

export function* partsOf({ bytes, parts }: Parcel): Iterable<[Hash, Uint8Array]> {
  let end = 0;
  for (const [hash, length] of parts) {
    end += length;
    yield [hash, bytes.subarray(end - length, end)];
  }
}
