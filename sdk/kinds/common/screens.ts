import type { Forbidden, Screen } from '../driver.ts';
import { Omissions } from './omissions.ts';

/** Forbids the whole capture if a pattern matches one of these paths. */
export function amongPaths(patterns: string[]): (...paths: (string | undefined)[]) => Forbidden | undefined {
  const omissions = new Omissions({ never: patterns });
  return (...paths) => {
    const name = paths.find((path) => path !== undefined && omissions.excluded(path));
    return name === undefined ? undefined : { name };
  };
}

/** For keys that are paths. The names inside a forbidden folder are left out with it. */
export function pathScreen(patterns: string[]): Screen {
  const isNever = amongPaths(patterns);
  return (key) => {
    if (key === undefined || !isNever(key)) return undefined;
    for (let end = key.indexOf('/', 1); end > 0; end = key.indexOf('/', end + 1)) {
      const name = key.slice(0, end);
      if (isNever(name)) return { name, range: { key: `${name}/`, unread: 'prefix' } };
    }
    return { name: key, range: { key, unread: 'key' } };
  };
}

/** Skips a scope's `never` field, which holds the patterns that it was captured under, not places. */
export function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, inner]) => (name === 'never' ? [] : textsIn(inner)));
}
