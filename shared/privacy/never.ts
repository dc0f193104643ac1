import { matcher } from '../pattern.ts';

/** How the `neverCapture` patterns for paths and tables are read. */

/** The whole names with no wildcard at the start of an absolute pattern. */
export const LITERAL_START = /^(?:\/(?:[^/*?[\\]|\\.)+(?=\/|$))+/s;

/** Patterns for whole paths. One that does not start at the root matches at any depth, and a folder's takes its contents. */
export function pathPatterns(never: readonly string[]): string[] {
  return never
    .map((pattern) => pattern.replace(/^(\.|\*\*)\/|\/+(\*\*)?$/g, ''))
    .map((pattern) => (pattern.startsWith('/') ? pattern : `*/${pattern}`).replaceAll('/**/', '/*'))
    .flatMap((pattern) => [pattern, `${pattern}/*`]);
}

/** Whether `neverCapture.tables` matches a table or a collection, by its own name or with its qualifiers. */
export function isNeverTable(patterns: readonly string[], path: readonly string[]): boolean {
  const names = [path.join('.'), path.at(-1) ?? ''].map((name) => name.toLowerCase());
  return patterns.some((pattern) => names.some(matcher(pattern.toLowerCase())));
}
