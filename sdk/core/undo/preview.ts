import type { Entry } from '../../../shared/format/record.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { ServiceError } from '../../client/index.ts';
import { messageOf } from '../../system/errors.ts';
import { hashOf } from '../../system/primitives.ts';
import type { Context } from '../context.ts';
import { Attribution } from './attribution.ts';
import { withRows } from './database-files.ts';
import { fold, followsAny, type Stage } from './fold.ts';
import type { History } from './history.ts';
import { lostItems } from './lost.ts';
import { type Change, type Part, withParts } from './part.ts';
import { manualItems } from './plain.ts';
import type { UndoItem } from './report.ts';
import { describe, failure, judgeChange } from './revert.ts';
import { Selection } from './select.ts';
import type { StoredBackup } from './stored.ts';

export interface Preview {
  backups: StoredBackup[];
  /** Each call's own steps and changes, newest first. */
  calls: Part[];
  /** The same, folded. */
  stages: Stage[];
  items: UndoItem[];
  /** The items that a person can decide about. */
  unsure: Map<UndoItem, Change>;
  /** Lost items, steps whose list of changes could not be read, and the steps of plain backups. */
  failed: UndoItem[];
  gaps: Gap[];
}

export interface PreviewOptions {
  only?: string[];
  force?: boolean;
  /** For a diff: shows a SQLite file by its rows, even where the file could simply be put back. */
  byRows?: boolean;
}

/** What the newer stages will have made of the items of one namespace, by key. */
type Future = Map<string, Entry | undefined>;

/** Computes what undoing these backups, newest first, would do. Read-only. */
export async function preview(
  context: Context,
  history: History,
  backups: StoredBackup[],
  { only = [], force = false, byRows }: PreviewOptions,
): Promise<Preview> {
  const selection = new Selection(only, context.cwd);
  const claimed = await claimsOf(context, history, backups, selection);
  const calls = await withRows(context, claimed.calls, selection, { force, byRows });
  for (const part of calls) part.changes = selection.of(part);
  const result: Preview = { ...claimed, backups, calls, stages: fold(calls), items: [], unsure: new Map() };
  const futures = new Map<string, Future>();
  const writing: Part[] = [];
  for (const stage of result.stages) {
    for (const part of stage) {
      const future: Future = futures.get(part.namespace) ?? new Map();
      futures.set(part.namespace, future);
      const follows = followsAny(part, writing);
      for (const item of await foresee(part, { future, force, follows }, result.unsure)) result.items.push(item);
    }
    writing.push(...stage.filter(({ storage, changes }) => storage.size > 0 && changes.some(({ planned }) => planned)));
  }
  return result;
}

/** What each call is taken to have changed, and what it destroyed beyond that. */
async function claimsOf(
  context: Context,
  history: History,
  backups: StoredBackup[],
  selection: Selection,
): Promise<Pick<Preview, 'calls' | 'failed' | 'gaps'>> {
  const result: Pick<Preview, 'calls' | 'failed' | 'gaps'> = { calls: [], failed: [], gaps: [] };
  const attribution = new Attribution(context, history, backups);
  const claimed = new Map<string, Set<string>>();
  for await (const { backup, parts, error } of withParts(context, backups)) {
    if (backup.header.plain) {
      result.failed.push(...(await manualItems(backup)));
      result.gaps.push(...(await backup.manifest()).gaps);
      continue;
    }
    if (!parts) result.failed.push(stepFailure(backup, backup.record.kinds.join(), backup.header.title, error));
    // Hide a rebuild hint while the folder is still there.
    const matters = ({ code }: Gap): boolean => code !== 'rebuildable' || backup.destroyedUnsaved || !backup.isReported;
    const gaps = parts ? (await backup.manifest()).gaps : [];
    result.gaps.push(...gaps.filter(matters));
    for (const part of parts ?? []) {
      const newer = claimed.get(part.namespace) ?? new Set();
      claimed.set(part.namespace, newer);
      try {
        const claims = await attribution.claimsOf(part, (key) => newer.has(key));
        part.changes = claims.map((claim) => Object.assign(claim, { part }));
      } catch (error) {
        result.failed.push(stepFailure(backup, part.step.kind, part.step.reason, error));
        continue;
      }
      result.calls.push(part);
      for (const { key } of part.changes) newer.add(key);
    }
    result.failed.push(...lostItems(backup, parts ?? [], gaps).filter(({ label }) => selection.has(label)));
  }
  return result;
}

interface Foreseeing {
  future: Future;
  force: boolean;
  /** Whether a newer stage writes this item's state under other keys, so that what it will leave is not known. */
  follows(key: string): boolean;
}

async function foresee(
  part: Part,
  { future, force, follows }: Foreseeing,
  unsure: Preview['unsure'],
): Promise<UndoItem[]> {
  const items: UndoItem[] = [];
  const writes: Future = new Map();
  try {
    for await (const [change, present] of part.present()) {
      let now = future.has(change.key) ? future.get(change.key) : present;
      let judged = await judgeChange(part, change, now, { force });
      if (judged.state === 'conflict' && follows(change.key)) {
        now = change.after;
        judged = await judgeChange(part, change, now, { force });
      }
      // What a snapshot only suspects a call of is then taken for the newer stage's change.
      if (change.doubt && !change.pieces && follows(change.key)) continue;
      const item = describe(part, judged);
      items.push(item);
      if (judged.state !== 'ready' && judged.state !== 'unsure') continue;
      change.planned = true;
      change.result = judged.to;
      if (judged.state === 'ready') writes.set(change.key, judged.to);
      if (item.status === 'unsure') unsure.set(item, change);
      // Only an item that is forced or unsure has a note here.
      if (judged.note === undefined && !judged.left) continue;
      change.shown = { now };
      item.found = hashOf(JSON.stringify(now ?? null)).slice(0, 16);
    }
    for (const [key, to] of writes) future.set(key, to);
    return items;
  } catch (error) {
    return failure(part, error).map((item) => ({ ...item, status: 'unreadable' }));
  }
}

function stepFailure(backup: StoredBackup, kind: string, label: string, error: unknown): UndoItem {
  // A service error affects every item, so fail the whole preview.
  if (error instanceof ServiceError) throw error;
  return { backup: backup.id, kind, key: '', label, action: 'restore', status: 'failed', note: messageOf(error) };
}
