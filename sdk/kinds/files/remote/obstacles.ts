import { commandLine, quote } from '../../../../shared/shell/quote.ts';
import { mayBeDatabase } from '../../../system/disk/descriptors.ts';
import { descriptorsInLsof, LSOF_OPTIONS } from '../../../system/os/posix/open-files.ts';
import type { Holder } from '../../../system/os/system.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import { decimalOf } from '../../common/tar/pax.ts';
import type { Restoring } from '../../driver.ts';
import type { FileChange, FileItem } from '../disk/meta.ts';
import { namedAfter } from '../sqlite/sqlite.ts';
import { local } from './operations.ts';
import type { Shell } from './shell.ts';

/** What an undo beyond a door must not destroy: later changes, files that programs have open, and whole databases. */

const LOGS = ['-wal', '-shm', '-journal'];
const LIST_OPEN = `
if [ -d /proc/self/fd ]; then printf 'proc\\0'; ls -l /proc/[0-9]*/fd /proc/self/fd
else printf 'lsof\\0'; PATH=$PATH:/usr/sbin lsof ${LSOF_OPTIONS.join(' ')}; fi 2>/dev/null; printf '\\0'`;

/** The programs that have files open for writing, by path, as far as the user beyond the door may know. */
export async function remoteWriters(shell: Shell): Promise<{ of: Map<string, Holder>; ofFormer: Map<string, Holder> }> {
  const [source, ...fields] = await shell.fields(LIST_OPEN);
  const writers = { of: new Map<string, Holder>(), ofFormer: new Map<string, Holder>() };
  const note = (path: string, holder: Holder | undefined, removed = false): void => {
    const known = removed ? writers.ofFormer : writers.of;
    if (holder && holder.access !== 'read' && known.get(path)?.access !== 'update') known.set(path, holder);
  };
  if (source === 'lsof') for (const { path, details } of descriptorsInLsof(fields.join('\0'))) note(path, details());
  let program = '';
  for (const line of source === 'proc' ? fields.join().split('\n') : []) {
    const [, pid] = /^\/proc\/(\w+)\/fd:$/.exec(line) ?? [];
    if (pid) program = `process ${pid}`;
    const [, reads, path, removed] = /^l(.)w.*? -> (\/.*?)( \(deleted\))?$/.exec(line) ?? [];
    if (path) note(path, { program, access: reads === 'r' ? 'update' : 'append' }, removed !== undefined);
  }
  return writers;
}

/** A script that fails unless a key holds nothing, or what it held when it was judged. */
export function asJudged(key: string, judged: FileItem | undefined): string {
  if (judged === undefined) return commandLine(['vacant', local(key)]);
  if (judged.content === undefined || BigInt(judged.meta.mtime) < 0n) return ':';
  // Some programs give a time with fewer digits than others.
  const [seconds = '', fraction = ''] = decimalOf(judged.meta.mtime).split('.');
  return commandLine(['unchanged', local(key), String(judged.content.size), seconds, fraction.replace(/0+$/, '')]);
}

/** A database and its logs, which are separate files beyond a door, and must be written all together or not at all. */
export interface Database {
  key: string;
  /** The database's files that are to change. */
  changes: FileChange[];
  /** A script that fails if the database is locked, or if any of its files is not as the changes expect. */
  script: string;
}

export async function databasesAmong(
  changes: FileChange[],
  saved: Restoring<FileMeta, unknown>['saved'],
): Promise<Database[]> {
  const byKey = new Map(changes.map((change) => [change.key, change]));
  const fits = (item: FileItem | undefined): boolean => mayBeDatabase(item?.content?.size ?? 0);
  const keys = new Set(changes.filter(({ from, to }) => fits(from) || fits(to)).map(({ key }) => key));
  for (const { key } of changes) {
    const database = namedAfter(key);
    if (database !== undefined && fits(await saved(database))) keys.add(database);
  }
  const databases: Database[] = [];
  for (const key of keys) {
    const files = [key, ...LOGS.map((suffix) => key + suffix)];
    const checks = [commandLine(['unlocked', local(key)])];
    // Skip the log's index, which holds no durable state.
    for (const file of files.filter((one) => !one.endsWith('-shm'))) {
      const change = byKey.get(file);
      const expected = change ? change.from : await saved(file);
      const harmless = file === key ? '' : `! holds_state ${quote(local(file))} || `;
      checks.push(`{ ${harmless}${asJudged(file, expected)}; }`);
    }
    databases.push({ key, changes: files.flatMap((file) => byKey.get(file) ?? []), script: checks.join(' && ') });
  }
  return databases;
}
