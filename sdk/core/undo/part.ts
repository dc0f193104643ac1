import { Damaged } from '../../../shared/format/primitives.ts';
import {
  type Capture,
  type ChangeEntry,
  type Entry,
  type ItemEntry,
  isUnread,
  type Loss,
  type UnreadEntry,
} from '../../../shared/format/record.ts';
import type { Group } from '../../../shared/lists.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { inKeyOrder } from '../../kinds/common/items.ts';
import { overlapped } from '../../kinds/common/overlapped.ts';
import type { Counted, Item, Restoring, StoredItem, Unread } from '../../kinds/driver.ts';
import type { AnyDriver } from '../../kinds/registry.ts';
import { ignoreDamage } from '../../vault/chunks.ts';
import { report } from '../../vault/packs/activity.ts';
import { differences, hides, pairs } from '../capture/compare.ts';
import { lossOf, type Saved } from '../capture/losses.ts';
import { namespaceOf, Source } from '../capture/source.ts';
import { type Context, doorFor, driverFor } from '../context.ts';
import type { Claim } from './judge.ts';
import type { StoredBackup } from './stored.ts';

/** A claim, with what the preview showed of it and what the person answered. */
export interface Change extends Claim {
  /** The step that recorded it. For the net change of several calls, the newest one's. */
  part: Part;
  /** For the net change of calls that followed one another: each call's own, newest first. */
  links?: Change[];
  /** For a net change with the work of others in between: what the calls did around that work, newest first. */
  pieces?: Change[];
  /** What the preview would leave in its place, if it is `planned`. */
  result?: ItemEntry;
  /** The preview would write it. */
  planned?: boolean;
  /** What the preview found in its place, where that was not `after`. */
  shown?: { now: Entry | undefined };
  /** This undo found the item unreadable, and has since restored its folder's mode. */
  unlocked?: boolean;
  /** The answer about an item that was `unsure`. */
  agreed?: boolean;
  /** The item is in a file that keeps its other contents, so it ends as `merged`. */
  merges?: boolean;
  /** Why a merge with later work failed. */
  unmerged?: string;
  /** The last try at a merge with later edits, and the state that it was made for. */
  rebased?: { found: string; claim: Claim | undefined };
}

/** A part of an undo: a step of a backup, or several joined, with those of its items that the undo covers. */
export class Part {
  changes: Change[] = [];
  /** Unsaved state that has changed since a call whose end was not seen. */
  readonly losses: Loss[] = [];
  readonly namespace: string;
  readonly opened = Date.now();
  /** Files of a snapshot that hold the state of another step, by that step's kind. */
  readonly shared = new Map<string, string>();
  /** The paths of the repositories and database files that the part writes to. `fold` fills it in. */
  storage = new Set<string>();
  /** The steps that are joined in this part, newest first. */
  #members: Part[] = [this];
  #store: string | undefined;
  #recorded: Promise<ChangeEntry[] | undefined> | undefined;
  #narrowed: { keys: string[]; scope: unknown } | undefined;

  private constructor(
    private readonly context: Context,
    readonly backup: StoredBackup,
    readonly index: number,
    readonly step: Step,
    readonly capture: Capture,
    readonly driver: AnyDriver,
  ) {
    this.namespace = namespaceOf(step.kind, step.door);
  }

  /** The steps that saved something, in undo order: files first, since other state is stored in them. */
  static async of(context: Context, backup: StoredBackup, kind?: string): Promise<Part[]> {
    const parts: Part[] = [];
    for (const [index, { step, capture }] of (await backup.manifest()).steps.entries()) {
      if (capture === undefined || step.kind !== (kind ?? step.kind)) continue;
      parts.push(new Part(context, backup, index, step, capture, await driverFor(context, step.kind)));
    }
    for (const { step, driver, capture } of parts) {
      const snapshots = parts.filter(
        (part) => part.step.precaution && part.namespace === namespaceOf('files', step.door),
      );
      for (const file of driver.livesIn?.(capture.scope) ?? [])
        for (const { shared } of snapshots) shared.set(file, step.kind);
    }
    return parts.sort((a, b) => Number(b.step.kind === 'files') - Number(a.step.kind === 'files'));
  }

  /** A part for the state of another kind that is inside one of this part's items. */
  inner(step: Step, scope: unknown, driver: AnyDriver): Part {
    return new Part(this.context, this.backup, this.index, step, { ...this.capture, scope }, driver);
  }

