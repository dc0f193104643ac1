import { literalOf, matcher } from '../../pattern.ts';
import { type Unknown, unknown } from '../arg.ts';
import { LIMITS } from '../limits.ts';
import { folderOf } from '../paths.ts';

/** Maximum text length for wildcard matching, about that of a path, since a wildcard is tried at every position. */
const LONGEST = 512;

/** `${text#pattern}`, `##`, `%` and `%%`. */
export function removeAffix(text: string, operator: string, pattern: string): string | undefined {
  const atStart = operator.startsWith('#');
  const length = affixLength(text, pattern, atStart, operator.length === 2);
  if (length === undefined) return undefined;
  return atStart ? text.slice(length ?? 0) : text.slice(0, text.length - (length ?? 0));
}

/** A path that is not known, with an ending such as `.txt` cut off its last name. It is still in the same folder. */
export function withoutEnding({ within, pattern, prefix }: Unknown, source: string): Unknown {
  return unknown(source, {
    single: true,
    prefix: folderOf(prefix),
    pattern: pattern === undefined ? undefined : `${folderOf(pattern)}*`,
    // The folder above a root such as `~/notes` is too much to save for it.
    within: within?.every((root) => /\/$|[^/]\.[^/]+$/.test(root)) ? within.map(folderOf) : undefined,
  });
}

/** `${text/pattern/replacement}`, `//`, `/#` and `/%`. */
export function replaceMatches(
  text: string,
  operator: string,
  pattern: string,
  replacement: string,
): string | undefined {
  if (text.length * replacement.length > LIMITS.text) return undefined;
  if (operator === '/#' || operator === '/%') {
    const length = affixLength(text, pattern, operator === '/#', true);
    if (typeof length !== 'number') return length === null ? text : undefined;
    return operator === '/#' ? replacement + text.slice(length) : text.slice(0, text.length - length) + replacement;
  }
  const literal = literalOf(pattern);
  if (literal === '') return text;
  if (literal !== undefined) return text[operator === '//' ? 'replaceAll' : 'replace'](literal, () => replacement);
  if (text.length > LONGEST / 4) return undefined;
  let result = '';
  for (let at = 0; at < text.length; ) {
    const length = affixLength(text.slice(at), pattern, true, true);
    if (length && operator === '/') return result + replacement + text.slice(at + length);
    result += length ? replacement : text[at];
    at += length || 1;
  }
  return result;
}

/** `${text^}`, `^^`, `,` and `,,`. */
export function changeCase(text: string, operator: string): string {
  const end = operator.length === 2 ? text.length : 1;
  const head = text.slice(0, end);
  return (operator.startsWith('^') ? head.toUpperCase() : head.toLowerCase()) + text.slice(end);
}

/** The length of the shortest or longest start or end that matches; `null` if none does. */
function affixLength(text: string, pattern: string, atStart: boolean, longest: boolean): number | null | undefined {
  const literal = literalOf(pattern);
  if (literal !== undefined)
    return (atStart ? text.startsWith(literal) : text.endsWith(literal)) ? literal.length : null;
  if (text.length > LONGEST || pattern.length > LONGEST) return undefined;
  const matches = matcher(pattern);
  for (let tried = 0; tried <= text.length; tried++) {
    const length = longest ? text.length - tried : tried;
    if (matches(atStart ? text.slice(0, length) : text.slice(text.length - length))) return length;
  }
  return null;
}
