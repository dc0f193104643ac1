import type { Hash, VaultCipher } from '../../shared/format/cipher.ts';
import { decodeDocument } from '../../shared/format/json.ts';
import { concat, Damaged } from '../../shared/format/primitives.ts';
import type { AfterHeader, Entry, Extent, Header, Manifest } from '../../shared/format/record.ts';
import { isUnread } from '../../shared/format/record.ts';
import { type ReadChunk, readNode } from '../../shared/format/tree.ts';

/** Walks from a sealed record to every chunk that it needs. */

export async function openSealed<Part extends 'backup' | 'after'>(
  cipher: VaultCipher,
  part: Part,
  id: string,
  sealed: string,
): Promise<Part extends 'backup' ? Header : AfterHeader> {
  return decodeDocument(await cipher.openRecord(part, id, Buffer.from(sealed, 'base64')), `backup ${id}`);
}

export async function readManifest(extent: Extent, read: ReadChunk): Promise<Manifest> {
  return decodeDocument(concat(await Promise.all(extent.chunks.map(read))), "a backup's manifest");
}

/** A chunk that a record needs. The chunks below a `lost` one cannot be listed. */
export interface Needed {
  hash: Hash;
  lost?: true;
}

/** Yields the needed chunks in batches, one for each tree node. */
export async function* neededBy(header: Header | AfterHeader, read: ReadChunk): AsyncIterable<Needed[]> {
  if ('steps' in header) {
    // The content that a change names is the backup's own, or was never stored.
    for (const step of header.steps) if (step?.changes) yield* neededByTree(step.changes, read, () => []);
    return;
  }
  const manifest = await readManifest(header.manifest, read).catch(ignoreDamage);
  yield header.manifest.chunks.map((hash) => (manifest ? { hash } : { hash, lost: true }));
  for (const { capture } of manifest?.steps ?? []) {
    for (const root of [capture?.items, capture?.payload]) if (root) yield* neededByTree(root, read, contentOf);
  }
}

async function* neededByTree(hash: Hash, read: ReadChunk, chunksOf: (entry: Entry) => Hash[]): AsyncIterable<Needed[]> {
  const bytes = await read(hash).catch(ignoreDamage);
  if (bytes === undefined) return yield [{ hash, lost: true }];
  const { nodes, entries } = readNode<Entry>(bytes);
  yield [hash, ...entries.flatMap(chunksOf)].map((one) => ({ hash: one }));
  for (const node of nodes) yield* neededByTree(node, read, chunksOf);
}

function contentOf(entry: Entry): Hash[] {
  return isUnread(entry) ? [] : (entry.content?.chunks ?? []);
}

export function ignoreDamage(error: unknown): undefined {
  if (error instanceof Damaged) return undefined;
  throw error;
}
