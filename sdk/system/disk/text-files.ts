import { closeSync, constants, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { nameFromBytes } from '../../../shared/format/names.ts';
import { LIMITS } from '../../../shared/shell/limits.ts';
import { quietly } from '../errors.ts';
import { native } from './paths.ts';

export function readableText(path: string): string | undefined {
  return quietly(() => textIn(path));
}

/** The text of a regular file, unless it is binary or too long to plan with. */
export function textIn(path: string): string | undefined {
  // Check the type first: merely opening a device or a pipe can change it, or block.
  const stats = statSync(native(path));
  if (!stats.isFile() || stats.size > LIMITS.text) return undefined;
  // Read one extra byte to detect a file that is longer than its reported size, as those in /proc are.
  const bytes = bytesAt(path, 0, stats.size + 1);
  return bytes.length > stats.size || bytes.includes(0) ? undefined : nameFromBytes(bytes);
}

/** A small file, byte for byte as Latin-1. Empty if it cannot be read. */
export function textAt(path: string): string {
  return quietly(() => (statSync(native(path)).isFile() ? readFileSync(native(path), 'latin1') : '')) ?? '';
}

/** Up to `length` bytes of a file. Opening does not block, should the file be a pipe. */
export function bytesAt(path: string, position: number, length: number): Buffer {
  const file = openSync(native(path), constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return readAt(file, length, position);
  } finally {
    closeSync(file);
  }
}

/** Up to `length` bytes of an open file. */
export function readAt(descriptor: number, length: number, position: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
}
