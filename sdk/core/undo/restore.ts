import fs from 'node:fs';
import path from 'node:path';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import type { FileMeta } from '../../kinds/common/file-meta.ts';
import { Depth, depthAt, type FilesScope } from '../../kinds/files/index.ts';
import { child, native, parent, physical } from '../../system/disk/paths.ts';
import { ifPresent } from '../../system/own-files.ts';
import type { Context } from '../context.ts';
import { folderAsOf, type Piece, savedUnder } from './as-of.ts';
import { copyFiles } from './copy.ts';
import { fold } from './fold.ts';
import { History, NotFound } from './history.ts';
import type { Change } from './part.ts';
import { perform } from './perform.ts';
import { preview } from './preview.ts';
import { allWell, distinct, summarise, type UndoItem, type UndoReport } from './report.ts';
import { describe, judgeAll } from './revert.ts';
import { spellings } from './spellings.ts';
import type { StoredBackup } from './stored.ts';
import { versionsOfTable } from './tables.ts';
import { reportOf } from './undo.ts';
import { type Version, versionsOf } from './versions.ts';

export interface RestoreOptions {
  /** Restore the version from this time. */
  at?: Date;
  /** Puts a copy into this folder, and leaves the original place alone. */
  to?: string;
  /** In a folder, also replaces files that differ. In a table, also rows that were changed later. */
  force?: boolean;
}

/**
 * Restores the saved version of one file or folder, or else of a table. Backs up what it replaces first, and never
 * removes anything.
 */
export async function restore(context: Context, given: string, options: RestoreOptions): Promise<UndoReport> {
  const full = path.resolve(context.cwd, given);
  const chosen = await chooseVersion(context, full, options);
  const report = chosen ? await restorePath(context, chosen, options) : await restoreTable(context, given, options);
  if (report) return report;
  const when = options.at ? ` as it was at ${options.at.toISOString()}` : '';
  throw new NotFound(
    `No backup holds ${full}${when}, or a change to a table of that name. \`unregret log PATH\` shows the calls that changed one.`,
  );
}

/** Brings back the rows that the last call removed or changed, or with `at` all calls since then. Later rows stay. */
async function restoreTable(
  context: Context,
  name: string,
  { at, to, force = false }: RestoreOptions,
): Promise<UndoReport | undefined> {
  const backups: StoredBackup[] = [];
  for await (const { backup, changes } of versionsOfTable(context, name, at)) {
    const isLoss = changes.some(({ key, before, part }) => before && !part.count(key, before).minor);
    if (at || (isLoss && !backup.record.undo)) backups.push(backup);
    if (!at && backups.length > 0) break;
  }
  if (backups.length === 0) return undefined;
  if (to !== undefined)
    throw new InvalidInput(
      `--to takes no table. \`unregret export ${backups.at(-1)?.id} DIR\` writes out that backup.`,
    );
  const history = new History(context.account, context.reading);
  const seen = await preview(context, history, backups, { only: [name], force });
  for (const part of seen.stages.flat()) part.changes = part.changes.filter(({ before }) => before);
  const done = await perform(context, { ...seen, title: `restore ${name}`, undoes: [], consent: { force } });
  return { ...reportOf(seen), ...done, applied: true, ok: allWell(done.items) };
}

