import { closeSync, constants, fstatSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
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
  if (!statSync(native(path)).isFile()) return undefined;
  const file = openSync(native(path), constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const { size } = fstatSync(file);
    if (size > LIMITS.text) return undefined;
    // Read one extra byte to detect a file that is longer than its reported size, as those in /proc are.
    const bytes = Buffer.alloc(size + 1);
    const length = readSync(file, bytes, 0, bytes.length, 0);
    return length > size || bytes.subarray(0, length).includes(0)
      ? undefined
      : nameFromBytes(bytes.subarray(0, length));
  } finally {
    closeSync(file);
  }
}

/** A small file, byte for byte as Latin-1. Empty if it cannot be read. */
export function textAt(path: string): string {
  return quietly(() => (statSync(native(path)).isFile() ? readFileSync(native(path), 'latin1') : '')) ?? '';
}
