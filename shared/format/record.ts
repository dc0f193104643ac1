import type { ToolCall } from '../protocol/call.ts';
import type { Gap } from '../protocol/gap.ts';
import type { Step } from '../protocol/step.ts';
import type { Hash } from './cipher.ts';

/** What is inside a backup, from its sealed record down. docs/format.md describes the same for other readers. */

/** Bytes, as the chunks that they were cut into. */
export interface Extent {
  size: number;
  chunks: Hash[];
}

export interface ItemEntry {
  key: string;
  meta: unknown;
  content?: Extent;
  /** It changed while it was read, so the content may never have existed as a whole. */
  torn?: true;
  incidental?: true;
}

/** State that was not read: this key, every key that starts with it, or every key from it on. */
export interface UnreadEntry {
  key: string;
  unread: 'key' | 'prefix' | 'rest';
  /** The driver's sign of that state, which differs once it has changed. */
  stamp?: string;
}

export type Entry = ItemEntry | UnreadEntry;

/** An item that differs after the call. A missing side did not exist. Only `before`'s content is stored. */
export interface ChangeEntry {
  key: string;
  before?: ItemEntry;
  after?: Entry;
  /** Another call overlapped. `shared`: either may have made the change. `theirs`: only the other one named this key. */
  overlap?: 'shared' | 'theirs';
}

/** The sealed part of a backup's record: enough to list it, and the root of all the rest. */
export interface Header {
  /** The call in a line, without its secrets. */
  title: string;
  workspace: string;
  /** The backups that it took back, if it is an undo's own. */
  undoes?: string[];
  /** On a plain backup: the pack with its manifest and trees, for the service, which has no index of chunks. */
  plain?: string;
  /** A `Manifest`. */
  manifest: Extent;
}

export interface Manifest {
  call: ToolCall;
  steps: SavedStep[];
  gaps: Gap[];
}

export interface SavedStep {
  step: Step;
  /** Absent when the state could not be reached at all. */
  capture?: Capture;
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
  /** One for each step of the manifest. `null` where the state could not be read again. */
  steps: (StepAfter | null)[];
  /** The first few keys that changed, so that most searches need no tree. */
  sample: string[];
  /** On an undo's own backup: it left nothing behind, so what it names is undone. */
  complete?: true;
}

export interface StepAfter {
  changed: number;
  /** A tree of `ChangeEntry`. Absent when nothing changed. */
  changes?: Hash;
}

export function isUnread(entry: Entry | undefined): entry is UnreadEntry {
  return entry !== undefined && 'unread' in entry;
}
