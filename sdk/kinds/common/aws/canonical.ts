import { canonicalJson } from '../../../../shared/format/json.ts';
import type { Json } from '../../driver.ts';
import { ascending } from '../items.ts';

/** A copy as JSON with its fields in order, so that equal values are equal text. */
export function canonical<T = Json>(value: unknown): T {
  return JSON.parse(canonicalJson(value));
}

export function equal(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Normalises a policy document, since servers return its sets in any order. */
export function canonicalPolicy(text: string): string {
  const sorted = (_: string, part: unknown): unknown =>
    Array.isArray(part) && part.every((one) => typeof one === 'string') ? part.toSorted() : part;
  return JSON.stringify(canonical(JSON.parse(text)), sorted);
}

export function sortedTags<Tag extends { Key?: string }>(tags: Tag[] = []): Tag[] {
  return tags.toSorted((a, b) => ascending(a.Key ?? '', b.Key ?? ''));
}
