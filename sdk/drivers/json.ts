import type * as z from 'zod';
import { InvalidInput, parse } from '../../shared/protocol/parse.ts';
import type { Json } from './driver.ts';

/** JSON as servers send it: of any shape, and with numbers that must come back to the digit. */

export type JsonObject = { [key: string]: Json | undefined };

/** Starts a string that stands for a number with more digits than JavaScript keeps, as many ids have. */
const DIGITS = '\0#';

export function parseJson(text: string): Json {
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.]{15,}(?:[eE][+-]?\d+)?/g;
  const safe = text.replace(tokens, (token) => (token.startsWith('"') ? token : JSON.stringify(DIGITS + token)));
  return JSON.parse(safe.replace(/^\uFEFF/, ''));
}

/**
 * A program's answer, whole and in its own order, once it is known to have the fields that `shape` names. The JSON
 * parser's own message quotes the text, which may hold a secret.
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
  return JSON.stringify(value, null, indent).replace(/(?<!\\)"\\u0000#([-+\d.eE]+)"/g, '$1');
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
