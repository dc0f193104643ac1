import { matcher } from '../../pattern.ts';
import { LIMITS } from '../limits.ts';
import { NUMBER } from '../state.ts';
import { wildcardPattern } from '../windows/paths.ts';
import {
  ANY,
  arrayOf,
  BOOLEAN,
  concat,
  derive,
  elementsOf,
  is,
  isText,
  literalOf,
  type PsValue,
  type Settled,
  SOME_TEXT,
  some,
  TEXT,
  toText,
  truthOf,
} from './values.ts';

const COMPARISON = /^([ic]?)(not|n(?=e))?(eq?|[gl][et]|like|match|contains|in)$/;
/** Text that .NET and JavaScript compare alike. */
const PLAIN_TEXT = /^[ -~]{0,1024}$/;
/** A regular expression that both read alike, and that has no repetition to take long. */
const PLAIN_EXPRESSION = /^(?:\\[\\.\-[\]()$^*+?sdw]|[\w ./,:=@#%&~|^$-]){1,255}$/;

export function operate(operator: string, left: PsValue, right: PsValue): PsValue {
  return derive(left, (a) => derive(right, (b) => operateOn(operator, a, b), false), operator !== '+');
}

/** `-not`. */
export function negated(value: PsValue): PsValue {
  const truth = truthOf(value);
  return truth === undefined ? BOOLEAN : !truth;
}

/** A conversion that runs no code of consequence, or `undefined` for another: `[IO.StreamWriter]'a'` empties a file. */
export function converted(value: PsValue, type: string): PsValue | undefined {
  if (type === 'string') return toText(value);
  if (/^(?:object|psobject|pscustomobject|hashtable|ordered|scriptblock)$/.test(type)) return value;
  if (type === 'bool' || type === 'switch') return negated(negated(value));
  if (/^(?:u?int\d*|long|double|decimal|float|byte)$/.test(type)) return Number.isInteger(value) ? value : NUMBER;
  if (/^(?:array|object\[\]|string\[\])$/.test(type)) {
    return derive(value, (option) => {
      const { items, exact } = elementsOf(option);
      return option === null ? null : arrayOf(type === 'string[]' ? items.map(toText) : items, exact);
    });
  }
  return /^(?:datetime|timespan|version|regex|xml|char|guid|uri|(?:byte|char|int)\[\])$/.test(type) ? ANY : undefined;
}

function operateOn(operator: string, a: Settled, b: Settled): PsValue {
  const [, sensitivity, not, test] = COMPARISON.exec(operator) ?? [];
  if (test) {
    // With several objects on its left, a comparison is a filter.
    if ((is(a, 'list') || (is(a, 'unknown') && !a.single)) && !/^(?:in|contains)$/.test(test))
      return is(a, 'list') && a.array ? some(a) : ANY;
    const holds = compare(test, a, b, sensitivity === 'c');
    return holds === undefined ? BOOLEAN : holds !== Boolean(not);
  }
  if (/^[ic]?replace$/.test(operator)) return replaced(a, b, operator.startsWith('c'));
  if (operator.endsWith('split')) return SOME_TEXT;
  if (operator === 'join' || operator === 'f') return TEXT;
  if (operator === 'is' || operator === 'isnot') return BOOLEAN;
  if (typeof a === 'number' && typeof b === 'number') {
    if (operator === '..' && b >= a && b - a < LIMITS.items)
      return arrayOf(Array.from({ length: b - a + 1 }, (_, at) => a + at));
    if (operator === '+' || operator === '-') return operator === '+' ? a + b : a - b;
  }
  if (typeof a === 'number' || a === NUMBER) return operator === '..' ? arrayOf([NUMBER], false) : NUMBER;
  if (operator !== '+') return ANY;
  if (!is(a, 'list') || !a.array) return a === null ? b : isText(a) ? concat([a, b]) : ANY;
  const added = elementsOf(b);
  return arrayOf([...a.items, ...added.items], a.exact && added.exact);
}

function compare(test: string, a: Settled, b: Settled, sensitive: boolean): boolean | undefined {
  if (test === 'contains') return compare('in', b, a, sensitive);
  if (test === 'in') {
    const { items, exact } = elementsOf(b);
    const results = items.map((item) => (typeof item === 'string' ? compare('eq', a, item, sensitive) : undefined));
    return results.every((result) => result === false) ? false : (exact && results.includes(true)) || undefined;
  }
  const isEquality = test.startsWith('e');
  if (isEquality && (a === null || b === null))
    return [a, b].some((side) => is(side, 'unknown') || is(side, 'list')) ? undefined : a === b;
  if (typeof a !== 'string' || typeof b !== 'string' || !PLAIN_TEXT.test(a + b)) return undefined;
  const [text, other] = sensitive ? [a, b] : [a.toLowerCase(), b.toLowerCase()];
  if (isEquality) return text === other;
  if (test === 'match') return PLAIN_EXPRESSION.test(b) ? new RegExp(b, sensitive ? '' : 'i').test(a) : undefined;
  if (test !== 'like' || sensitive) return undefined;
  const pattern = wildcardPattern(b);
  return pattern === undefined ? text === other : matcher(pattern)(a);
}

function replaced(subject: Settled, given: Settled, sensitive: boolean): PsValue {
  if (!isText(subject)) return SOME_TEXT;
  const { items, exact } = elementsOf(given);
  const [pattern = '', replacement] = [items[0], items[1] ?? ''].map((item) =>
    is(item, 'block') ? undefined : literalOf(item),
  );
  const isPlain = exact && typeof subject === 'string' && PLAIN_TEXT.test(subject) && PLAIN_EXPRESSION.test(pattern);
  return isPlain && replacement !== undefined && /^[^$]{0,255}$/.test(replacement)
    ? subject.replace(new RegExp(pattern, sensitive ? 'g' : 'gi'), replacement)
    : TEXT;
}
