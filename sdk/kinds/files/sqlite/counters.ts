import { readXattr, writeXattr } from '../../../system/disk/syscalls.ts';
import { quietly } from '../../../system/errors.ts';

/**
 * A database's header has counters by which open connections notice that their caches are stale. A restore through
 * SQLite must move them on, so its result would never equal the backup. An extended attribute notes which saved counters
 * the new ones stand for, and the database reads with those. Any values make a valid file.
 */

const ATTRIBUTE = 'user.unregret.counters';
/** The change counter, the schema cookie, and the change counter and library version of the last write. */
const FIELDS = [
  [24, 28],
  [40, 44],
  [92, 100],
] as const;
const COUNTER_BYTES = 16;

export function noteCounters(path: string, written: Buffer, saved: Buffer): void {
  // On a disk without extended attributes the database merely reads back as different.
  quietly(() =>
    writeXattr(path, ATTRIBUTE, Buffer.concat([countersOf(written), countersOf(saved)]).toString('base64')),
  );
}

/**
 * Returns a function that puts the saved counters into a header that still has the written ones, if a restore noted
 * them.
 */
export function notedCounters(path: string): ((header: Buffer) => void) | undefined {
  const note = readXattr(path, ATTRIBUTE);
  if (note?.length !== 2 * COUNTER_BYTES) return undefined;
  return (header) => {
    if (!countersOf(header).equals(note.subarray(0, COUNTER_BYTES))) return;
    let at = COUNTER_BYTES;
    for (const [start, end] of FIELDS) at += note.copy(header, start, at, at + end - start);
  };
}

function countersOf(header: Buffer): Buffer {
  return Buffer.concat(FIELDS.map(([start, end]) => header.subarray(start, end)));
}
