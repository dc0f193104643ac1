import * as z from 'zod';
import { parse } from '../../../shared/protocol/parse.ts';
import type { Json } from '../driver.ts';
import { isObject, object, readJson, writeJson } from '../json.ts';
import type { KubeObject } from './objects.ts';

/** What the driver goes by in every object. One of a manifest may still lack its name. */
const Identified = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({
    name: z.string().optional(),
    namespace: z.string().nullish(),
    ownerReferences: z.array(z.object({ apiVersion: z.string(), kind: z.string(), name: z.string() })).nullish(),
  }),
});

/** The objects in what `kubectl -o json` prints: any number of indented documents, of which some may be lists. */
export function parseObjects(output: string): KubeObject[] {
  const texts = output.split(/(?<=^\})\r?\n/m).filter((text) => text.trim());
  return texts.flatMap((text) => {
    const document = object(readJson(text, "kubectl's answer"));
    const listed = document.kind === 'List' ? [document.items ?? []].flat() : [document];
    const all = listed.map((one) => ({ ...object(one), metadata: object(one).metadata ?? {} }));
    // Only a check, for its result would lack every other field.
    parse(z.array(Identified), all, "kubectl's answer");
    return all as unknown as KubeObject[];
  });
}

export function jsonOf(value: object, indent?: number): string {
  return writeJson(value as Json, indent);
}

/** Equality as JSON sees it, to which a field that is `undefined` is not there. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((one, at) => sameJson(one, b[at]));
  if (!isObject(a) || !isObject(b)) return a === b;
  return Object.keys({ ...a, ...b }).every((field) => sameJson(fieldOf(a, field), fieldOf(b, field)));
}

export function fieldOf(record: Record<string, unknown>, field: string): unknown {
  return Object.hasOwn(record, field) ? record[field] : undefined;
}

/** A copy without the fields whose names match. Like the server, it gives no empty map. */
export function without<Value>(
  record: Record<string, Value> | undefined,
  names: RegExp,
): Record<string, Value> | undefined {
  const kept = Object.entries(record ?? {}).filter(([name]) => !names.test(name));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
