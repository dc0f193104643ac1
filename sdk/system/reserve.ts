import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { writeWhole } from './own-files.ts';

/**
 * Size of a file that reserves disk space for unregret. A call that fills the disk can be undone only if there is still
 * room to record what it changed.
 */

const RESERVE_BYTES = 1 << 20;

export function keepReserve(ownFolder: string): void {
  const file = path.join(ownFolder, 'reserve');
  try {
    if (fs.existsSync(file) || roomIn(ownFolder) < 4 * RESERVE_BYTES) return;
    // Use random bytes, since zeros take no space on a compressing file system.
    writeWhole(file, randomBytes(RESERVE_BYTES), { durable: false });
  } catch {
    // The reserve is best effort, and never stops a call.
  }
}

export function spendReserveIfFull(ownFolder: string): void {
  try {
    if (roomIn(ownFolder) < RESERVE_BYTES) fs.rmSync(path.join(ownFolder, 'reserve'), { force: true });
  } catch {
    // unregret's folder does not exist yet.
  }
}

function roomIn(folder: string): number {
  const { bavail, bsize } = fs.statfsSync(folder);
  return bavail * bsize;
}
