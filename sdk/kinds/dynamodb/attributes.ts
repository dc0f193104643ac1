import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import type { KeyAttributes } from '../../../shared/kinds/dynamodb/target.ts';
import { canonical } from '../common/aws/canonical.ts';

export type Attributes = Record<string, AttributeValue>;
/** The key's attributes, each with its type. */
export type KeySchema = [name: string, type: 'S' | 'N' | 'B'][];

/** An item as the aws CLI's JSON, with its fields and sets in order. */
export function encodeItem(item: Attributes): Buffer {
  const plain = convert(item, (bytes) => Buffer.from(bytes as Uint8Array).toString('base64'));
  return Buffer.from(`${JSON.stringify(canonical(plain), null, 1)}\n`);
}

export function decodeItem(text: string): Attributes {
  return convert(JSON.parse(text), (base64) => Buffer.from(base64 as string, 'base64'));
}

function convert(item: Attributes, binary: (value: unknown) => unknown): Attributes {
  function one(value: AttributeValue): unknown {
    if (value.M) return { M: convert(value.M, binary) };
    if (value.L) return { L: value.L.map(one) };
    if (value.B) return { B: binary(value.B) };
    if (value.BS) return { BS: value.BS.map(binary).sort() };
    if (value.SS) return { SS: value.SS.toSorted() };
    return value.NS ? { NS: value.NS.toSorted() } : value;
  }
  return Object.fromEntries(Object.entries(item).map(([name, value]) => [name, one(value)])) as Attributes;
}

/** An item's key as text: `id=S:a1&at=N:7`. */
export function nameOf(item: Attributes, schema: KeySchema): string {
  const parts = schema.map(([name, type]) => {
    const value = item[name]?.[type] ?? '';
    return `${escaped(name)}=${type}:${escaped(typeof value === 'string' ? value : Buffer.from(value).toString('base64'))}`;
  });
  return parts.join('&');
}

export function keyOfName(name: string): Attributes {
  const attributes = name.split('&').map((part) => {
    const [attribute = '', typed = ''] = part.split('=').map(decodeURIComponent);
    const [type, text] = [typed.charAt(0), typed.slice(2)];
    return [attribute, { [type]: type === 'B' ? Buffer.from(text, 'base64') : text }];
  });
  return Object.fromEntries(attributes);
}

function escaped(text: string): string {
  return text.replace(/[%&=\p{Cc}]/gu, encodeURIComponent);
}

export function fits(key: Attributes, schema: KeySchema): boolean {
  return schema.every(([name, type]) => key[name]?.[type]?.length);
}

/** The names of the items that a call may mean. A setting decides whether the CLI takes binary as base64 or as text. */
export function namesGiven(given: KeyAttributes, schema: KeySchema): string[] {
  const readings = (['base64', 'utf8'] as const).map((encoding) => {
    const attributes = Object.entries(given).map(([name, value]) => [
      name,
      value.B ? { B: Buffer.from(value.B, encoding) } : value,
    ]);
    return Object.fromEntries(attributes) as Attributes;
  });
  return readings.filter((key) => fits(key, schema)).map((key) => nameOf(key, schema));
}
