import fs from 'node:fs';
import { MAX_CHUNK_BYTES } from '../../../shared/format/chunker.ts';
import { type Hash, MAX_PLAIN_BYTES } from '../../../shared/format/cipher.ts';
import { encodeDocument } from '../../../shared/format/json.ts';
import type { Extent } from '../../../shared/format/record.ts';
import { GapError } from '../../system/gap-error.ts';
import { hashOf } from '../../system/primitives.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import type { Holdings, LocalVault } from '../../vault/local-vault.ts';
import type { SegmentWriter } from '../../vault/spool/segment-writer.ts';
import type { ChunkStore } from './source.ts';

/** Disk space that a large capture leaves free for the user's own programs. */
const RESERVED_BYTES = 256 * MEGABYTE;
const CHECK_DISK_EVERY_BYTES = 64 * MEGABYTE;
/** Chunks this small are faster to write than to look up. The upload deduplicates them in batches. */
const SMALL_BYTES = 32 << 10;
/** The share of the spool's free room that chunks written without a lookup may take. */
const UNASKED_SHARE = 0.1;
const NOTHING: Holdings = { known: () => false, learn: () => {} };

export interface DraftOptions {
  /** The most that the spool may hold. */
  spoolBytes?: number;
  /** Gets a copy of every tree node, so that the read after the call needs no service to compare. */
  nodes?: SegmentWriter;
  /** Copy chunks even if they are already stored: an undo may be about to find the stored copy damaged. */
  wary?: boolean;
  /** The record does without any content for which there is no room. */
  optional?: boolean;
  /** Takes the chunks, in place of a new segment. */
  segment?: SegmentWriter;
  onNode?(node: Uint8Array): void;
}

/** The chunks of one capture, on their way into the spool. */
export class Draft implements ChunkStore {
  readonly #segment: SegmentWriter;
  readonly #holdings: Holdings;
  readonly #nodes: SegmentWriter | undefined;
  readonly #onNode: DraftOptions['onNode'];
  readonly #room: number;
  readonly #optional: boolean;
  #checkDiskAt: number;
  contentAdded = false;

  constructor(
    private readonly vault: LocalVault,
    { spoolBytes = Number.POSITIVE_INFINITY, nodes, wary, optional = false, segment, onNode }: DraftOptions = {},
  ) {
    const held = vault.holdings();
    this.#holdings = wary ? NOTHING : held;
    this.#nodes = nodes;
    this.#optional = optional;
    this.#checkDiskAt = optional ? -1 : CHECK_DISK_EVERY_BYTES;
    this.#segment = segment ?? vault.spool.newSegment();
    this.#onNode = onNode;
    this.#room = spoolBytes - vault.spool.size;
  }

  get size(): number {
    return this.#segment.size;
  }

  holds(hashes: Hash[]): boolean {
    const unknown = hashes.filter((hash) => !this.#knows(hash));
    if (unknown.length > 0) this.expect(unknown);
    return unknown.every((hash) => this.#knows(hash));
  }

  expect(hashes: Hash[]): void {
    this.#holdings.learn(hashes);
  }

  add(hash: Hash, chunk: Uint8Array): void {
    const unasked = chunk.length < SMALL_BYTES && this.size + chunk.length < this.#room * UNASKED_SHARE;
    if (unasked ? this.#knows(hash) : this.holds([hash])) return;
    const shortage = this.#shortage(chunk.length);
    if (shortage && this.#optional) return;
    if (shortage) throw new GapError('disk-full', shortage);
    this.#segment.add(hash, chunk);
    this.contentAdded = true;
  }

  shrinkTo(size: number): void {
    this.#segment.shrinkTo(size);
  }

  addNode(node: Uint8Array): Hash {
    if (node.length >= MAX_PLAIN_BYTES) throw new GapError('too-large', 'one item is too large to describe');
    const hash = this.#addStructure(node);
    this.#nodes?.add(hash, node);
    this.#onNode?.(node);
    return hash;
  }

  addDocument(document: object): Extent {
    const bytes = encodeDocument(document);
    const chunks: Hash[] = [];
    for (let at = 0; at < bytes.length; at += MAX_CHUNK_BYTES) {
      chunks.push(this.#addStructure(bytes.subarray(at, at + MAX_CHUNK_BYTES)));
    }
    return { size: bytes.length, chunks };
  }

  async publish(): Promise<void> {
    await this.#segment.publish({ durable: true });
    await this.#nodes?.publish({ durable: false });
  }

  discard(): void {
    this.#segment.discard();
    this.#nodes?.discard();
  }

  /** Why there is no room for so many more bytes, if there is none. */
  #shortage(bytes: number): string | undefined {
    if (this.size + bytes > this.#room)
      return 'the backups that wait for upload are at their size limit (the setting spoolMegabytes)';
    if (this.size <= this.#checkDiskAt) return undefined;
    const { bavail, bsize } = fs.statfsSync(this.vault.spool.folder);
    if (bavail * bsize < RESERVED_BYTES) return 'the disk is nearly full';
    this.#checkDiskAt = this.size + CHECK_DISK_EVERY_BYTES;
    return undefined;
  }

  #knows(hash: Hash): boolean {
    return this.#segment.has(hash) || this.#holdings.known(hash);
  }

  /** Ignores the spool's limit, which is for content: the metadata that names the gaps must always fit. */
  #addStructure(chunk: Uint8Array): Hash {
    const hash = hashOf(chunk);
    const held = this.vault.writeOnly ? this.#segment.has(hash) : this.holds([hash]);
    if (!held) this.#segment.add(hash, chunk);
    return hash;
  }
}
