import { type Entry, type ItemEntry, isUnread } from '../../../shared/format/record.ts';
import type { SqlTarget } from '../../../shared/kinds/sql/target.ts';
import { grouped } from '../../../shared/lists.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { bytesOf } from '../../kinds/common/items.ts';
import type { Content } from '../../kinds/driver.ts';
import { isDatabase, MOST_MERGED_BYTES } from '../../kinds/files/index.ts';
import { mayBeDatabase } from '../../system/disk/descriptors.ts';
import { messageOf } from '../../system/errors.ts';
import { pairs } from '../capture/compare.ts';
import { type Context, doorFor, limitsFor } from '../context.ts';
import { hold } from './held.ts';
import { judge, sameEntry } from './judge.ts';
import type { Change, Part } from './part.ts';
import type { Selection } from './select.ts';

/** A SQLite database that a program changed is saved as a file. Its two versions show which rows that program changed. */

type Modification = Change & { before: ItemEntry; after: ItemEntry };

/**
 * Replaces the changes to a database's file by parts with its rows, where the file cannot simply be put back: it holds
 * later work, or only some of its tables are wanted. The parts are in undo order, with all their changes.
 */
export async function withRows(
  context: Context,
  parts: Part[],
  selection: Selection,
  { force, byRows }: { force: boolean; byRows?: boolean },
): Promise<Part[]> {
  const all = parts.flatMap((part) => databaseChanges(part).map((change) => ({ part, change })));
  const inner = new Map<Part, Part[]>();
  for (const [file, ofFile] of grouped(all, ({ change }) => change.key)) {
    const isWhole = selection.has(file);
    const needsRows = isWhole ? byRows || (!force && (await holdsLaterWork(ofFile))) : selection.tables.length > 0;
    if (!needsRows) continue;
    // A call that has a step for the database has its rows there.
    for (const { part, change } of ofFile.filter(({ part }) => !part.shared.has(file))) {
      try {
        const rows = await rowsOf(context, part, change);
        if (!force) await checkVirtualTables(rows);
        inner.set(part, [...(inner.get(part) ?? []), rows]);
        part.changes = part.changes.filter((other) => other !== change);
      } catch (error) {
        change.unmerged = `its rows cannot be merged: ${messageOf(error)}`;
      }
    }
  }
  return parts.flatMap((part) => [part, ...(inner.get(part) ?? [])]);
}

/** A part's changes to files on this machine that are databases now. */
export function databaseChanges({ step, changes }: Part): Modification[] {
  if (step.kind !== 'files' || step.door?.length) return [];
  const fits = (entry: Entry | undefined): boolean => {
    const size = entry && !isUnread(entry) && !entry.torn ? (entry.content?.size ?? 0) : 0;
    return mayBeDatabase(size) && size <= MOST_MERGED_BYTES.database;
  };
  return changes.filter((one): one is Modification => fits(one.before) && fits(one.after) && isDatabase(one.key));
}

/** The rows and definitions that differ between a file's two versions, as a part of the kind `sql`. */
export async function rowsOf(context: Context, part: Part, change: Modification): Promise<Part> {
  const { sql, readCopy } = await import('../../kinds/sql/index.ts');
  const connection = { engine: 'sqlite', database: change.key, settings: {} } as const;
  const target: SqlTarget = { connection, effects: [{ does: 'anything' }] };
  const step: Step = { ...part.step, kind: sql.kind, target };
  const door = doorFor(context, step);
  const scope = await sql.resolve(target, door, limitsFor(context, {}));
  async function* entriesOf(version: ItemEntry): AsyncIterable<ItemEntry> {
    const file = part.backup.item(version).content as Content;
    for await (const { key, meta, content } of readCopy(file, scope, door, context.account.vault.spool.scratchFolder()))
      yield content ? { key, meta, content: await hold(await bytesOf(content)) } : { key, meta };
  }
  const rows = part.inner(step, scope, sql);
  for await (const [key, before, after] of pairs(entriesOf(change.before), entriesOf(change.after))) {
    if (!sameEntry(sql, before, after))
      rows.changes.push({ part: rows, key, before, after, doubt: change.doubt, merges: true });
  }
  return rows;
}

/** Whether the file was written between these changes, newest first, or after them. */
async function holdsLaterWork(ofFile: { part: Part; change: Modification }[]): Promise<boolean> {
  let now: Entry | undefined;
  for (const { part, change } of ofFile) {
    if (now === undefined) for await (const [, present] of part.present([change])) now = present;
    const { state, to } = judge(part.driver, change, now, false);
    if (state === 'conflict') return true;
    if (state === 'ready') now = to;
  }
  return false;
}

/** A full-text index is stored in rows that make sense only together, so taking back some of them would corrupt it. */
async function checkVirtualTables(rows: Part): Promise<void> {
  const { ofVirtualTables } = await import('../../kinds/sql/index.ts');
  const { door, scope } = rows.source();
  const isInner = await ofVirtualTables(scope as Parameters<typeof ofVirtualTables>[0], door);
  for await (const [{ key, before, after }, now] of rows.present(rows.changes.filter(({ key }) => isInner(key)))) {
    const matches = (entry: Entry | undefined): boolean =>
      !isUnread(now) && !isUnread(entry) && sameEntry(rows.driver, entry, now);
    if (!matches(after) && !matches(before)) throw new Error(`later work changed the index ${rows.label(key)}`);
  }
}
