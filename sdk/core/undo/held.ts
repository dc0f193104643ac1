import { Chunker } from '../../../shared/format/chunker.ts';
import type { Extent } from '../../../shared/format/record.ts';
import { hashOf } from '../../system/primitives.ts';

/** Content that a merge made. No backup has it, so it is held in memory for as long as its extent is. */
const held = new WeakMap<Extent, Uint8Array>();

/** An extent for these bytes, equal to the one that reading them from a file would give. */
export async function hold(bytes: Uint8Array): Promise<Extent> {
  const extent: Extent = { size: bytes.length, chunks: [] };
  for await (const chunk of new Chunker().cut([bytes])) extent.chunks.push(hashOf(chunk));
  held.set(extent, bytes);
  return extent;
}

export function heldBytes(extent: Extent): Uint8Array | undefined {
  return held.get(extent);
}
