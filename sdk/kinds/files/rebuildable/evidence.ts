import { child } from '../../../system/disk/paths.ts';

/** The `lstat` result of a path. Times are in milliseconds. */
export interface Entry {
  type: 'file' | 'folder' | 'other';
  size: number;
  links: number;
  modified: number;
  changed: number;
}

/** A disk, here or beyond a door. Whatever cannot be read is `undefined`, and so proves nothing. */
export interface Evidence {
  names(folder: string): string[] | undefined;
  entry(path: string): Entry | undefined;
  text(file: string): string | undefined;
}

/** A folder that a tool can make again. */
export interface Rebuildable {
  /** For a person: "`npm ci` in /app installs it again". */
  how: string;
  /** The paths in it that the tool would not bring back. Each is saved, with all below it. */
  own: string[];
}

/** Size limit for reading a lock file or an installer's record. */
export const MOST_TEXT_BYTES = 64 << 20;

/** The owner of a path. A `mixed` folder is examined entry by entry. */
export type Owner = 'tool' | 'person' | 'mixed';

/** The paths below a folder that are not the tool's. */
export function ownPaths(disk: Evidence, folder: string, ownerOf: (path: string, name: string) => Owner): string[] {
  const own: string[] = [];
  const visit = (at: string): void => {
    const names = disk.names(at);
    if (names === undefined) own.push(at);
    for (const name of names ?? []) {
      const path = child(at, name);
      const owner = ownerOf(path, name);
      if (owner === 'mixed') visit(path);
      else if (owner === 'person') own.push(path);
    }
  };
  visit(folder);
  return own;
}
