import * as z from 'zod';
import { parse } from '../../../shared/protocol/parse.ts';
import { isObject, readJson } from '../common/json.ts';
import type { KubeObject } from './objects.ts';

const listOf = <Shape extends z.ZodRawShape>(fields: Shape) => z.array(z.object(fields)).nullish();

/** The identifying fields of an object of any type. An object in a manifest may still lack its name. */
const Identified = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({
    name: z.string().optional(),
    namespace: z.string().nullish(),
    ownerReferences: listOf({ apiVersion: z.string(), kind: z.string(), name: z.string() }),
    managedFields: listOf({}),
  }),
});
const ANSWER = "kubectl's answer";

/** The objects in what `kubectl -o json` prints: any number of indented documents, of which some may be lists. */
export function parseObjects(output: string): KubeObject[] {
  const texts = output.split(/(?<=^\})\r?\n/m).filter((text) => text.trim());
  return texts.flatMap((text) => {
    const document = readJson(z.looseObject({}), text, ANSWER);
    const listed = document.kind === 'List' ? [document.items ?? []].flat() : [document];
    const all = listed.map((one) => ({ ...one, metadata: Object(one).metadata ?? {} }));
    parse(z.array(Identified), all, ANSWER);
    return all as KubeObject[];
  });
}

/** JSON equality, in which an `undefined` field counts as absent. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((one, at) => sameJson(one, b[at]));
  if (!isObject(a) || !isObject(b)) return a === b;
  return Object.keys({ ...a, ...b }).every((field) => sameJson(fieldOf(a, field), fieldOf(b, field)));
}

export function fieldOf(record: Record<string, unknown>, field: string): unknown {
  return Object.hasOwn(record, field) ? record[field] : undefined;
}

/** A copy without the fields whose names match. Like the server, returns `undefined` in place of an empty map. */
export function without<Value>(
  record: Record<string, Value> | undefined,
  names: RegExp,
): Record<string, Value> | undefined {
  const kept = Object.entries(record ?? {}).filter(([name]) => !names.test(name));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
