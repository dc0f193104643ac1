import { isLiteral, join, type Unknown, unknown } from '../arg.ts';
import { LIMITS } from '../limits.ts';
import { folderOf } from '../paths.ts';
import { NUMBER } from '../state.ts';
import type { Stream, Value } from '../stream.ts';
import type { BlockNode } from './tree.ts';

/** What is known of a PowerShell value. An `Unknown` is one text or number if it is `single`, and else anything. */
export type PsValue = Settled | Choice | Lazy;
export type Settled = null | boolean | number | Value | FileItem | Table | Block | List;

/** A file or folder, as `Get-Item` gives it. A `location` is as `Resolve-Path` gives it. */
export interface FileItem {
  kind: 'file';
  path: Value;
  location?: boolean;
}

/** A hash table or custom object, by keys in lower case. An `open` one may have other keys too. */
export interface Table {
  kind: 'table';
  entries: Map<string, { key: string; value: PsValue }>;
  open: boolean;
}

export interface Block {
  kind: 'block';
  node: BlockNode;
  /** `$PSScriptRoot` where the block was written. */
  root: PsValue;
}

export interface List {
  kind: 'list';
  items: PsValue[];
  /** Otherwise the list has any of these items, in any number and order. */
  exact: boolean;
  /** Surely an array. A pipeline that gives one object or none gives no array. */
  array: boolean;
}

interface Choice {
  kind: 'choice';
  options: (Settled | Lazy)[];
}

/** A value that costs a question, such as a file's text. Most are only passed on, so it is worked out on demand. */
export interface Lazy {
  kind: 'lazy';
  force(): PsValue;
  /** The value holds nothing but text. */
  text: boolean;
  /** What a program reads if the value is piped to it. */
  stream?: Stream;
}

type Kinded = Extract<PsValue, { kind: string }>;

const MOST_OPTIONS = 32;
const MOST_ARRAYS = 4;

export const ANY: Unknown = unknown('a computed value');
export const TEXT: Unknown = unknown('a computed text', { single: true });
export const NOTHING: List = { kind: 'list', items: [], exact: true, array: false };
export const SOME_TEXT: List = { kind: 'list', items: [TEXT], exact: false, array: false };
export const BOOLEAN: PsValue = { kind: 'choice', options: [true, false] };

export function is<Kind extends Kinded['kind']>(
  value: PsValue | undefined,
  kind: Kind,
): value is Extract<Kinded, { kind: Kind }> {
  return typeof value === 'object' && value?.kind === kind;
}

export function isText(value: PsValue | undefined): value is string | (Unknown & { single: true }) {
  return typeof value === 'string' || (is(value, 'unknown') && value.single === true);
}

export function fileItem(path: Value, location = false): FileItem {
  return { kind: 'file', path, location };
}

export function arrayOf(items: PsValue[], exact = true): PsValue {
  return items.length > 10 * LIMITS.items ? ANY : { kind: 'list', items, exact, array: true };
}

export function lazy(compute: () => PsValue, text: boolean, stream?: Stream): Lazy {
  let known: { value: PsValue } | undefined;
  const force = (): PsValue => {
    known ??= { value: compute() };
    return known.value;
  };
  return { kind: 'lazy', text, stream, force };
}

/** One of these values. It is the first itself if that covers the rest, which is how a loop's analysis converges. */
export function either(values: readonly PsValue[]): PsValue {
  if (values.length === 1) return values[0] as PsValue;
  const all = distinct(values.flatMap((value) => (is(value, 'choice') ? value.options : [value])));
  const arrays = all.filter((value) => is(value, 'list') && value.array) as List[];
  const unites = arrays.length > MOST_ARRAYS || (arrays.length > 1 && arrays.some(({ exact }) => !exact));
  const options = unites ? [...all.filter((value) => !arrays.includes(value as List)), unionOf(arrays)] : all;
  if (options.length <= 1) return options.length === 0 ? NOTHING : (options[0] as PsValue);
  if (options.length > MOST_OPTIONS) return ANY;
  const [first] = values;
  const covers = is(first, 'choice') && options.every((option) => first.options.includes(option));
  return covers ? first : { kind: 'choice', options };
}

export function optionsOf(value: PsValue): Settled[] {
  if (is(value, 'lazy')) return optionsOf(value.force());
  return is(value, 'choice') ? value.options.flatMap(optionsOf) : [value];
}

/** Applies a function without effects to whatever a value may be. */
export function derive(value: PsValue, compute: (option: Settled) => PsValue, keepsText = true): PsValue {
  if (is(value, 'lazy')) return lazy(() => derive(value.force(), compute), value.text && keepsText);
  return is(value, 'choice')
    ? either(value.options.map((option) => derive(option, compute, keepsText)))
    : compute(value);
}

/** The objects that a value sends down a pipeline. */
export function elementsOf(value: PsValue): Pick<List, 'items' | 'exact'> {
  const options = optionsOf(value);
  const [only] = options;
  if (options.length === 1 && is(only, 'list')) return only;
  const isOne = (option: Settled): boolean => !is(option, 'list') && !(is(option, 'unknown') && !option.single);
  if (options.every(isOne)) return { items: [either(options)], exact: true };
  return { items: distinct(options.flatMap((option) => (is(option, 'list') ? option.items : [option]))), exact: false };
}

