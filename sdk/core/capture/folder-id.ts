import fs, { type BigIntStats } from 'node:fs';
import { quietly } from '../../system/errors.ts';

/** Tells a folder from another one at the same path, as in a clone on a second machine. A rename does not change it. */
export function folderId(folder: string): string | undefined {
  const stats = statsOf(folder);
  return stats && `${stats.ino}:${stats.birthtimeMs}`;
}

/** When the folder with this id was made, in milliseconds since 1970. 0 if that is not known. */
export function birthOf(id: string | undefined): number {
  return Number(id?.split(':')[1] ?? 0);
}

/** Some file systems number their inodes anew at each mount, and some give the time of the last change as the birth. */
export function mayBeSameFolder(id: string, folder: string): boolean {
  const stats = statsOf(folder);
  if (stats === undefined || Number(stats.birthtimeMs) === birthOf(id)) return true;
  return stats.birthtimeNs === stats.ctimeNs && id.startsWith(`${stats.ino}:`);
}

/** A link that was left at a moved folder's old path is not that folder. */
function statsOf(folder: string): BigIntStats | undefined {
  const stats = quietly(() => fs.lstatSync(folder, { bigint: true }));
  return stats?.isDirectory() ? stats : undefined;
}
