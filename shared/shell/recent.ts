const MOST_KEPT = 8;
const LONGEST_KEPT = 1 << 16;

/** Caches a pure function of some text for its latest inputs. Callers share a result, and must not change it. */
export function cacheRecent<Result>(compute: (text: string) => Result): (text: string) => Result {
  // Not a Map: V8 keeps its evicted entries until a full collection, which slows `classify` on many lines.
  let kept: { text: string; result: Result }[] = [];
  return (text) => {
    const found = kept.find((entry) => entry.text === text);
    if (found) return found.result;
    const result = compute(text);
    if (text.length <= LONGEST_KEPT) kept = [{ text, result }, ...kept].slice(0, MOST_KEPT);
    return result;
  };
}
