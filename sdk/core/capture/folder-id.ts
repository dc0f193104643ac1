import fs from 'node:fs';
import { ifPresent } from '../../system/own-files.ts';

/** Tells a folder from another one at the same path, as in a clone on a second machine. */
export function folderId(folder: string): string | undefined {
  const stats = ifPresent(() => fs.statSync(folder, { bigint: true }));
  return stats && `${stats.ino}:${stats.birthtimeMs}`;
}
