import type { Literal, Made } from './target.ts';
import { isMark, type Token } from './tokens.ts';

/** A value as far as its text tells. `undefined` stands for one that is known only when the script runs. */
export type Value = Exclude<Literal, { items: unknown } | { fields: unknown }> | List | Fields | undefined;
type List = { items: Value[] };
type Fields = { fields: [string, Value][] };

const DEEPEST = 32;
const WORDS: Readonly<Record<string, Value>> = { true: true, false: false, null: null };
/**
 * Known constructors, each with the arguments that the shell and a capture read alike. A time with no zone is not one.
 */
const CONSTRUCTORS: Readonly<Record<string, readonly [Made, RegExp]>> = {
  ObjectId: ['ObjectId', /^[\da-f]{24}$/i],
  UUID: ['UUID', /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i],
  ISODate: ['Date', /^\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{3})?)?Z)?$/],
  'new Date': ['Date', /^\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{3})?)?(?:Z|[-+]\d\d:\d\d))?$/],
  NumberInt: ['Int32', /^-?\d{1,9}$/],
  Int32: ['Int32', /^-?\d{1,9}$/],
  NumberLong: ['Long', /^-?\d{1,18}$/],
  Long: ['Long', /^-?\d{1,18}$/],
  Double: ['Double', /^-?\d+(?:\.\d+)?$/],
  NumberDecimal: ['Decimal128', /^-?\d{1,17}(?:\.\d{1,17})?$/],
  Decimal128: ['Decimal128', /^-?\d{1,17}(?:\.\d{1,17})?$/],
};
/** Query operators that run code or are non-deterministic. */
export const UNSTEADY = /^\$(?:where|expr|function|sampleRate|rand|near\w*)$/;

/** Reads the values in some tokens. */
export class Values {
  constructor(
    private readonly tokens: readonly Token[],
    private readonly pairs: ReadonlyMap<number, number>,
  ) {}

  /** What stands between the commas inside the bracket at `open`. */
  within(open: number, depth = 0): Value[] {
    return this.#parts(open).map(([from, to]) => this.#value(from, to, depth));
  }

  #parts(open: number): [from: number, to: number][] {
    const close = this.pairs.get(open) ?? open;
    const parts: [number, number][] = [];
    let from = open + 1;
    for (let at = from; at < close; at = (this.pairs.get(at) ?? at) + 1) {
      if (!isMark(this.tokens[at], ',')) continue;
      parts.push([from, at]);
      from = at + 1;
    }
    return from < close ? [...parts, [from, close]] : parts;
  }

  #value(from: number, to: number, depth: number): Value {
    const [first, second] = [this.tokens[from], this.tokens[from + 1]];
    if (first === undefined || from >= to || depth > DEEPEST) return undefined;
    if (to === from + 1) return single(first);
    if (to === from + 2 && isMark(first, '-') && second?.kind === 'number') return numberOf(`-${second.text}`);
    if (this.pairs.get(from) === to - 1) {
      if (first.text === '[') return { items: this.within(from, depth + 1) };
      return first.text === '{' ? this.#fields(from, depth + 1) : undefined;
    }
    const open = from + (first.text === 'new' ? 2 : 1);
    const { kind, text: name = '' } = this.tokens[open - 1] ?? {};
    if (kind !== 'name' || !isMark(this.tokens[open], '(') || this.pairs.get(open) !== to - 1) return undefined;
    const spelled = name === 'Date' && first.text === 'new' ? 'new Date' : name;
    const [made, form] = Object.hasOwn(CONSTRUCTORS, spelled) ? (CONSTRUCTORS[spelled] ?? []) : [];
    const [argument, ...more] = this.within(open, depth + 1);
    const text = ['string', 'number'].includes(typeof argument) && more.length === 0 ? String(argument) : '';
    return made && form?.test(text) ? { made, from: text } : undefined;
  }

  /** A key that is spread or computed may replace any other, so nothing is then known. */
  #fields(open: number, depth: number): Value {
    const fields = new Map<string, Value>();
    for (const [from, to] of this.#parts(open)) {
      const key = this.tokens[from];
      if ((key?.kind !== 'name' && key?.kind !== 'string') || /^(?:\d+|__proto__)$/.test(key.text)) return undefined;
      if (to > from + 1 && !isMark(this.tokens[from + 1], ':')) return undefined;
      fields.set(key.text, this.#value(from + 2, to, depth));
    }
    return { fields: [...fields] };
  }
}

function single({ kind, text }: Token): Value {
  if (kind === 'string') return text;
  if (kind === 'number') return numberOf(text);
  if (kind === 'name') return Object.hasOwn(WORDS, text) ? WORDS[text] : undefined;
  const [, from, flags] = (kind === 'regexp' && /^\/(.*)\/(i?m?)$/.exec(text)) || [];
  return from === undefined ? undefined : { made: 'RegExp', from, flags };
}

function numberOf(text: string): number | undefined {
  return /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d\d?)?$/.test(text) ? Number(text) : undefined;
}

export function fieldsOf(value: Value): Map<string, Value> | undefined {
  return typeof value === 'object' && value !== null && 'fields' in value ? new Map(value.fields) : undefined;
}

export function itemsOf(value: Value): Value[] | undefined {
  return typeof value === 'object' && value !== null && 'items' in value ? value.items : undefined;
}

function isSteady(value: Value): value is Literal {
  const fields = fieldsOf(value);
  if (fields) return [...fields].every(([key, each]) => !UNSTEADY.test(key) && isSteady(each));
  return itemsOf(value)?.every(isSteady) ?? value !== undefined;
}

/** A filter without the conditions that cannot be evaluated beforehand. The result matches at least as much. */
export function filterOf(value: Value): Literal | undefined {
  const kept = [...(fieldsOf(value) ?? [])].filter(([key, each]) => !UNSTEADY.test(key) && isSteady(each));
  return kept.length > 0 ? { fields: kept as [string, Literal][] } : undefined;
}

/** A filter that finds a document which is about to be inserted: by its `_id`, or else by its plain values. */
export function likenessOf(document: Value): Literal | undefined {
  const plain = [...(fieldsOf(document) ?? [])].filter(
    ([key, value]) => !/^\$|\./.test(key) && value !== null && isSteady(value) && !fieldsOf(value) && !itemsOf(value),
  );
  const id = plain.filter(([key]) => key === '_id');
  const telling = (id.length > 0 ? id : plain) as [string, Literal][];
  return telling.length > 0
    ? { fields: telling.map(([key, value]) => [key, { fields: [['$eq', value]] }]) }
    : undefined;
}
