import type { Hash, VaultCipher } from '../../shared/format/cipher.ts';
import { decodeDocument } from '../../shared/format/json.ts';
import { concat, Damaged } from '../../shared/format/primitives.ts';
import type { AfterHeader, ChangeEntry, Entry, Extent, Header, Manifest } from '../../shared/format/record.ts';
import { isUnread } from '../../shared/format/record.ts';
import { type Keyed, type ReadChunk, readNode } from '../../shared/format/tree.ts';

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
  /** Content as a call left it, for merging. The record keeps it if it was stored, and is whole without it. */
  optional?: true;
}

/** Yields the needed chunks in batches, one for each tree node. */
export async function* neededBy(header: Header | AfterHeader, read: ReadChunk): AsyncIterable<Needed[]> {
  if ('steps' in header) {
    for (const step of header.steps) if (step?.changes) yield* neededByTree(step.changes, read, contentAfter);
    return;
  }
  const manifest = await readManifest(header.manifest, read).catch(ignoreDamage);
  yield header.manifest.chunks.map((hash) => (manifest ? { hash } : { hash, lost: true }));
  for (const { capture } of manifest?.steps ?? []) {
    for (const root of [capture?.items, capture?.payload]) if (root) yield* neededByTree(root, read, contentOf);
  }
}

async function* neededByTree<One extends Keyed>(
  hash: Hash,
  read: ReadChunk,
  chunksOf: (entry: One) => Needed[],
): AsyncIterable<Needed[]> {
  const bytes = await read(hash).catch(ignoreDamage);
  if (bytes === undefined) return yield [{ hash, lost: true }];
  const { nodes, entries } = readNode<One>(bytes);
  yield [{ hash }, ...entries.flatMap(chunksOf)];
  for (const node of nodes) yield* neededByTree(node, read, chunksOf);
}

function contentOf(entry: Entry): Needed[] {
  return isUnread(entry) ? [] : (entry.content?.chunks ?? []).map((hash) => ({ hash }));
}

/** The content before a change belongs to the backup's own record. */
function contentAfter({ before, after }: ChangeEntry): Needed[] {
  return before && after ? contentOf(after).map(({ hash }) => ({ hash, optional: true })) : [];
}

export function ignoreDamage(error: unknown): undefined {
  if (error instanceof Damaged) return undefined;
  throw error;
}
