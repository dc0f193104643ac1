import { describeLoss } from '../../../shared/format/shown.ts';
import { outcomeOf } from '../../../shared/protocol/backups/backup.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Judgement } from './judge.ts';
import type { BackupRecord, StoredBackup } from './stored.ts';

/** The report types for backups and undos, shown to people and returned to programs. */

export interface BackupSummary extends Omit<BackupRecord, 'version' | 'sealed' | 'after'> {
  title: string;
  workspace: string;
  /** How many items the call changed. Absent if the state was not read after it. */
  changed?: number;
  /** How many of the changed items were not saved. */
  lost?: number;
  /** Descriptions of the first few losses. */
  losses?: string[];
  /** The call never reported back, so it may not have run, and what changed may be the work of others. */
  unreported?: true;
  uploaded: boolean;
  undoes?: string[];
}

/** The fields of a backup that are readable without its key. */
export type ClearSummary = Omit<BackupSummary, 'title' | 'workspace' | 'undoes' | 'losses'>;

export function summarise({ record, header: { title, workspace, undoes }, after }: StoredBackup): BackupSummary {
  const { lost, unreported } = after ?? {};
  return { ...summariseClear(record), title, workspace, undoes, losses: lost?.map(describeLoss), unreported };
}

export function summariseClear(record: BackupRecord): ClearSummary {
  const { version: _, sealed: __, after: ___, ...clear } = record;
  return { ...clear, ...outcomeOf(record), uploaded: record.committedAt !== undefined };
}

export interface UndoItem {
  backup: string;
  kind: string;
  key: string;
  /** The key as a person reads it. */
  label: string;
  /** The hosts, containers or `sudo` through which it is reached. */
  via?: string;
  /** `restore` brings back what is missing, `revert` replaces what is there, `remove` takes away what the call made. */
  action: 'restore' | 'revert' | 'remove';
  /** In a preview, what undo would make of it. Afterwards, how it ended. */
  status: Judgement['state'] | Result;
  note?: string;
  /** Only the call's part of the item is taken back, so it ends as `merged`. */
  merges?: true;
  /** In a preview, a fingerprint of the item's present state, if that is not what the call left. */
  found?: string;
}

export type Result = 'exact' | 'merged' | 'recreated' | 'kept' | 'manual' | 'conflict' | 'failed' | 'lost';

/** A newer call that undo did not take, although it may have changed something. */
export interface PassedOver extends Pick<BackupSummary, 'id' | 'title'> {
  why: string;
}

export interface UndoReport {
  /** The calls that are taken back, newest first. */
  backups: BackupSummary[];
  items: UndoItem[];
  /** What those backups did not save. */
  gaps: Gap[];
  passedOver?: PassedOver[];
  /** False for a preview. */
  applied: boolean;
  /** True if no item is `conflict`, `manual`, `failed`, `lost` or `unreadable`. */
  ok: boolean;
  /** The backup of what the undo replaced. Undoing it takes the undo back. */
  undo?: string;
  /** A very long session takes several undos. These are the backups of the others, newest first. */
  earlier?: string[];
}

export function allWell(items: UndoItem[]): boolean {
  return !items.some(({ status }) => ['conflict', 'manual', 'failed', 'lost', 'unreadable'].includes(status));
}

/** Drops an item that was skipped for one call, if the undo of an older call then handles it. */
export function withoutSuperseded(items: UndoItem[]): UndoItem[] {
  const isLeft = ({ status }: UndoItem): boolean => status === 'conflict' || status === 'kept' || status === 'unsure';
  const leftKeys = new Set(items.filter(isLeft).map(({ key }) => key));
  const settled = new Set<string>();
  const stays = (item: UndoItem): boolean => {
    if (!leftKeys.has(item.key)) return true;
    const name = JSON.stringify([item.kind, item.via, item.key]);
    if ((item.status === 'ready' && !item.merges) || item.status === 'exact') settled.add(name);
    return !(isLeft(item) && settled.has(name));
  };
  return leftKeys.size === 0 ? items : items.toReversed().filter(stays).reverse();
}

export function distinct(gaps: Gap[]): Gap[] {
  return [...new Map(gaps.map((gap) => [gap.message, gap])).values()];
}

export function passedOverLines(passedOver: PassedOver[] = []): string[] {
  return passedOver.map(({ id, title, why }) => `Passed over ${id}  ${title}  (${why})`);
}
