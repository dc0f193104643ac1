import { nameFromBytes, nameToBytes } from '../../../../shared/format/names.ts';
import { SYSTEM_XATTRS, type Xattrs } from '../../../system/disk/syscalls.ts';

/**
 * The extended headers of the pax format. Tar libraries read them as text and round their times, which would change
 * names that are not UTF-8, binary attributes and nanoseconds. So they are kept as bytes here.
 */
export type Records = Map<string, Buffer>;

const XATTR = 'SCHILY.xattr.';
const NANOSECONDS = 1_000_000_000n;

/** Each record is `LENGTH KEY=VALUE\n`, and its length counts all of that. */
export function decodeRecords(body: Buffer): Records {
  const records: Records = new Map();
  for (let at = 0; at < body.length; ) {
    const [space, equals] = [body.indexOf(' ', at), body.indexOf('=', at)];
    const end = at + Number(body.toString('latin1', at, space));
    if (!(at < space && space < equals && equals < end && end <= body.length)) {
      throw new Error('tar wrote an extended header that cannot be read');
    }
    records.set(nameFromBytes(body.subarray(space + 1, equals)), body.subarray(equals + 1, end - 1));
    at = end;
  }
  return records;
}

export function encodeRecords(records: Iterable<[key: string, value: Uint8Array]>): Buffer {
  const encoded = Array.from(records, ([key, value]) => {
    const rest = Buffer.concat([nameToBytes(` ${key}=`), value, Buffer.from('\n')]);
    const length = rest.length + String(rest.length + String(rest.length).length).length;
    return Buffer.concat([Buffer.from(String(length)), rest]);
  });
  return Buffer.concat(encoded);
}

export function xattrsOf(records: Records): Xattrs | undefined {
  const unescaped = (key: string): string => key.replace(/%[2-7][\dA-F]/g, decodeURIComponent);
  const xattrs = [...records]
    .filter(([key]) => key.startsWith(XATTR))
    .map(([key, value]) => [unescaped(key.slice(XATTR.length)), value.toString('base64')] as const)
    .filter(([name]) => !SYSTEM_XATTRS.test(name))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return xattrs.length > 0 ? Object.fromEntries(xattrs) : undefined;
}

export function xattrRecords(xattrs: Xattrs = {}): [key: string, value: Uint8Array][] {
  return Object.entries(xattrs).map(([name, value]) => [
    XATTR + name.replace(/[%=]/g, encodeURIComponent),
    Buffer.from(value, 'base64'),
  ]);
}

/** From seconds with a decimal fraction, as pax and `stat` print them. */
export function nanosecondsOf(decimal: string): string {
  const [, seconds, fraction = ''] = /^(-?\d+)(?:\.(\d*))?$/.exec(decimal) ?? [];
  if (seconds === undefined) throw new Error('the other side gave a time that is no number');
  return String(BigInt(seconds + fraction.padEnd(9, '0').slice(0, 9)));
}

export function decimalOf(nanoseconds: string): string {
  const size = BigInt(nanoseconds.replace('-', ''));
  return `${nanoseconds.startsWith('-') ? '-' : ''}${size / NANOSECONDS}.${String(size % NANOSECONDS).padStart(9, '0')}`;
}
