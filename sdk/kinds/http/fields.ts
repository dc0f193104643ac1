import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../common/json.ts';
import { mergeNames } from '../common/merge.ts';
import type { SavedItem } from '../driver.ts';
import type { HttpMeta } from './resource.ts';

type Compared = SavedItem<HttpMeta>;

/** Fields that hold names in no order. */
const SETS = ['labels', 'assignees', 'topics'];

/** What `to` has in each field in which the two differ. */
export function changedFields(from: JsonObject, to: JsonObject): JsonObject {
  const names = Object.keys({ ...from, ...to }).filter((name) => !isDeepStrictEqual(from[name], to[name]));
  return Object.fromEntries(names.map((name) => [name, to[name]]));
}

export function sameResource(a: Compared, b: Compared): boolean {
  const bytes = (a.meta.byFields && b.meta.byFields) || a.content?.digest === b.content?.digest;
  return bytes && isDeepStrictEqual(a.meta.fields, b.meta.fields);
}

/** Later work in other fields than the call's stays, and so do names that were added to a set or taken from it. */
export function mergeResource(before: Compared, after: Compared, now: Compared): Compared | undefined {
  if ([before, after, now].some(({ meta, content }) => content && !meta.byFields)) return undefined;
  const undone = changedFields(after.meta.fields, before.meta.fields);
  const later = changedFields(after.meta.fields, now.meta.fields);
  for (const name of SETS.filter((one) => Object.hasOwn(undone, one) && Object.hasOwn(later, one))) {
    const [was, became, is] = [before, after, now].map(({ meta }) => meta.fields[name]);
    if (isNames(was) && isNames(became) && isNames(is)) undone[name] = later[name] = mergeNames([was, became, is]);
  }
  const clash = (name: string): boolean => Object.hasOwn(later, name) && !isDeepStrictEqual(later[name], undone[name]);
  if (Object.keys(undone).some(clash)) return undefined;
  const fields = Object.entries({ ...now.meta.fields, ...undone }).filter(([, value]) => value !== undefined);
  return { ...before, meta: { ...before.meta, fields: Object.fromEntries(fields) } };
}

function isNames(list: unknown): list is string[] {
  return Array.isArray(list) && list.every((one) => typeof one === 'string');
}
