import { describeLoss } from '../../../shared/format/shown.ts';
import { grouped } from '../../../shared/lists.ts';
import { outcomeOf } from '../../../shared/protocol/backups/backup.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Counted } from '../../kinds/driver.ts';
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

export function summarise({ record, header: { title, workspace }, undoes, after }: StoredBackup): BackupSummary {
  const { lost, unreported } = after ?? {};
  return { ...summariseClear(record), title, workspace, undoes, losses: lost?.map(describeLoss), unreported };
}

export function summariseClear(record: BackupRecord): ClearSummary {
  const { version: _, sealed: __, after: ___, ...clear } = record;
  return { ...clear, ...outcomeOf(record), uploaded: record.committedAt !== undefined };
}

export interface UndoItem extends Partial<Counted> {
  /** The newest call that changed the item, or the newest whose change stays. */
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
  /** Later work in other fields or attributes of the item stays, so it is not wholly as it was. */
  keepsFields?: true;
  /** Some calls' changes of the item are taken back, and `status` is about the others. */
  partly?: true;
  /** In a preview, a fingerprint of the item's present state, if that is not what the call left. */
  found?: string;
}

/** The note on a change that only a snapshot saw, and that may so be a person's. */
export const SEEN_BY_SNAPSHOT = 'changed during the call';

export type Result = 'exact' | 'merged' | 'recreated' | 'kept' | 'manual' | 'conflict' | 'failed' | 'lost';

/** A newer call that undo did not take, although it may have changed something. */
export interface PassedOver extends Pick<BackupSummary, 'id' | 'title'> {
  why: string;
}

export interface UndoReport {
  /** The calls that are taken back, newest first. */
  backups: BackupSummary[];
  /** For a rewind: the turns of those calls, newest first. */
  turns?: { id: string; startedAt: string; title: string }[];
  /** Each item once, with its net change. */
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
  /** Changes in very many places take several backups. These are the others, newest first. */
  earlier?: string[];
}

export function allWell(items: UndoItem[]): boolean {
  return !items.some(({ status }) => ['conflict', 'manual', 'failed', 'lost', 'unreadable'].includes(status));
}

/** A path is one item whichever kind read it, as a branch is that both git and a snapshot saved. */
export function nameOf({ kind, via, key }: Pick<UndoItem, 'kind' | 'via' | 'key'>): string {
  return `${key.startsWith('/') ? '' : kind}\0${via}\0${key}`;
}

/** An item that several stages of an undo write, newest first, is reported once, or not at all if they cancel out. */
export function eachOnce(items: UndoItem[]): UndoItem[] {
  const isWritten = ({ status }: UndoItem): boolean => ['ready', 'exact', 'merged'].includes(status);
  const isLeft = ({ status }: UndoItem): boolean => ['conflict', 'kept', 'unsure'].includes(status);
  const net = (all: UndoItem[]): UndoItem[] => {
    // Once an item is as an older call found it, what newer calls left of it no longer matters.
    const back = all.findLastIndex(
      (item) => (isWritten(item) || item.status === 'done') && !item.merges && !item.keepsFields,
    );
    const open = all.filter((item, at) => !isWritten(item) && item.status !== 'done' && !(isLeft(item) && at < back));
    const written = all.filter(isWritten);
    const [newest, oldest, problem] = [
      written.at(0),
      written.at(-1),
      open.find(({ status }) => status !== 'kept') ?? open[0],
    ];
    if (problem) return [newest && isLeft(problem) ? { ...problem, partly: true } : problem];
    if (!newest || !oldest) return all.slice(0, 1);
    if (newest.action !== 'restore') return [{ ...oldest, action: oldest.action === 'remove' ? 'remove' : 'revert' }];
    return oldest.action === 'remove' ? [] : [{ ...oldest, action: 'restore' }];
  };
  // A loss or a failed step is not an item that a stage wrote.
  const byName = grouped(items, (item) => (item.noun ? nameOf(item) : item));
  return byName.size === items.length
    ? items
    : [...byName.values()].flatMap((all) => (all.length > 1 ? net(all) : all));
}

export function distinct(gaps: Gap[]): Gap[] {
  return [...new Map(gaps.map((gap) => [gap.message, gap])).values()];
}

export function passedOverLines(passedOver: PassedOver[] = []): string[] {
  return passedOver.map(({ id, title, why }) => `Passed over ${id}  ${title}  (${why})`);
}
