/** For `Driver.merge`: a three-way merge, which reverts in `now` only the change from `before` to `after`. */

type Versions<Value> = readonly [before: Value, after: Value, now: Value];

/** Fields are in the order that they had before. `undefined` if later work changed one that the call changed. */
export function mergeFields<Value>(
  [before, after, now]: Versions<ReadonlyMap<string, Value>>,
  equal: (a: Value | undefined, b: Value | undefined) => boolean = Object.is,
): Map<string, Value> | undefined {
  const merged = new Map<string, Value>();
  for (const name of new Set([...before.keys(), ...now.keys(), ...after.keys()])) {
    const [was, became, is] = [before.get(name), after.get(name), now.get(name)];
    if (!equal(was, became) && !equal(became, is) && !equal(was, is)) return undefined;
    const kept = equal(was, became) ? is : was;
    if (kept !== undefined) merged.set(name, kept);
  }
  return merged;
}

/** Merges sets of names, keeping later additions and removals. */
export function mergeNames([before, after, now]: Versions<readonly string[]>): string[] {
  const kept = now.filter((name) => before.includes(name) || !after.includes(name));
  return [...new Set([...kept, ...before.filter((name) => !after.includes(name))])].sort();
}
