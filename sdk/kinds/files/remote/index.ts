import type { FilesTarget } from '../../../../shared/kinds/files/target.ts';
import type { Door } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { Limits, Outcome, Restoring } from '../../driver.ts';
import type { FileChange, FileEntry } from '../disk/meta.ts';
import { applyFiles } from '../restore/apply.ts';
import { applyRespelled, localSpeller } from '../restore/respell.ts';
import type { FilesScope } from '../scope/scope.ts';
import { applyRemote } from './apply.ts';
import { OPERATIONS } from './operations.ts';
import { openReader, readRemote } from './read.ts';
import { resolveRemote } from './resolve.ts';
import { Shell } from './shell.ts';
import { isAlreadyRoot, readBehindSudo, resolveBehindSudo } from './sudo.ts';

/** The files driver beyond a door, where only a POSIX shell with its utilities, `find` and `tar` can be counted on. */

export function resolve(target: FilesTarget, door: Door, limits: Limits): Promise<FilesScope> {
  return (staysHere(door) ? resolveBehindSudo : resolveRemote)(target, door, limits);
}

export async function* read(scope: FilesScope, door: Door): AsyncIterable<FileEntry> {
  yield* staysHere(door) ? readBehindSudo(scope, door) : readRemote(scope, await openReader(door));
}

export async function apply(
  changes: FileChange[],
  door: Door,
  from: Restoring<FileMeta, FilesScope>,
): Promise<Outcome[]> {
  if (isAlreadyRoot(door)) return applyRespelled(changes, localSpeller(), (rest) => applyFiles(rest, from));
  const opened = await Shell.open(door, OPERATIONS).catch(messageOf);
  if (typeof opened !== 'string') return applyRemote(changes, from, door, opened);
  const detail = `nothing was written (${opened}). \`unregret export ID DIR\` gives you the saved files`;
  return changes.map(({ key }) => ({ key, status: 'failed', detail }));
}

function staysHere({ hops }: Door): boolean {
  return hops.every(({ via }) => via === 'sudo');
}
