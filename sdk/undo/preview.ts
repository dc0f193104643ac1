import path from 'node:path';
import { Damaged } from '../../shared/format/primitives.ts';
import type { ChangeEntry, Entry } from '../../shared/format/record.ts';
import type { Gap } from '../../shared/protocol/gap.ts';
import { messageOf } from '../account/disk.ts';
import { namespaceOf } from '../capture/source.ts';
import { ServiceError } from '../client/index.ts';
import { isWithin, physical, physicalEntry } from '../drivers/files/paths.ts';
import type { Context } from '../guard/context.ts';
import { ignoreDamage } from '../vault/chunks.ts';
import { sameEntry } from './judge.ts';
import { Part } from './part.ts';
import { manualItems } from './plain.ts';
import type { UndoItem } from './report.ts';
import { describe, failure, judgeIn } from './revert.ts';
import type { StoredBackup } from './stored.ts';

export interface Preview {
  backups: StoredBackup[];
  parts: Part[];
  items: UndoItem[];
  /** Steps of which not even the list of changes could be had, and those of plain backups. */
  failed: UndoItem[];
  gaps: Gap[];
}

export interface PreviewOptions {
  only?: string[];
  force?: boolean;
}

/** What the newer undos will have made of the items of one namespace, by key. */
type Future = Map<string, Entry | undefined>;

/** What undoing these backups, newest first, would do. It changes nothing. `undos` are those made since. */
export async function preview(
  context: Context,
  backups: StoredBackup[],
  options: PreviewOptions,
  undos: StoredBackup[] = [],
): Promise<Preview> {
  const result: Preview = { backups, parts: [], items: [], failed: [], gaps: [] };
  const futures = new Map<string, Future>();
  for (const backup of backups) {
    if (backup.header.plain) {
      result.failed.push(...(await manualItems(backup)));
      result.gaps.push(...(await backup.manifest()).gaps);
      continue;
    }
    const parts = await Part.of(context, backup).catch((error) => {
      result.failed.push(stepFailure(backup, backup.record.kinds.join(), backup.header.title, error));
    });
    if (parts) result.gaps.push(...(await backup.manifest()).gaps);
    for (const part of parts ?? []) {
      const future: Future = futures.get(part.namespace) ?? new Map();
      futures.set(part.namespace, future);
      try {
        const found = await changesOf(part, (key) => future.has(key));
        const changes = part.hasAfter ? found : await lessWorkOf(undos, part, found);
        part.changes = options.only?.length ? changes.filter(selector(part, options.only, context.cwd)) : changes;
      } catch (error) {
        result.failed.push(stepFailure(backup, part.step.kind, part.step.reason, error));
        continue;
      }
      result.parts.push(part);
      for (const item of await foresee(part, future, options.force ?? false)) result.items.push(item);
    }
  }
  return result;
}

async function changesOf(part: Part, alsoChanging: (key: string) => boolean): Promise<ChangeEntry[]> {
  const changes: ChangeEntry[] = [];
  try {
    for await (const change of part.backup.changes(part.index) ?? []) {
      const last = changes.at(-1);
      if (last && change.key <= last.key) throw new Damaged('the changes of a call are out of order');
      // All of these stay in memory, where one copy of a key will do.
      for (const side of [change.before, change.after]) if (side?.key === change.key) side.key = change.key;
      changes.push(change);
    }
  } catch (error) {
    ignoreDamage(error);
    part.hasAfter = false;
  }
  return part.hasAfter ? changes : part.findDifferences(alsoChanging);
}

/** An item that an undo found as this backup had saved it differs because of that undo, and not because of the call. */
async function lessWorkOf(undos: StoredBackup[], part: Part, changes: ChangeEntry[]): Promise<ChangeEntry[]> {
  const left = new Map(changes.map((change) => [change.key, change]));
  for (const undo of undos) {
    if (left.size === 0) break;
    for (const [index, { step }] of (await undo.manifest()).steps.entries()) {
      if (namespaceOf(step.kind, step.door) !== part.namespace) continue;
      for await (const { key, before } of undo.changes(index) ?? []) {
        const change = left.get(key);
        if (change && sameEntry(part.driver, change.before, before)) left.delete(key);
      }
    }
  }
  return [...left.values()];
}

async function foresee(part: Part, future: Future, force: boolean): Promise<UndoItem[]> {
  const items: UndoItem[] = [];
  const writes: Future = new Map();
  try {
    for await (const [change, now] of part.present()) {
      const judged = judgeIn(part, change, future.has(change.key) ? future.get(change.key) : now, force);
      if (judged.state === 'ready' || judged.state === 'unsure') writes.set(change.key, judged.to);
      items.push(describe(part, judged));
    }
    for (const [key, to] of writes) future.set(key, to);
    return items;
  } catch (error) {
    return failure(part, error).map((item) => ({ ...item, status: 'unreadable' }));
  }
}

/** `--only` takes a path, with all below it, or an item as the preview names it. */
function selector(part: Part, only: string[], cwd: string): (change: ChangeEntry) => boolean {
  const paths = only.map((text) => path.resolve(cwd, text)).flatMap((full) => [physicalEntry(full), physical(full)]);
  const names = [...paths, ...only];
  return ({ key }) => names.some((name) => isWithin(key, name) || isWithin(part.label(key), name));
}

function stepFailure(backup: StoredBackup, kind: string, label: string, error: unknown): UndoItem {
  // With the service down nothing can be said of any item.
  if (error instanceof ServiceError) throw error;
  return { backup: backup.id, kind, key: '', label, action: 'restore', status: 'failed', note: messageOf(error) };
}
