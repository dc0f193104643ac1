import type { Overlap, UnreadEntry } from '../../shared/format/record.ts';
import type { Group } from '../../shared/lists.ts';
import type { Gap, GapCode } from '../../shared/protocol/planning/gap.ts';
import type { Step } from '../../shared/protocol/planning/step.ts';
import type { Door } from '../system/doors/door.ts';
import type { Unchanged } from '../vault/cache/snapshots.ts';

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json | undefined };

/** Bytes that are read only when they are needed. */
export interface Content {
  /**
   * Each piece is consumed before the next is requested, so a driver may reuse one buffer. If the bytes changed while
   * they were read, ends by throwing `GapError('unstable')`.
   */
  open(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  /** Changes whenever the bytes may have. While it stays the same, they are not read again. */
  stamp?: string;
  /** About how many bytes there are, so that a budget can pass over them unread. */
  size?: number;
}

/** One piece of state: a file, a ref, a row. */
export interface Item<Meta = Json> {
  key: string;
  meta: Meta;
  content?: Content;
  /** The item exists only because unregret or a tool's housekeeping put it there, so it is never a conflict. */
  incidental?: boolean;
}

/** A key whose state is not known. Undo never mistakes that for absent. */
export interface Unread {
  key: string;
  /** The entry covers every key that starts with `key`. */
  prefix?: boolean;
  /** A cheap fingerprint that changes with the state, such as a size and a time. Lets a loss be detected and named. */
  stamp?: string;
  /** `blocking` is the driver's part of the judgement: false for what may be left out of any backup. */
  gap: Gap;
}

/** An item whose content has been measured. Equal digests mean equal bytes. */
export interface SavedItem<Meta = Json> {
  key: string;
  meta: Meta;
  content?: { size: number; digest: string };
}

/** An item of a backup. Its content is checked as it streams, and throws rather than yield a wrong byte. */
export interface StoredItem<Meta = Json> extends SavedItem<Meta> {
  content?: { size: number; digest: string; open(): AsyncIterable<Uint8Array> };
}

/** Turn `from`, which is there now, into `to`. A missing side means that the item does not exist. */
export interface Change<Meta = Json> {
  key: string;
  from?: SavedItem<Meta>;
  to?: StoredItem<Meta>;
}

export interface Rebased<Meta = Json> {
  meta: Meta;
  bytes: Uint8Array;
}

export type ItemEvent = 'created' | 'modified' | 'removed';

export interface Outcome {
  key: string;
  /**
   * `applied` is then checked by reading again. `recreated`: back under the new identity `newKey`. `manual`: there is no
   * way to write it back. `kept`: left in place because later work depends on it. `conflict`: later work is in the way.
   */
  status: 'applied' | 'recreated' | 'manual' | 'kept' | 'conflict' | 'failed';
  newKey?: string;
  /** Keep the status even if the item reads back the same, since `same` does not see the difference. */
  final?: boolean;
  detail?: string;
}

/** What a capture must leave out. Drivers report each omission as an `Unread`. */
export interface Limits {
  /** Policy's patterns for state that is never captured. */
  never: { paths: string[]; tables: string[]; hosts: string[] };
  /** False if policy lets no capture reach another machine, for a driver that gets there by no hop. */
  remote?: boolean;
  /** False if policy lets no capture act as root, as whoever uses a container engine may. */
  privileged?: boolean;
  /** unregret's own folder. */
  ownFolder: string;
  /** The user's home folder. */
  home: string;
  /** The step is a precaution, and this is the size of the largest item worth taking. */
  maxItemBytes?: number;
  /** Absent where no call is waiting, as in an undo. */
  approval?: Approval;
}

/** What a capture may do while the person can still refuse its call. */
export interface Approval {
  /** Until the call is approved, the remedy to give in a gap. While it is set, run no program that the call chose. */
  readonly pending: string | undefined;
  /** Throws the gap `unapproved` unless the step's credentials, and these further secrets, may go to this host. */
  admit(host: string, ...secrets: string[]): void;
}

/** State that belongs to another driver, and is reached through the same door. */
export interface HandedStep extends Pick<Step, 'kind' | 'target' | 'reason' | 'precaution'> {
  /** The state is known to exist, so a capture that finds nothing has looked in the wrong place. */
  expected?: boolean;
}

/** Other state that a driver has found to be at risk, besides its own items. */
export interface HandOver {
  steps: HandedStep[];
  gaps: Gap[];
  /** The message of the plan's gap that these steps and gaps replace. */
  settles?: string;
}

/** In milliseconds since 1970: when a call's backup was complete, and when the call began, if its harness tells. */
export interface CallTimes {
  saved: number;
  began?: number;
}

/** A POST that a watched program sent. `time` is in milliseconds since 1970. */
export interface Posted {
  url: string;
  body: string;
  time: number;
}

/** Who made a change according to the state itself, if it was not simply the call. */
export type Authorship<Meta = Json> = (
  after: SavedItem<Meta>,
  before: SavedItem<Meta> | undefined,
) => Extract<Overlap, 'outside' | 'early' | 'moved'> | undefined;

export interface Restoring<Meta, Scope> {
  scope: Scope;
  /** When the call ended. Non-items written since are later work too. Absent if later work may be overwritten. */
  ended?: number;
  /** The keys that the call changed too, and that stay because they hold later work. Absent under `force`. */
  conflicts?: string[];
  /** What `Driver.payload` gave when the backup was made. For a joined scope, each call's in turn, newest first. */
  payload(): AsyncIterable<StoredItem>;
  /** The backup's item under any key, changed or not. */
  saved(key: string): Promise<StoredItem<Meta> | undefined>;
  /** Why the backup left out what has this key, if it did. */
  gapAt?(key: string): Promise<GapCode | undefined>;
  /** The backup's items whose keys start with `prefix`. */
  savedBelow?(prefix: string): AsyncIterable<StoredItem<Meta>>;
}

/** Reading less: in a stream, or only some keys. */
interface Scoping<Scope> {
  /** `read` yields keys in ascending order (JavaScript's `<`), so it streams. Otherwise the guard sorts in memory. */
  ordered: boolean;
  /** A cheaper scope that still holds these keys. */
  narrow(scope: Scope, keys: string[]): Scope;
  /** Whether a key lies in a scope. It tells apart what two overlapping calls did. By default, equal scopes overlap. */
  covers(scope: Scope, key: string): boolean;
}

/** Telling the call's changes from those that others made at the same time. */
interface Attribution<Scope, Meta> {
  /** Whether the call can have caused this event. If not, it was a concurrent change by someone else, and is kept. */
  mayCause(scope: Scope, key: string, event: ItemEvent): boolean;
  /** Asked once after a call. `named` says that the call is known to change this scope. */
  authorship(door: Door, times: CallTimes, named: boolean): Authorship<Meta>;
  /** Whether a watched program made this item, and all below it, by an earlier request. Undo leaves it removed. */
  madeBy(item: SavedItem<Meta>, request: Posted): boolean;
}

/** Undoing what `apply` cannot simply write back from the items. */
interface Recovery<Scope, Meta> {
  /** For an item that was changed again after the call: `now` with only the call's part taken back, if that is safe. */
  merge(before: SavedItem<Meta>, after: SavedItem<Meta>, now: SavedItem<Meta>): SavedItem<Meta> | undefined;
  /**
   * For an item whose content was edited again after the call: the item as it would have been before the call, had
   * those edits come first. `time` is that of the undo.
   */
  rebase(
    versions: [before: StoredItem<Meta>, after: StoredItem<Meta>, now: StoredItem<Meta>],
    time: number,
  ): Promise<Rebased<Meta> | undefined>;
  /** Whether to save an item's content after the call too, as `rebase` needs. By default it is only hashed. */
  savesAfter(before: SavedItem<Meta>, item: Item<Meta>, door: Door): boolean;
  /** Whether an undo was interrupted while writing this item. The next undo then finishes it. */
  unfinished(item: SavedItem<Meta>): boolean;
  /** What `apply` needs beside the items, such as git objects. It is saved before a call, and never compared. */
  payload(scope: Scope, door: Door): AsyncIterable<Item | Unread>;
  /** A command that `apply` would run and that unregret did not write. It runs only with a person's approval. */
  script(scope: Scope): string | undefined;
  fold: Folding<Scope>;
}

/** Taking back the changes of many calls in one batch. Without it, only calls with equal scopes share one. */
export interface Folding<Scope> {
  /** Names the disk, repository or database that holds these keys. `undefined` if this scope cannot be joined. */
  store(scope: Scope, keys: string[]): string | undefined;
  /** One scope for the changes of several calls to one store, newest first. */
  join(calls: Group<{ scope: Scope; keys: string[] }>): Scope;
  /** Whether these changes must be written by themselves, after those of later calls and before those of earlier ones. */
  inTurn?(keys: string[]): boolean;
  /** Whether an item changes along with others of its store, so that a preview cannot foresee its state. */
  isDerived?(key: string): boolean;
  /** The files and folders in which a snapshot may see this state too. */
  storedIn?(scope: Scope): string[];
}

/** State that this kind shares with other kinds. */
interface Relations<Scope> {
  /** Further state at risk that only reading this state reveals. Saved in the same backup, and undone first. */
  handOver(scope: Scope): HandOver | undefined;
  /**
   * Files that store this state. If later work keeps a snapshot from restoring one, this driver's items restore the
   * state.
   */
  livesIn(scope: Scope): string[];
  /** Folders in which `apply` may replace any file. Files that the same undo restored there are written again after it. */
  overwrites(scope: Scope): string[];
}

/** How a summary such as "12 files, 340 rows in orders" counts an item. */
export interface Counted {
  /** In the singular. */
  noun: string;
  /** The table or the like that holds the item. */
  within?: string;
  /** Bookkeeping that goes with other changes: a folder, a sequence's position, a cache. */
  minor?: boolean;
}

/** Showing items to a person. */
interface Presentation<Scope, Meta> {
  /** A key as a person reads it. */
  describe(key: string, scope: Scope): string;
  /** By default an item is counted under its kind's name. */
  count(key: string, meta: Meta | undefined): Counted;
  /** The keys among these items that a table's plain name stands for, in `log`, `restore` and `--only`. */
  keysNamed(name: string, items: { key: string; meta?: Meta }[], scope: Scope): string[];
  /** For `diff`: an item that has no content, as lines of text. */
  text(key: string, meta: Meta): string;
  /** For `export`: a relative path for an item's content, which no other key gives. */
  exportName(key: string): string;
  /** For `export`: a backup as one file in the state's own language. `items` starts again each time it is called. */
  dump: { name: string; write(scope: Scope, items: () => AsyncIterable<StoredItem<Meta>>): AsyncIterable<string> };
}

/** Forbidden state, by the name that its gap gives. Without a `range` of keys, it takes the whole capture with it. */
export interface Forbidden {
  name: string;
  range?: UnreadEntry;
}

/** Called with each key of a capture, and without a key for the capture as a whole. */
export type Screen = (key?: string) => Forbidden | undefined;

/**
 * Applying `neverCapture` patterns to a capture that was made without them. The state may be gone by now, so this goes
 * by the stored scope and keys. Where those do not tell, the state counts as forbidden. Only built-in drivers are asked.
 */
interface Screening<Scope> {
  /** The servers that a scope names. By default, every word of its `connection`, or else of all of it. */
  hosts(scope: Partial<Scope>): string[];
  /** What the patterns for paths and tables forbid. `bytes` is the size of the capture's content. */
  screen(scope: Partial<Scope>, never: Limits['never'], capture: { target: unknown; bytes: number }): Screen;
}

/** What a driver may do beyond reading and writing. The guard has a default for whatever it leaves out. */
type Abilities<Scope, Meta> = Partial<
  Scoping<Scope> &
    Attribution<Scope, Meta> &
    Recovery<Scope, Meta> &
    Relations<Scope> &
    Presentation<Scope, Meta> &
    Screening<NonNullable<Scope>>
>;

/**
 * One kind of state, as a set of keyed items. The guard handles capture, comparison, conflicts and verification.
 * `Scope` and `Meta` are stored in the backup, so they are JSON, and a driver must read what its earlier versions
 * wrote.
 */
export interface Driver<Target = unknown, Scope = unknown, Meta = Json> extends Abilities<Scope, Meta> {
  kind: string;
  /** Pins the state at risk: these keys, and where new ones may appear. A glob would match other things afterwards. */
  resolve(target: Target, door: Door, limits: Limits): Promise<Scope>;
  /**
   * Reads without changing anything. Missing state reads as empty, and unreachable state throws. For a snapshot, it may
   * finally pass `vouch` a check that lets any caller skip the next read of an equal scope.
   */
  read(scope: Scope, door: Door, vouch?: (unchanged: Unchanged) => void): AsyncIterable<Item<Meta> | Unread>;
  /** Ignores what nobody controls: inodes, clock noise, server-set fields. */
  same(a: SavedItem<Meta>, b: SavedItem<Meta>): boolean;
  /** Gets the whole batch in key order, owns the order of writing, and reports on every key. */
  apply(changes: AsyncIterable<Change<Meta>>, door: Door, from: Restoring<Meta, Scope>): AsyncIterable<Outcome>;
}

/** The usual `same`: equal `meta`, and equal bytes. */
export function sameItem<Meta>(a: SavedItem<Meta>, b: SavedItem<Meta>): boolean {
  return a.content?.digest === b.content?.digest && JSON.stringify(a.meta) === JSON.stringify(b.meta);
}

/**
 * Declares a kind of state. `same` defaults to equal `meta` and equal bytes.
 *
 * @example
 * const flags = defineDriver({
 *   kind: 'flags',
 *   resolve: async (target: { names: string[] }) => target.names,
 *   async *read(names) {
 *     for (const key of names) if (store.has(key)) yield { key, meta: store.get(key) };
 *   },
 *   async *apply(changes) {
 *     for await (const { key, to } of changes) {
 *       to ? store.set(key, to.meta) : store.delete(key);
 *       yield { key, status: 'applied' };
 *     }
 *   },
 * });
 */
export function defineDriver<Target, Scope, Meta = Json>(
  driver: Omit<Driver<Target, Scope, Meta>, 'same'> & Partial<Pick<Driver<Target, Scope, Meta>, 'same'>>,
): Driver<Target, Scope, Meta> {
  return { same: sameItem, ...driver };
}
