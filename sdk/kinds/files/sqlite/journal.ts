import fs from 'node:fs';
import { nameFromBytes } from '../../../../shared/format/names.ts';
import { native } from '../../../system/disk/paths.ts';
import { readAt } from '../../../system/disk/text-files.ts';
import { ifPresent } from '../../../system/own-files.ts';
import type { Log } from './log.ts';

/**
 * SQLite's rollback journal, as its file format documents it: segments of a header and the pages that a transaction has
 * overwritten. A journal with a header is "hot": the next program to open the database puts those pages back.
 */

const MAGIC = Buffer.from('d9d505f920a163d7', 'hex');
const HEADER_BYTES = 28;
const LONGEST_NAME = 4096;

type Read = (length: number, position: number) => Buffer;

export function isHotJournal(path: string): boolean {
  const journal = openHot(path);
  journal?.close();
  return journal !== undefined;
}

export function readJournal(path: string): Log | undefined {
  const journal = openHot(path);
  if (journal === undefined) return undefined;
  const { read, close } = journal;
  const header = read(HEADER_BYTES, 0);
  const pageSize = header.readUInt32BE(24);
  const offsets = savedPages(read, header.readUInt32BE(20), pageSize);
  return {
    size: header.readUInt32BE(16) * pageSize,
    layOver(piece, start) {
      for (let at = 0; at < piece.length; at += pageSize) {
        const offset = offsets.get((start + at) / pageSize + 1);
        if (offset !== undefined) read(pageSize, offset).copy(piece, at);
      }
    },
    close,
  };
}

function openHot(path: string): { read: Read; close(): void } | undefined {
  const stats = fs.existsSync(native(path)) ? fs.statSync(native(path), { throwIfNoEntry: false }) : undefined;
  if (!stats?.isFile() || stats.size < HEADER_BYTES) return undefined;
  const descriptor = ifPresent(() => fs.openSync(native(path), 'r'));
  if (descriptor === undefined) return undefined;
  const read: Read = (length, position) => readAt(descriptor, length, position);
  const close = (): void => fs.closeSync(descriptor);
  const header = read(HEADER_BYTES, 0);
  const isSize = (at: number): boolean => header.readUInt32BE(at) >= 32 && header.readUInt32BE(at) <= 65_536;
  if (isHeader(header) && isSize(20) && isSize(24) && !isCommitted(read, stats.size)) return { read, close };
  close();
  return undefined;
}

function isHeader(bytes: Buffer): boolean {
  return bytes.length === HEADER_BYTES && bytes.subarray(0, MAGIC.length).equals(MAGIC);
}

/** A transaction over several databases commits by removing a file that each of their journals names at its end. */
function isCommitted(read: Read, size: number): boolean {
  const trailer = read(16, size - 16);
  const length = trailer.subarray(8).equals(MAGIC) ? trailer.readUInt32BE(0) : 0;
  if (length === 0 || length > Math.min(LONGEST_NAME, size - 16)) return false;
  return !fs.existsSync(native(nameFromBytes(read(length, size - 16 - length))));
}

/** Where each page's old version is. The journal ends at the first record whose checksum is wrong. */
function savedPages(read: Read, sectorSize: number, pageSize: number): Map<number, number> {
  const offsets = new Map<number, number>();
  for (let position = 0; ; position = Math.ceil(position / sectorSize) * sectorSize) {
    const header = read(HEADER_BYTES, position);
    if (!isHeader(header)) return offsets;
    position += sectorSize;
    for (let left = header.readUInt32BE(8); left > 0; left--, position += pageSize + 8) {
      const record = read(pageSize + 8, position);
      if (record.length < pageSize + 8) return offsets;
      let checksum = header.readUInt32BE(12);
      for (let at = pageSize - 200; at > 0; at -= 200) checksum = (checksum + record.readUInt8(4 + at)) >>> 0;
      if (checksum !== record.readUInt32BE(4 + pageSize)) return offsets;
      offsets.set(record.readUInt32BE(0), position + 4);
    }
  }
}
