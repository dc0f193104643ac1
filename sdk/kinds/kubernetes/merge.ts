import { isObject } from '../common/json.ts';
import { fieldOf, sameJson } from './json.ts';
import type { KubeObject } from './objects.ts';

const CLASH = Symbol('clash');

/** `now` with the fields that the call changed put back, unless later work changed one of those too. */
export function mergeObject(before: KubeObject, after: KubeObject, now: KubeObject): KubeObject | undefined {
  const merged = merge([before, after, now]);
  return merged === CLASH ? undefined : (merged as KubeObject);
}

function merge(versions: unknown[]): unknown {
  const [before, after, now] = versions;
  if (sameJson(before, after) || sameJson(before, now)) return now;
  if (sameJson(after, now)) return before;

  // The server leaves out a map that is empty.
  const maps = versions.map((version) => version ?? {});
  if (maps.every(isObject)) {
    const fields = new Set(maps.toReversed().flatMap((map) => Object.keys(map)));
    const entries = [...fields].map((field) => [field, merge(maps.map((map) => fieldOf(map, field)))]);
    const kept = entries.filter(([, value]) => value !== undefined);
    if (kept.some(([, value]) => value === CLASH)) return CLASH;
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  }

  // Containers, variables and ports are lists of named things.
  const names = versions.map((list) => (Array.isArray(list) ? list.map((member) => member?.name) : [undefined]));
  if (names.some((list) => list.includes(undefined) || !sameJson(list, names[0]))) return CLASH;
  const members = (now as unknown[]).map((_, at) => merge(versions.map((list) => (list as unknown[])[at])));
  return members.includes(CLASH) ? CLASH : members;
}