/** The output of several statements, one after another. */
export function sequence(values: readonly PsValue[]): PsValue {
  const outputs = values.filter((value) => value !== NOTHING);
  const flatten = (): PsValue => {
    const parts = outputs.map(elementsOf);
    const [items, exact] = [parts.flatMap((part) => part.items), parts.every((part) => part.exact)];
    if (items.length <= (exact ? 1 : 0)) return items.length === 0 ? NOTHING : (items[0] as PsValue);
    return exact ? arrayOf(items) : some(arrayOf(items));
  };
  const [only] = outputs;
  if (outputs.length === 1 && is(only, 'lazy')) return lazy(flatten, only.text, only.stream);
  const holdsText = (value: PsValue): boolean =>
    is(value, 'choice')
      ? value.options.every(holdsText)
      : value === NOTHING || isText(value) || (is(value, 'lazy') && value.text);
  return outputs.some(isDeferred) ? lazy(flatten, outputs.every(holdsText)) : flatten();
}

/** Any of a value's objects, as after a filter. */
export function some(value: PsValue): PsValue {
  return derive(value, (option) => {
    const items = distinct(elementsOf(option).items);
    return items.length === 0 ? NOTHING : { kind: 'list', items, exact: false, array: false };
  });
}

/** A value as text. Whether it is text already is not checked by asking. */
export function toText(value: PsValue): PsValue {
  return derive(value, (option) => {
    if (!is(option, 'list')) return scalarText(option);
    if (!option.exact || option.items.some((item) => is(item, 'list'))) return TEXT;
    return concat(option.items.flatMap((item, at) => (at > 0 ? [' ', item] : [item])));
  });
}

/** Every text that a value may convert to. */
export function textsOf(value: PsValue): Value[] {
  return optionsOf(toText(value)) as Value[];
}

/** The texts of all the objects that a value may hold, as for a parameter that takes several. */
export function allTextsOf(value: PsValue): Value[] {
  return elementsOf(value).items.flatMap(textsOf);
}

/** A value's text, if it has just one and that is known. */
export function literalOf(value: PsValue | undefined): string | undefined {
  const [text, ...others] = value === undefined ? [] : textsOf(value);
  return others.length === 0 && isLiteral(text) ? text : undefined;
}

export function concat(parts: readonly PsValue[]): PsValue {
  const compute = (): PsValue => {
    let heads: Value[] = [''];
    for (const part of parts) {
      const texts = textsOf(part);
      const tails = heads.length * texts.length > MOST_OPTIONS ? [TEXT] : texts;
      heads = heads.flatMap((head) => tails.map((tail) => join(head, tail) as Value));
      if (heads.some((head) => isLiteral(head) && head.length > LIMITS.text)) return TEXT;
    }
    return either(heads);
  };
  return parts.some(isDeferred) ? lazy(compute, true) : compute();
}

/** Whether a condition holds, where that can be told without asking. */
export function truthOf(value: PsValue): boolean | undefined {
  if (typeof value !== 'object' || value === null) return Boolean(value);
  if (value.kind === 'choice') {
    const [truth, ...others] = value.options.map(truthOf);
    return others.every((other) => other === truth) ? truth : undefined;
  }
  if (value.kind === 'list') return value.exact && value.items.length !== 1 ? value.items.length > 0 : undefined;
  return value.kind === 'lazy' || value.kind === 'unknown' ? undefined : true;
}

/** One value that stands for any of these, when there are too many to follow. */
export function summaryOf(items: readonly PsValue[]): PsValue {
  const options = items.flatMap(optionsOf);
  const areFiles = options.every((option) => is(option, 'file') && !option.location);
  if (!areFiles && !options.every(isText)) return ANY;
  const roots = options.flatMap(textsOf).flatMap((text): readonly (string | undefined)[] => {
    if (!isLiteral(text)) return text.within ?? [text.prefix.startsWith('/') ? folderOf(text.prefix) : undefined];
    return text.startsWith('/') ? [/[*?[`]/.test(text) ? folderOf(text.replace(/[*?[`].*/s, '')) : text] : [undefined];
  });
  const path = roots.every(isLiteral)
    ? unknown('one of many paths', { single: true, within: [...new Set(roots)] })
    : TEXT;
  return areFiles ? fileItem(path) : path;
}

function isDeferred(value: PsValue): boolean {
  return is(value, 'lazy') || (is(value, 'choice') && value.options.some(isDeferred));
}

function scalarText(value: Exclude<Settled, List>): Value {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'number') return Number.isSafeInteger(value * 1024) ? String(value) : NUMBER;
  if (value === null || typeof value === 'string') return value ?? '';
  if (value.kind === 'unknown') return value.single ? value : unknown(value.source, { single: true });
  return value.kind === 'file' ? value.path : value.kind === 'block' ? value.node.source : TEXT;
}

function unionOf(arrays: readonly List[]): Settled {
  const items = distinct(arrays.flatMap((array) => array.items));
  return (
    arrays.find((array) => !array.exact && distinct(array.items).length === items.length) ??
    (arrayOf(items, false) as Settled)
  );
}

function distinct<Item extends PsValue>(values: readonly Item[]): Item[] {
  const kept = new Map<unknown, Item>();
  for (const value of values) {
    const key = is(value, 'file') || is(value, 'unknown') || typeof value === 'string' ? JSON.stringify(value) : value;
    if (!kept.has(key)) kept.set(key, value);
  }
  return [...kept.values()];
}