  /** Parts with equal names can be joined. Ask only once the changes are known. */
  get store(): string {
    const { driver, capture, backup, namespace } = this;
    this.#store ??= JSON.stringify([
      backup.record.vault,
      namespace,
      driver.fold?.store(capture.scope, this.keys) ?? [capture.scope],
    ]);
    return this.#store;
  }

  get keys(): string[] {
    return this.changes.map(({ key }) => key);
  }

  /** One part for these changes of several steps of one store, newest first. */
  static joined(members: Group<Part>, changes: Change[]): Part {
    const [newest] = members;
    const { context, backup, index, step, capture, driver } = newest;
    const isWider = members.length > 1 && driver.fold?.store(capture.scope, newest.keys) !== undefined;
    const calls = isWider ? members.map(({ capture, keys }) => ({ scope: capture.scope, keys })) : [];
    const scope = isWider ? driver.fold?.join(calls as Group<(typeof calls)[number]>) : capture.scope;
    const part = new Part(context, backup, index, step, { ...capture, scope }, driver);
    part.#members = members.flatMap((member) => member.#members);
    part.#store = newest.store;
    part.storage = newest.storage;
    part.changes = changes;
    return part;
  }

  /** What the driver may ask of the backups while it writes. An item is as the oldest call that saved it found it. */
  restoring(): Restoring<never, unknown> {
    const members = this.#members;
    const oldest = async <Found>(
      key: string,
      ask: (part: Part) => Promise<Found | undefined>,
    ): Promise<Found | undefined> => {
      for (const part of members.toReversed()) {
        const mayHave =
          members.length === 1 || (part.driver.covers?.(part.capture.scope, key.replace(/\/$/, '')) ?? true);
        const found = mayHave ? await ask(part) : undefined;
        if (found) return found;
      }
      return undefined;
    };
    return {
      scope: this.capture.scope,
      async *payload() {
        for (const { backup, capture } of members) yield* backup.items(capture.payload);
      },
      gapAt: (key) => oldest(key, ({ backup, capture }) => backup.gapAt(capture.items, key)),
      saved: (key) =>
        oldest(key, ({ backup, capture }) => backup.entry(capture.items, key).then((one) => one && backup.item(one))),
      async *savedBelow(prefix) {
        const found = new Map<string, StoredItem<never>>();
        for (const { backup, capture } of members)
          for await (const item of backup.items(capture.items, prefix)) found.set(item.key, item);
        yield* inKeyOrder([...found.values()]);
      },
    };
  }

  /** Whether the state was read again after the call. */
  get hasAfter(): boolean {
    return this.backup.changes(this.index) !== undefined;
  }

  /** The smallest scope that holds these changes. Cached, since an undo usually asks four times about the same ones. */
  scope(changes = this.changes): unknown {
    const last = this.#narrowed;
    if (last?.keys.length === changes.length && changes.every(({ key }, at) => key === last.keys[at]))
      return last.scope;
    const keys = changes.map(({ key }) => key);
    this.#narrowed = { keys, scope: this.driver.narrow?.(this.capture.scope, keys) ?? this.capture.scope };
    return this.#narrowed.scope;
  }

  source(scope: unknown = this.capture.scope): Source {
    return new Source(this.driver, scope, doorFor(this.context, this.step), this.context.account.vault.stamps);
  }

  label(key: string): string {
    return this.driver.describe?.(key, this.capture.scope) ?? key;
  }

  count(key: string, entry: Entry | undefined): Counted {
    return this.driver.count?.(key, isUnread(entry) ? undefined : entry?.meta) ?? { noun: `${this.step.kind} item` };
  }

  /** The changes in the after record. `undefined` if there is none, or it is damaged. */
  recorded(): Promise<ChangeEntry[] | undefined> {
    this.#recorded ??= this.#readChanges();
    return this.#recorded;
  }

  async #readChanges(): Promise<ChangeEntry[] | undefined> {
    const changes: ChangeEntry[] = [];
    try {
      for await (const change of this.backup.changes(this.index) ?? []) {
        const last = changes.at(-1);
        if (last && change.key <= last.key) throw new Damaged('the changes of a call are out of order');
        // Share one copy of the key string, since all the changes stay in memory.
        for (const side of [change.before, change.after]) if (side?.key === change.key) side.key = change.key;
        changes.push(change);
      }
    } catch (error) {
      return ignoreDamage(error);
    }
    return this.hasAfter ? changes : undefined;
  }

  /** The saved state of each item that differs now, or that a newer undo is about to change. It also finds `losses`. */
  async differing(alsoChanging: (key: string) => boolean): Promise<Map<string, ItemEntry | undefined>> {
    const found = new Map<string, ItemEntry | undefined>();
    const saved = (): AsyncIterable<Entry> => this.backup.entries(this.capture.items);
    const [{ backup, step }, source] = [this, this.source()];
    const all: Saved = { steps: (await backup.manifest()).steps, entries: (tree, from) => backup.entries(tree, from) };
    const unsaved = async (before: UnreadEntry, now: Item | Unread | undefined): Promise<void> => {
      // An entry with no gap code may be rebuildable, so it does not count as a loss.
      const loss =
        (before.gap ?? 'rebuildable') !== 'rebuildable' && (await lossOf(all, { step, source }, before, now));
      if (loss) this.losses.push(loss);
    };
    for await (const { key, before } of differences(saved(), source, unsaved)) found.set(key, before);
    for await (const before of saved())
      if (!isUnread(before) && alsoChanging(before.key)) found.set(before.key, before);
    return found;
  }

  /** Each of these changes with its item's present state, which is `undefined` if it does not exist. */
  async *present(changes = this.changes): AsyncIterable<[Change, Entry | undefined]> {
    if (changes.length === 0) return;
    const source = this.source(this.scope(changes));
    let blind: UnreadEntry | undefined;
    for await (const [key, change, item] of pairs(changes, source.items())) {
      if (item && 'gap' in item && item.prefix && !hides(blind, key)) blind = { key, unread: 'prefix' };
      if (change === undefined) continue;
      if (hides(blind, key)) yield [change, { key, unread: 'key' }];
      else yield [change, item && (await source.entry(item)).entry];
    }
  }
}

/** Each backup with its parts, or with the reason why it has none. Several are read at once. */
export function withParts(
  context: Context,
  backups: StoredBackup[],
): AsyncIterable<{ backup: StoredBackup; parts?: Part[]; error?: unknown }> {
  return overlapped(backups, async (backup) => {
    try {
      const parts = backup.header.plain ? [] : await Part.of(context, backup);
      for (const part of parts) await part.recorded();
      report('Reading calls', 1);
      return { backup, parts };
    } catch (error) {
      return { backup, error };
    }
  });
}
