import { randomUUID } from 'node:crypto';
import fs, { type BigIntStats } from 'node:fs';
import { closeFile, openFile } from '../../../system/disk/descriptors.ts';
import { lstat } from '../../../system/disk/paths.ts';
import { clone, type Stamping } from '../../../system/disk/syscalls.ts';
import { GapError } from '../../../system/gap-error.ts';
import type { Content } from '../../driver.ts';

/** Read buffer size, small enough that a piece is still in the CPU cache when it is used. */
const PIECE_BYTES = 256 << 10;
const WORTH_A_CLONE_BYTES = 4 << 20;

/**
 * Two writes within one tick of the file system's clock leave the same times. A file that changed this recently gets
 * no stamp, and is read again next time. Some file systems count in whole seconds, or in two.
 */
export const SETTLED_MILLISECONDS = { fine: 100, coarse: 3000 };

/** Reads files, one at a time, through one buffer. */
export class FileReader {
  #buffer: Buffer | undefined;

  constructor(private readonly ownFolder: string) {}

  content(path: string, stats: BigIntStats, stamp = stampIfSettled(stats)): Content {
    return { size: Number(stats.size), stamp, open: () => this.#pieces(path, stats) };
  }

  *#pieces(path: string, stats: BigIntStats): Iterable<Uint8Array> {
    this.#buffer ??= Buffer.allocUnsafe(PIECE_BYTES);
    const cloned = this.#cloneOf(path, stats);
    const descriptor = cloned ?? openFile(path, stats);
    try {
      // Stop at the file's original length, or a busy log would never end.
      for (let at = 0, length = -1; at < stats.size && length !== 0; at += length) {
        length = fs.readSync(descriptor, this.#buffer, 0, Math.min(Number(stats.size) - at, PIECE_BYTES), at);
        yield this.#buffer.subarray(0, length);
      }
      if (cloned === undefined && stampOf(fs.fstatSync(descriptor, { bigint: true })) !== stampOf(stats)) {
        throw new GapError('unstable', 'it changed while it was read');
      }
    } finally {
      if (cloned === undefined) closeFile(descriptor, stats);
      else fs.closeSync(cloned);
    }
  }

  /** A descriptor of a clone that has no name, so that a program may go on writing to a large file while it is read. */
  #cloneOf(path: string, stats: BigIntStats): number | undefined {
    if (stats.size < WORTH_A_CLONE_BYTES || this.ownFolder === '') return undefined;
    const copy = `${this.ownFolder}/cache/${randomUUID()}.clone`;
    if (!clone(path, copy)) return undefined;
    try {
      const now = lstat(path);
      return now && stampOf(now) === stampOf(stats) ? fs.openSync(copy, 'r') : undefined;
    } finally {
      fs.rmSync(copy);
    }
  }
}

export function isSettled({ ctimeNs, ctimeMs }: BigIntStats): boolean {
  return Date.now() - Number(ctimeMs) > SETTLED_MILLISECONDS[ctimeNs % 1_000_000n === 0n ? 'coarse' : 'fine'];
}

export function stampIfSettled(stats: BigIntStats): string | undefined {
  return isSettled(stats) ? stampOf(stats) : undefined;
}

/** No program can set the change time, so equal stamps mean equal bytes. */
export function stampOf({ ino, size, mtimeNs, ctimeNs }: Stamping): string {
  return `${ino}:${size}:${mtimeNs}:${ctimeNs}`;
}
