import { type Capture, type ChangeEntry, type Entry, isUnread, type UnreadEntry } from '../../shared/format/record.ts';
import type { Step } from '../../shared/protocol/step.ts';
import { differences, hides, pairs } from '../capture/compare.ts';
import { namespaceOf, Source } from '../capture/source.ts';
import type { AnyDriver } from '../drivers/registry.ts';
import { type Context, doorFor, driverFor } from '../guard/context.ts';
import type { StoredBackup } from './stored.ts';

/** One step of one backup, and the items of it that an undo is about. */
export class Part {
  changes: ChangeEntry[] = [];
  readonly namespace: string;
  /** Whether `changes` are known to be the call's. */
  hasAfter: boolean;
  /** Files of a snapshot that hold the state of another step, by that step's kind. */
  readonly shared = new Map<string, string>();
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
    this.hasAfter = backup.changes(index) !== undefined;
  }

  /** The steps that saved something, in the order in which they are undone: files first, for the rest lives in them. */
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

  /** The smallest scope that holds these changes. An undo usually asks four times about the same ones. */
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

  /** With no after record, all that differs now is in question, and so is what a newer undo is about to change. */
  async findDifferences(alsoChanging: (key: string) => boolean): Promise<ChangeEntry[]> {
    const found = new Map<string, ChangeEntry>();
    const saved = (): AsyncIterable<Entry> => this.backup.entries(this.capture.items);
    for await (const { key, before } of differences(saved(), this.source())) found.set(key, { key, before });
    for await (const before of saved()) {
      if (!isUnread(before) && alsoChanging(before.key)) found.set(before.key, { key: before.key, before });
    }
    return [...found.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
  }

  /** Each of these changes with its item's present state, which is `undefined` if it does not exist. */
  async *present(changes = this.changes): AsyncIterable<[ChangeEntry, Entry | undefined]> {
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
