import { BSON } from 'mongodb';
import type { Literal, Made } from '../../../shared/kinds/mongodb/target.ts';

const [DOCUMENT, ARRAY, DATE] = [3, 4, 9];
/** Every value stays of the type that it was stored as. */
export const EXACT = { promoteValues: false, promoteLongs: false, bsonRegExp: true } as const;

/** The fields of a document, in order, each as the bytes of its type, name and value. */
export function elementsOf(document: Buffer): Map<string, Buffer> {
  return new Map(
    Array.from(BSON.onDemand.parseToElements(document), ([, name, nameLength, value, length]) => [
      document.toString('utf8', name, name + nameLength),
      document.subarray(name - 1, value + length),
    ]),
  );
}

export function documentOf(elements: Iterable<Buffer>): Buffer {
  const document = Buffer.concat([Buffer.alloc(4), ...elements, Buffer.alloc(1)]);
  document.writeInt32LE(document.length);
  return document;
}

/** Decodes to a Map, which serialises to the same bytes again. A plain object would move numeric keys first. */
export function decode(document: Buffer): Map<string, unknown> {
  return new Map(Array.from(elementsOf(document), ([name, element]) => [name, decodeElement(element)]));
}

export function decodeElement(element: Buffer): unknown {
  const [type] = element;
  const value = element.subarray(element.indexOf(0) + 1);
  if (type === DOCUMENT) return decode(value);
  if (type === ARRAY) return [...decode(value).values()];
  if (type === DATE && value.length === 8) return dateOf(Number(value.readBigInt64LE()));
  return BSON.deserialize(documentOf([Buffer.from([type as number, 0x76, 0]), value]), EXACT).v;
}

/** BSON dates have a wider range than JavaScript's, and the maximum often means "never". */
function dateOf(time: number): Date {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? Object.assign(date, { getTime: () => time }) : date;
}

/** Extended JSON that names every type. */
export function spell(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spell).join()}]`;
  if (!(value instanceof Map)) return BSON.EJSON.stringify(value ?? null, { relaxed: false });
  return `{${Array.from(value, ([name, each]) => `${JSON.stringify(name)}:${spell(each)}`).join()}}`;
}

export function unspell(text: string): unknown {
  return BSON.EJSON.parse(text, { relaxed: false });
}

const MAKERS: Record<Made, (from: string, flags?: string) => unknown> = {
  ObjectId: (from) => new BSON.ObjectId(from),
  Date: (from) => new Date(from),
  Int32: (from) => new BSON.Int32(from),
  Long: (from) => BSON.Long.fromString(from),
  Double: (from) => new BSON.Double(Number(from)),
  Decimal128: (from) => BSON.Decimal128.fromString(from),
  UUID: (from) => new BSON.UUID(from),
  RegExp: (from, flags) => new BSON.BSONRegExp(from, flags),
};

export function ofLiteral(literal: Literal): unknown {
  if (typeof literal !== 'object' || literal === null) return literal;
  if ('items' in literal) return literal.items.map(ofLiteral);
  if ('made' in literal) return MAKERS[literal.made](literal.from, literal.flags);
  return Object.fromEntries(literal.fields.map(([name, value]) => [name, ofLiteral(value)]));
}
