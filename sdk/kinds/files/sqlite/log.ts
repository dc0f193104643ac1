import fs from 'node:fs';
import { native } from '../../../system/disk/paths.ts';
import { readAt } from '../../../system/disk/text-files.ts';
import { ifPresent } from '../../../system/own-files.ts';

/** SQLite's write-ahead log, as its file format documents it: a header, then frames of one page each. */

const HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const MAGIC = { littleEndian: 0x377f0682, bigEndian: 0x377f0683 };

export interface Log {
  /** The length of the database after the last commit, if the log holds one. */
  size?: number;
  /** Replaces the pages of this piece of the database that the log has newer versions of. */
  layOver(piece: Buffer, start: number): void;
  close(): void;
}

export function readLog(path: string): Log | undefined {
  const descriptor = ifPresent(() => fs.openSync(native(path), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));
  if (descriptor === undefined) return undefined;
  const read = (length: number, position: number): Buffer => readAt(descriptor, length, position);
  const header = read(HEADER_BYTES, 0);
  const { offsets, pages, pageSize } = committedFrames(header, read);
  // A log restarts only after all of it has reached the database, which then has the same pages.
  const restarted = (): boolean => !read(HEADER_BYTES, 0).equals(header);
  const usable = pages > 0 && !restarted();
  return {
    size: usable ? pages * pageSize : undefined,
    layOver(piece, start) {
      for (let at = 0; usable && at < piece.length; at += pageSize) {
        const offset = offsets.get((start + at) / pageSize + 1);
        const page = offset === undefined ? undefined : read(pageSize, offset);
        if (page && !restarted()) page.copy(piece, at);
      }
    },
    close: () => fs.closeSync(descriptor),
  };
}

/** Where each page's newest committed version is. The log ends at the first frame whose salt or checksum is wrong. */
function committedFrames(
  header: Buffer,
  read: (length: number, position: number) => Buffer,
): { offsets: Map<number, number>; pages: number; pageSize: number } {
  const found = { offsets: new Map<number, number>(), pages: 0, pageSize: 0 };
  if (header.length < HEADER_BYTES || !Object.values(MAGIC).includes(header.readUInt32BE(0))) return found;
  const checksum = new Checksum(header.readUInt32BE(0) === MAGIC.littleEndian);
  found.pageSize = header.readUInt32BE(8);
  if (!checksum.add(header.subarray(0, 24)).matches(header.subarray(24)) || found.pageSize > 65_536) return found;

  const frameBytes = FRAME_HEADER_BYTES + found.pageSize;
  const uncommitted: [page: number, offset: number][] = [];
  for (let position = HEADER_BYTES; ; position += frameBytes) {
    const frame = read(frameBytes, position);
    if (frame.length < frameBytes || !frame.subarray(8, 16).equals(header.subarray(16, 24))) return found;
    if (!checksum.add(frame.subarray(0, 8)).add(frame.subarray(FRAME_HEADER_BYTES)).matches(frame.subarray(16)))
      return found;
    uncommitted.push([frame.readUInt32BE(0), position + FRAME_HEADER_BYTES]);
    if (frame.readUInt32BE(4) === 0) continue;
    found.pages = frame.readUInt32BE(4);
    for (const [page, offset] of uncommitted.splice(0)) found.offsets.set(page, offset);
  }
}

class Checksum {
  #first = 0;
  #second = 0;

  constructor(private readonly littleEndian: boolean) {}

  add(bytes: Buffer): this {
    const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let at = 0; at + 8 <= bytes.length; at += 8) {
      this.#first = (this.#first + words.getUint32(at, this.littleEndian) + this.#second) >>> 0;
      this.#second = (this.#second + words.getUint32(at + 4, this.littleEndian) + this.#first) >>> 0;
    }
    return this;
  }

  matches(stored: Buffer): boolean {
    return stored.readUInt32BE(0) === this.#first && stored.readUInt32BE(4) === this.#second;
  }
}
