import fs from 'node:fs';
import type { FilesTarget } from '../../../../shared/kinds/files/target.ts';
import { literalOf } from '../../../../shared/pattern.ts';
import { paced } from '../../../system/deadline.ts';
import { mayBeDatabase } from '../../../system/disk/descriptors.ts';
import { expandGlob } from '../../../system/disk/glob.ts';
import { native } from '../../../system/disk/paths.ts';
import type { Door } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import type { Limits, Unread } from '../../driver.ts';
import type { FileEntry } from '../disk/meta.ts';
import { type FilesScope, resolveFiles } from '../scope/scope.ts';
import { logsOf } from '../sqlite/sqlite.ts';
import { walk } from '../walk.ts';
import { openReader, readRemote } from './read.ts';
import { resolveRemote } from './resolve.ts';
import { denied } from './select.ts';

/** Files on this machine behind sudo, which is used only for what this user cannot read. */

const { R_OK, X_OK } = fs.constants;

export async function resolveBehindSudo(target: FilesTarget, door: Door, limits: Limits): Promise<FilesScope> {
  const own = resolveFiles(target, limits);
  const closed = target.paths.flatMap(({ path, glob }) => (glob ? closedToGlob(path) : []));
  if (closed.length === 0 && (await readsAll({ ...own, roots: own.roots.map(({ path }) => ({ path })) }, door))) {
    return own;
  }
  try {
    // A link or a match may lie in a folder that only sudo can look into.
    return { ...own, roots: (await resolveRemote(target, door, limits)).roots };
  } catch {
    door.signal.throwIfAborted();
    return resolveFiles({ paths: [...target.paths, ...closed.map((path) => ({ path, recursive: true }))] }, limits);
  }
}

export async function* readBehindSudo(scope: FilesScope, door: Door): AsyncIterable<FileEntry> {
  if (await readsAll(scope, door)) return yield* walk(scope, door);
  const opened = await openReader(door).catch(messageOf);
  if (typeof opened !== 'string') return yield* readRemote(scope, opened);
  door.signal.throwIfAborted();

  let last: Unread['gap'] | undefined;
  for (const found of walk(scope, door)) {
    const gap = closedPart(found);
    const message = `${gap?.message}, and ${opened}`;
    // A folder and its contents share one gap.
    if (gap && last?.message !== message) last = { ...gap, message };
    yield gap && last ? { key: found.key, prefix: 'gap' in found ? found.prefix : undefined, gap: last } : found;
  }
}

/** Whether sudo would change nothing about who reads and writes. */
export function isAlreadyRoot({ hops }: Door): boolean {
  return process.geteuid?.() === 0 && hops.every((hop) => hop.via === 'sudo' && (hop.user ?? 'root') === 'root');
}

async function readsAll(scope: FilesScope, door: Door): Promise<boolean> {
  if (isAlreadyRoot(door)) return true;
  for await (const found of paced(walk(scope, door), door.signal)) if (closedPart(found) || hasLog(found)) return false;
  return true;
}

/** A direct read merges a database with its log, but undo through the door needs both as they are on disk. */
function hasLog(found: FileEntry): boolean {
  return 'content' in found && mayBeDatabase(found.content?.size ?? 0) && logsOf(found.key).length > 0;
}

function closedPart(found: FileEntry): Unread['gap'] | undefined {
  if ('gap' in found) return found.gap.code === 'unreadable' ? found.gap : undefined;
  return found.content && !may(found.key, R_OK) ? denied(found.key) : undefined;
}

/** The folders in which a pattern's matches are hidden from this user. */
function closedToGlob(pattern: string): string[] {
  const parts = pattern.split('/');
  return parts.flatMap((part, index) => {
    const folders = index === 0 ? [] : expandGlob(`${parts.slice(0, index).join('/')}/`);
    return folders.filter((folder) => !may(folder, literalOf(part) === undefined ? R_OK | X_OK : X_OK));
  });
}

function may(path: string, rights: number): boolean {
  try {
    fs.accessSync(native(path), rights);
    return true;
  } catch {
    return false;
  }
}
