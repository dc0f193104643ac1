import fs from 'node:fs';
import { lstat, native } from '../../../system/disk/paths.ts';
import type { Holders } from '../disk/holders.ts';
import type { FileChange, FileItem } from '../disk/meta.ts';
import { logsOf } from '../sqlite/sqlite.ts';

/** A file that the call moved, and that a program has open under its new name. */
export interface OpenMove {
  missing: FileChange;
  leaving: FileChange;
  program: string;
}

/** A copy under the old name would not get what the program writes from now on, so these are renamed back. */
export function openMoves(changes: FileChange[], holders: Holders): OpenMove[] {
  const left = new Set(changes.filter(({ from, to }) => !from && to?.content));
  const moves: OpenMove[] = [];
  for (const leaving of left.size > 0 ? changes.filter(({ from, to }) => from?.content && !to) : []) {
    const { content, meta } = leaving.from as FileItem;
    const program = holders.writerOf(leaving.key)?.program;
    if (program === undefined) continue;
    const missing = [...left].find(({ to }) => to?.meta.mtime === meta.mtime && to.content?.digest === content?.digest);
    if (missing && left.delete(missing)) moves.push({ missing, leaving, program });
  }
  return moves;
}

/** Moves a database's logs back with it, unless they stayed behind in the original move. */
export function moveBack({ missing, leaving }: OpenMove): void {
  for (const file of [...logsOf(leaving.key), leaving.key]) {
    const place = missing.key + file.slice(leaving.key.length);
    if (lstat(place) === undefined) fs.renameSync(native(file), native(place));
  }
}
