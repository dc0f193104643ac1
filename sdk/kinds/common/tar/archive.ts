import { Header, type HeaderData } from 'tar/header';
import { nameFromBytes, nameToBytes } from '../../../../shared/format/names.ts';
import type { FileMeta } from '../file-meta.ts';
import type { Bytes } from './bytes.ts';
import { decimalOf, decodeRecords, encodeRecords, nanosecondsOf, type Records, xattrRecords, xattrsOf } from './pax.ts';

const BLOCK = 512;
const MOST_EXTENSION_BYTES = 16 << 20;
const ZEROS = Buffer.alloc(1 << 20);

export const END_OF_ARCHIVE = ZEROS.subarray(0, 2 * BLOCK);

const TYPES: Partial<Record<Header['type'], FileMeta['type']>> = {
  File: 'file',
  Directory: 'folder',
  SymbolicLink: 'link',
  FIFO: 'fifo',
};

export interface Member {
  path: string;
  meta: FileMeta;
  size: number;
  /** Can be read once, and only until the next member is asked for. */
  open(): AsyncIterable<Uint8Array>;
}

/** The members of any number of archives that follow each other, whose names start at the root. */
export async function* members(bytes: Bytes): AsyncIterable<Member> {
  let records: Records = new Map();
  for (let block = await bytes.take(BLOCK); block.length > 0; block = await bytes.take(BLOCK)) {
    const header = new Header(block);
    if (header.nullBlock) continue;
    if (!header.cksumValid) throw new Error('tar wrote something that is no archive');
    const start = bytes.position;
    const stored = countOf(records.get('size') ?? header.size ?? 0);
    const type = TYPES[header.type];

    if (/^(ExtendedHeader|NextFile)/.test(header.type)) {
      if (stored > MOST_EXTENSION_BYTES) throw new Error('tar wrote an extended header that is too large');
      const body = await bytes.take(stored);
      if (header.type === 'ExtendedHeader') records = decodeRecords(body);
      else records.set(header.type === 'NextFileHasLongPath' ? 'path' : 'linkpath', untilNul(body));
    } else {
      const holes = records.has('GNU.sparse.realsize');
      const size = holes ? countOf(records.get('GNU.sparse.realsize')) : stored;
      const open = (): AsyncIterable<Uint8Array> => {
        if (bytes.position !== start) throw new Error('its content has already gone by');
        return holes ? sparse(bytes, size) : bytes.pieces(size);
      };
      if (type) yield { path: pathOf(header, block, records), meta: metaOf(type, header, block, records), size, open };
      records = new Map();
    }
    await bytes.skipTo(start + stored + padding(stored).length);
  }
}

/** All that comes before a file's content in an archive. */
export function fileHeader(path: string, { mode, uid, gid, mtime, xattrs }: FileMeta, size: number): Buffer {
  const texts = { hdrcharset: 'BINARY', path: path.slice(1), mtime: decimalOf(mtime), size, uid, gid };
  const records = encodeRecords([
    ...Object.entries(texts).map(([key, text]): [string, Uint8Array] => [key, nameToBytes(String(text))]),
    ...xattrRecords(xattrs),
  ]);
  const whole = new Date(Math.max(0, Number(BigInt(mtime) / 1_000_000n)));
  return Buffer.concat([
    blockOf({ type: 'ExtendedHeader', path: 'PaxHeader', mode: 0o600, uid: 0, gid: 0, size: records.length }),
    records,
    padding(records.length),
    // Use an impossible name, so that a tar without pax support fails.
    blockOf({ type: 'File', path: 'dev/null/pax', mode, uid, gid, size, mtime: whole }),
  ]);
}

export function padding(size: number): Buffer {
  return ZEROS.subarray(0, (BLOCK - (size % BLOCK)) % BLOCK);
}

export function* zeros(count: number): Iterable<Buffer> {
  for (let left = count; left > 0; left -= ZEROS.length) yield ZEROS.subarray(0, left);
}

function blockOf(data: HeaderData): Buffer {
  const block = Buffer.alloc(BLOCK);
  new Header({ mtime: new Date(0), ...data }).encode(block);
  return block;
}

function pathOf(header: Header, block: Buffer, records: Records): string {
  const long = records.get('GNU.sparse.name') ?? records.get('path');
  const raw = long ?? (header.path?.includes('\ufffd') ? untilNul(block.subarray(0, 100)) : undefined);
  return `/${raw ? nameFromBytes(raw) : header.path}`.replace(/^\/\.\//, '/').replace(/\/$/, '');
}

function metaOf(type: FileMeta['type'], header: Header, block: Buffer, records: Records): FileMeta {
  const meta: FileMeta = {
    type,
    mode: (header.mode ?? 0) & 0o7777,
    uid: countOf(records.get('uid') ?? header.uid ?? 0),
    gid: countOf(records.get('gid') ?? header.gid ?? 0),
    mtime: nanosecondsOf(String(records.get('mtime') ?? Number(header.mtime ?? 0) / 1000)),
    xattrs: xattrsOf(records),
  };
  if (type === 'link') meta.target = nameFromBytes(records.get('linkpath') ?? untilNul(block.subarray(157, 257)));
  return meta;
}

function countOf(field: Buffer | number | undefined): number {
  const count = Number(field);
  if (Number.isSafeInteger(count) && count >= 0) return count;
  throw new Error('tar wrote a size or an owner that is no whole number');
}

function untilNul(field: Buffer): Buffer {
  return field.includes(0) ? field.subarray(0, field.indexOf(0)) : field;
}

/** BSD tar stores a file with holes as lines of numbers (a count, then each run's offset and length), and the runs. */
async function* sparse(bytes: Bytes, size: number): AsyncIterable<Uint8Array> {
  const numbers: number[] = [];
  for (let partial = ''; numbers.length <= 2 * (numbers[0] ?? 0); ) {
    const block = await bytes.take(BLOCK);
    if (block.length < BLOCK) throw new Error('the archive ended early');
    const lines = (partial + block.toString('latin1')).split('\n');
    partial = lines.pop() ?? '';
    numbers.push(...lines.map(Number));
  }
  let end = 0;
  for (let run = 0; run < (numbers[0] ?? 0); run++) {
    const [offset, length] = [countOf(numbers[1 + 2 * run]), countOf(numbers[2 + 2 * run])];
    if (offset < end || offset + length > size) throw new Error('tar wrote a map of holes that does not fit its file');
    yield* zeros(offset - end);
    yield* bytes.pieces(length);
    end = offset + length;
  }
  yield* zeros(size - end);
}