async function restorePath(
  context: Context,
  { version, target }: { version: Version; target: string },
  options: RestoreOptions,
): Promise<UndoReport> {
  const oneFile = version.entry !== undefined && (version.entry.meta as FileMeta).type !== 'folder';
  const pieces = options.at && !oneFile ? await folderAsOf(context, target, options.at, version.backup) : [];
  if (pieces.length === 0) pieces.push({ part: version.part, entries: await savedUnder(version.part, target) });
  const backups = [...new Set(pieces.map(({ part }) => part.backup))];
  const gaps = await Promise.all(backups.map(async (backup) => (await backup.manifest()).gaps));
  const report = { backups: backups.map(summarise), gaps: distinct(gaps.flat()), applied: true };
  if (options.to !== undefined) {
    const [to, rename] = [path.resolve(context.cwd, options.to), (key: string) => key.slice(parent(target).length)];
    let items: UndoItem[] = [];
    for (const { part, entries } of pieces) items = items.concat(await copyFiles(part.backup, entries, to, rename));
    return { ...report, items, ok: allWell(items) };
  }

  let already: UndoItem[] = [];
  for (const piece of pieces) already = already.concat(await findDiffering(piece, oneFile));
  const calls = pieces.map(({ part }) => part).filter(({ changes }) => changes.length > 0);
  if (calls.length === 0) return { ...report, items: already, ok: true };
  const consent = { force: options.force ?? false };
  const done = await perform(context, { title: `restore ${target}`, calls, stages: fold(calls), undoes: [], consent });
  return { ...report, ...done, ok: allWell(done.items) };
}

/** Gives the piece's part the changes that are to be written, and returns the items that need none. */
async function findDiffering({ part, entries, onlyIfMissing }: Piece, oneFile: boolean): Promise<UndoItem[]> {
  // Naming one file is consent to replace it. A folder may hold later work that the person has forgotten.
  const changes = entries.map((before): Change => {
    const { key } = before;
    return {
      part,
      key,
      before,
      after: { key, unread: 'key' },
      doubt: 'restore',
      planned: true,
      agreed: oneFile || undefined,
    };
  });
  const judged = await judgeAll(part, changes, { force: false });
  part.changes = judged
    .filter(({ state, now }) => state !== 'done' && !(onlyIfMissing && now))
    .map(({ change }) => change);
  return judged.filter(({ state }) => state === 'done').map((one) => ({ ...describe(part, one), status: 'exact' }));
}

async function chooseVersion(
  context: Context,
  full: string,
  { at }: RestoreOptions,
): Promise<{ version: Version; target: string } | undefined> {
  const targets = await spellings(context, full);
  // Fall back to another machine's version of a path only if this disk's backups have none.
  const tries = [true, false].flatMap((thisDiskOnly) => targets.map((target) => ({ target, thisDiskOnly })));
  for (const { target, thisDiskOnly } of tries) {
    const missing = ifPresent(() => fs.lstatSync(native(target))) === undefined;
    // A file that no call touched may still be in a snapshot.
    for (const changedOnly of at || missing ? [false] : [true, false]) {
      const version = await pick(versionsOf(context, target, { changedOnly, thisDiskOnly }), at, missing);
      const plainLink = version?.event === 'unchanged' && target !== physical(target);
      if (version && !plainLink) return { version, target };
    }
  }
  return undefined;
}

/**
 * A backup holds what was there just before its call. So the version at a time is in the first backup after that time,
 * and failing that, in the last one before.
 */
async function pick(
  versions: AsyncIterable<Version>,
  at: Date | undefined,
  missing: boolean,
): Promise<Version | undefined> {
  let next: Version | undefined;
  let inPart: Version | undefined;
  for await (const version of versions) {
    const { record } = version.backup;
    const { entry, event } = version;
    if (event !== 'created' && !holdsContent(version)) continue;
    if (at && new Date(record.capturedAt) >= at) next = version;
    else if (next) break;
    else if (event === 'created' || (record.undo && !missing)) continue;
    // For a missing folder, prefer a whole copy to the few files of it that a later call named.
    else if (missing && entry === undefined) inPart ??= version;
    else return version;
  }
  return next?.event === 'created' ? undefined : (next ?? inPart);
}

function holdsContent({ entry, part }: Version): boolean {
  if (entry === undefined) return true;
  const { type } = entry.meta as FileMeta;
  if (type !== 'folder') return type !== 'file' || entry.content !== undefined;
  return depthAt(part.capture.scope as FilesScope, child(entry.key, 'anything')) !== Depth.metadata;
}
