import type * as z from 'zod';
import { withoutMark } from '../../../shared/format/text.ts';
import { InvalidInput, parse } from '../../../shared/protocol/parse.ts';
import type { Json } from '../driver.ts';

/** JSON as servers send it: of any shape, and with numbers that must come back to the digit. */

export type JsonObject = { [key: string]: Json | undefined };

/** Prefix of a string that encodes a number too long for JavaScript, as many ids are. */
const DIGITS = '\0#';

/** Matches quotes and escapes singly: a pattern for whole strings would overflow the stack on millions of escapes. */
const TOKENS = /\\.|"|(-?\d[\d.]{15,}(?:[eE][+-]?\d+)?)/g;

export function parseJson(text: string): Json {
  return JSON.parse(withoutLongNumbers(withoutMark(text)));
}

/** Puts a string in place of each long number, for a parser that would round it. */
export function withoutLongNumbers(text: string): string {
  let safe = '';
  let copied = 0;
  let inString = false;
  for (const { 0: token, 1: digits, index } of text.matchAll(TOKENS)) {
    if (token === '"') inString = !inString;
    if (inString || digits === undefined) continue;
    safe += text.slice(copied, index) + JSON.stringify(DIGITS + digits);
    copied = index + digits.length;
  }
  return safe + text.slice(copied);
}

/**
 * Parses a program's JSON answer, checks it against `shape`, and returns it unchanged. Hides the JSON parser's error,
 * which quotes the text and so may hold a secret.
 */
export function readJson<Shape extends z.ZodType>(shape: Shape, text: string, what: string): z.input<Shape> {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch {
    throw new InvalidInput(`${what} is not JSON`);
  }
  parse(shape, value, what);
  return value as z.input<Shape>;
}

export function writeJson(value: Json | object, indent?: number): string {
  return withLongNumbers(JSON.stringify(value, null, indent));
}

/** Turns the strings that stand for numbers back into numbers, in JSON that something else has written. */
export function withLongNumbers(json: string): string {
  return json.replace(/(?<!\\)"\\u0000#([-+\d.eE]+)"/g, '$1');
}

export function isLongNumber(value: Json): boolean {
  return typeof value === 'string' && value.startsWith(DIGITS);
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A name or a number as text. Anything else is the empty string. */
export function text(value: Json | undefined): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value).replace(DIGITS, '') : '';
}

export function object(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

export function objects(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** The fields that a space-separated list names. */
export function pick(record: JsonObject, names: string): JsonObject {
  const wanted = names.split(/\s+/);
  return without(record, (name) => !wanted.includes(name));
}

export function without(record: JsonObject, unwanted: (name: string) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(record).filter(([name, value]) => value !== undefined && !unwanted(name)));
}
