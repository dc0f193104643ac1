import type { ToolCall } from '../protocol/planning/call.ts';
import type { Gap, GapCode } from '../protocol/planning/gap.ts';
import type { Step } from '../protocol/planning/step.ts';
import type { Hash } from './cipher.ts';

/** What is inside a backup, from its sealed record down. docs/internals/format.md has the same for other readers. */

/** Bytes, as the chunks that they were cut into. */
export interface Extent {
  size: number;
  chunks: Hash[];
}

export interface ItemEntry {
  key: string;
  meta: unknown;
  content?: Extent;
  /** The item changed while it was read, so the content may never have existed as a whole. */
  torn?: true;
  incidental?: true;
}

/** State that was not read: this key, every key that starts with it, or every key from it on. */
export interface UnreadEntry {
  key: string;
  unread: 'key' | 'prefix' | 'rest';
  /** The driver's fingerprint of the unread state, which changes when the state does. */
  stamp?: string;
  /** Why the state was not read. */
  gap?: GapCode;
}

export type Entry = ItemEntry | UnreadEntry;

/** An item that differs after the call. A missing side did not exist. `after`'s content may not be stored. */
export interface ChangeEntry {
  key: string;
  before?: ItemEntry;
  after?: Entry;
  overlap?: Overlap;
}

/**
 * Why a change may not be the call's alone.
 *
 * | `shared`  | Another call ran at the same time, and either may have made it                    |
 * | `theirs`  | Another call ran at the same time, and only that one named the item               |
 * | `outside` | The call cannot have made it                                                      |
 * | `early`   | It was made while the call waited for permission                                  |
 * | `moved`   | The item is older than the call, which brought it here from a place not yet known |
 * | `unseen`  | The call was watched, and was not seen to leave the item as it is                 |
 */
export type Overlap = 'shared' | 'theirs' | 'outside' | 'early' | 'moved' | 'unseen';

/** The most ids of backups that a sealed part lists, since its size is bounded. */
export const MOST_LISTED_IDS = 1000;

/** The sealed part of a backup's record: enough to list it, and the root of all the rest. */
export interface Header {
  /** The call in a line, without its secrets. */
  title: string;
  workspace: string;
  /** Tells the workspace's folder from another at the same path, as on a second machine. */
  folder?: string;
  /** The prompt of the call's turn, without its secrets. Only under policy `privacy.prompts`. */
  prompt?: string;
  /** On an undo's own backup: the backups that it undid. Of very many the oldest, and the manifest has them all. */
  undoes?: string[];
  /** On a plain backup: the pack with its manifest and trees, for the service, which has no index of chunks. */
  plain?: string;
  /** The steps are commands' output with listings. For one that the service sealed, `pack` is as `plain` would be. */
  listed?: { pack?: string };
  /** On a later backup of a job that its call left running: the call's first backup. */
  continues?: string;
  /** A `Manifest`. */
  manifest: Extent;
}

export interface Manifest {
  call: ToolCall;
  /** The whole call without its secrets, if the title does not hold it. Only the machine knows them all. */
  text?: string;
  steps: SavedStep[];
  gaps: Gap[];
  /** All that an undo undid, if its header has `MOST_LISTED_IDS` of them. */
  undoes?: string[];
}

export interface SavedStep {
  step: Step;
  /** Absent when the state could not be reached at all. */
  capture?: Capture;
  /** Saved while the call ran. Such steps come first, from the newest back. */
  watched?: true;
  /** The keys that someone else may have changed while the call ran, for a step from the baseline. */
  doubted?: string[];
  /** The keys of items that the call itself had made by then. Their removal is no change. */
  made?: string[];
}

export interface Capture {
  scope: unknown;
  /** A tree of `Entry`. */
  items: Hash;
  /** A tree of `Entry` that restoring needs, and that is never compared. */
  payload?: Hash;
  count: number;
  bytes: number;
}

/** The sealed part of an after record. */
export interface AfterHeader {
  /** Results for each step of the manifest. `null` where the state could not be read again. */
  steps: (StepAfter | null)[];
  /** In a backup with listings: a rebuildable folder is gone. */
  rebuild?: true;
  /** If the service sealed it: the pack with its trees. */
  pack?: string;
  /** The first few keys that changed, so that most searches need no tree. */
  sample: string[];
  /** How many of the steps' changes are of an item that an earlier step has too. */
  repeats?: number;
  /** On an undo's own backup: the undo left nothing behind, so every backup that it names is undone. */
  complete?: true;
  /** On an undo's own backup that is not `complete`: the backups that were fully undone. */
  undone?: string[];
  /** In place of a very long `undone`: the backups that were not. */
  unfinished?: string[];
  /** The first few things that the call destroyed and the backup does not hold. */
  lost?: Loss[];
  /** The backups of the calls that gave a change the `overlap` `shared` or `theirs`, unless there were very many. */
  rivals?: string[];
  /** The call never reported back, so it may not have run. The state was read once it was known to be over. */
  unreported?: true;
  /** The call went on in the background, so it may have changed more. */
  ongoing?: true;
  /** The backup was uploaded while its call ran. This later one holds the same, and more. */
  replacedBy?: string;
}

export interface Loss {
  kind: string;
  /** The item as a person reads it. For `unsaved`, the gap's message. */
  label: string;
  /** `unsaved`: the call went ahead although it was known to destroy this. */
  event: 'removed' | 'modified' | 'unsaved';
}

export interface StepAfter {
  changed: number;
  /** A tree of `ChangeEntry`. Absent when nothing changed. */
  changes?: Hash;
  /** Although the call is `ongoing`, no later change in this step's scope is for this backup to undo. */
  final?: true;
}

export function isUnread(entry: Entry | undefined): entry is UnreadEntry {
  return entry !== undefined && 'unread' in entry;
}
