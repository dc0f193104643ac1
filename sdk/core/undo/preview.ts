import type { Entry } from '../../../shared/format/record.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { ServiceError } from '../../client/index.ts';
import { messageOf } from '../../system/errors.ts';
import { hashOf } from '../../system/primitives.ts';
import type { Context } from '../context.ts';
import { Attribution } from './attribution.ts';
import { withRows } from './database-files.ts';
import type { History } from './history.ts';
import { lostItems } from './lost.ts';
import { type Change, Part } from './part.ts';
import { manualItems } from './plain.ts';
import type { UndoItem } from './report.ts';
import { describe, failure, judgeIn } from './revert.ts';
import { Selection } from './select.ts';
import type { StoredBackup } from './stored.ts';

export interface Preview {
  backups: StoredBackup[];
  parts: Part[];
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
}

/** What the newer undos will have made of the items of one namespace, by key. */
type Future = Map<string, Entry | undefined>;

/** Computes what undoing these backups, newest first, would do. Read-only. */
export async function preview(
  context: Context,
  history: History,
  backups: StoredBackup[],
  { only = [], force = false }: PreviewOptions,
): Promise<Preview> {
  const result: Preview = { backups, parts: [], items: [], unsure: new Map(), failed: [], gaps: [] };
  const attribution = new Attribution(context, history, backups);
  const futures = new Map<string, Future>();
  const claimedKeys = new Map<string, Set<string>>();
  const selection = new Selection(only, context.cwd);
  for (const backup of backups) {
    if (backup.header.plain) {
      result.failed.push(...(await manualItems(backup)));
      result.gaps.push(...(await backup.manifest()).gaps);
      continue;
    }
    const parts = await Part.of(context, backup).catch((error) => {
      result.failed.push(stepFailure(backup, backup.record.kinds.join(), backup.header.title, error));
    });
    // Hide a rebuild hint while the folder is still there.
    const matters = ({ code }: Gap): boolean => code !== 'rebuildable' || backup.destroyedUnsaved || !backup.isReported;
    const gaps = parts ? (await backup.manifest()).gaps : [];
    result.gaps.push(...gaps.filter(matters));
    for (const part of parts ?? []) {
      const newer = claimedKeys.get(part.namespace) ?? new Set();
      claimedKeys.set(part.namespace, newer);
      try {
        part.changes = await attribution.claimsOf(part, (key) => newer.has(key));
      } catch (error) {
        result.failed.push(stepFailure(backup, part.step.kind, part.step.reason, error));
        continue;
      }
      for (const { key } of part.changes) newer.add(key);
      result.parts.push(part);
    }
    result.failed.push(...lostItems(backup, parts ?? [], gaps).filter(({ label }) => selection.has(label)));
  }
  result.parts = await withRows(context, result.parts, selection, force);
  for (const part of result.parts) {
    const future: Future = futures.get(part.namespace) ?? new Map();
    futures.set(part.namespace, future);
    part.changes = selection.of(part);
    for (const item of await foresee(part, future, force, result.unsure)) result.items.push(item);
  }
  return result;
}

async function foresee(part: Part, future: Future, force: boolean, unsure: Preview['unsure']): Promise<UndoItem[]> {
  const items: UndoItem[] = [];
  const writes: Future = new Map();
  try {
    for await (const [change, present] of part.present()) {
      const now = future.has(change.key) ? future.get(change.key) : present;
      const judged = await judgeIn(part, change, now, force);
      const item = describe(part, judged);
      items.push(item);
      if (judged.state !== 'ready' && judged.state !== 'unsure') continue;
      change.planned = true;
      if (judged.state === 'ready') writes.set(change.key, judged.to);
      else unsure.set(item, change);
      // Only an item that is forced or unsure has a note here.
      if (judged.note === undefined) continue;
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
