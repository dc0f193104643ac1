import { createHash } from 'node:crypto';
import type { Content, ItemEvent } from '../driver.ts';

export const ALL_EVENTS: ItemEvent[] = ['created', 'modified', 'removed'];

/** The order of keys. */
export function ascending(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function inKeyOrder<One extends { key: string }>(all: One[]): One[] {
  return all.sort((a, b) => ascending(a.key, b.key));
}

/** Content that is in memory already. */
export function contentOf(held: Uint8Array | string): Content & { size: number } {
  const bytes = typeof held === 'string' ? Buffer.from(held) : held;
  return { size: bytes.length, open: () => [bytes] };
}

/** All of some content. Each piece is copied, because its buffer may be used again for the next. */
export async function bytesOf(content: Content | undefined): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for await (const piece of content?.open() ?? []) pieces.push(Buffer.from(piece));
  return Buffer.concat(pieces);
}

export async function digestOf(content: Content | undefined): Promise<string> {
  const hash = createHash('sha256');
  for await (const piece of content?.open() ?? []) hash.update(piece);
  return hash.digest('hex');
}
