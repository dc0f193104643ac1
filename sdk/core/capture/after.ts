import type { Hash } from '../../../shared/format/cipher.ts';
import { encodeDocument } from '../../../shared/format/json.ts';
import { FORMAT_VERSION } from '../../../shared/format/primitives.ts';
import {
  type AfterHeader,
  type Capture,
  type ChangeEntry,
  type Entry,
  isUnread,
  type Loss,
  type Overlap,
  type SavedStep,
  type StepAfter,
  type UnreadEntry,
} from '../../../shared/format/record.ts';
import { readTree, TreeWriter } from '../../../shared/format/tree.ts';
import { grouped } from '../../../shared/lists.ts';
import type { AfterFields } from '../../../shared/protocol/backups/backup.ts';
import type { Authorship, Item, Unread } from '../../kinds/driver.ts';
import { withDeadline } from '../../system/deadline.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import type { LocalVault } from '../../vault/local-vault.ts';
import type { Segment } from '../../vault/spool/segment.ts';
import { type Context, doorFor, driverFor } from '../context.ts';
import { Calls, type OpenCall } from './calls.ts';
import { differences } from './compare.ts';
import { Draft } from './draft.ts';
import { lossOf, type Saved } from './losses.ts';
import { Rivals } from './overlap.ts';
import { type Author, type Sighting, type Successors, upToSuccessors } from './sighting.ts';
import { isStill } from './snapshot.ts';
import { namespaceOf, Source, savedItem } from './source.ts';

/** The sealed part of a record has a bounded size. */
const SAMPLE_CHARACTERS = 2000;
const LOSS_CHARACTERS = 6000;
const LONGEST_LABEL = 1000;
const MOST_RIVALS = 200;
/** The most keys that are kept in memory to see whether a later step changed them too. */
const MOST_COUNTED = 50_000;

export interface AfterOptions {
  deadline?: number;
  /** When the call itself began, if it may have waited for permission. */
  began?: number;
  /** For an undo: the backups that it undid fully, and whether it undid all of them. */
  undo?: Pick<AfterHeader, 'complete' | 'undone' | 'unfinished'>;
  /** The call's own report never came. */
  unreported?: boolean;
  /** The call goes on in the background. */
  ongoing?: boolean;
  /** The call was instantaneous, so no concurrent call can have contributed to its changes. */
  alone?: boolean;
  sighting?: Sighting;
}

export interface After {
  header: AfterHeader;
  fields: AfterFields;
}

/** Reads a call's scopes again, and records what differs. */
export async function recordAfter(context: Context, call: OpenCall, options: AfterOptions): Promise<After> {
  const { vault } = context.account;
  try {
    const after = await readAfter(context, call, options);
    vault.spool.put({ part: 'after', id: call.backup, fields: after.fields });
    return after;
  } finally {
    new Calls(vault).tidy(call.backup);
  }
}

/** Builds an after record without putting it in the spool. Its chunks are written to the spool. */
export async function readAfter(context: Context, call: OpenCall, options: AfterOptions): Promise<After> {
  const { deadline = Number.POSITIVE_INFINITY, unreported, ongoing } = options;
  const reading = new Reading(context, call, options);
  try {
    const steps = await withDeadline(deadline, (signal) => reading.steps(signal));
    if (!unreported) for (const label of call.unsaved ?? []) reading.lose({ kind: 'unsaved', label, event: 'unsaved' });
    const { sample, losses, lost, rebuildable, rivals } = reading;
    const header: AfterHeader = {
      steps,
      sample,
      repeats: reading.repeats || undefined,
      ...options.undo,
      lost: lost > 0 ? losses : undefined,
      rivals: rivals.size > 0 && rivals.size <= MOST_RIVALS ? [...rivals] : undefined,
      unreported: unreported || undefined,
      ongoing: ongoing || undefined,
    };
    // Count unrecoverable losses as changes. Otherwise the call would be hidden, and undo would pick an older one.
    const beyondUndo = lost + rebuildable || Number(Boolean(call.irreversible) && !unreported);
    const fields = await sealAfter(context.account.vault, call, header, {
      changed: steps.reduce((sum, step) => sum + (step?.changed ?? 0), beyondUndo),
      lost: lost || undefined,
      partial: ongoing || steps.includes(null) || undefined,
      ranAnyway: (call.stopped && !unreported) || undefined,
    });
    await reading.draft.publish();
    return { header, fields };
  } finally {
    reading.draft.discard();
  }
}

export async function sealAfter(
  vault: LocalVault,
  { backup }: OpenCall,
  header: AfterHeader,
  clear: Omit<AfterFields, 'version' | 'capturedAt' | 'sealed'>,
): Promise<AfterFields> {
  const box = await vault.keys.cipher.sealRecord('after', backup, encodeDocument(header));
  const sealed = Buffer.from(box).toString('base64');
  return { version: FORMAT_VERSION, capturedAt: new Date().toISOString(), ...clear, sealed };
}

class Reading {
  readonly draft: Draft;
  readonly sample: string[] = [];
  readonly losses: Loss[] = [];
  readonly rivals = new Set<string>();
  lost = 0;
  /** How many rebuildable folders were removed. */
  rebuildable = 0;
  repeats = 0;
  readonly #counted = new Set<string>();
  readonly #calls: Calls;
  readonly #characters = { sample: 0, losses: 0 };
  readonly #lostLabels = new Set<string>();
  /** By namespace. The steps that a watch saved come first, from the newest back. */
  readonly #successors = new Map<string, Successors>();
  /** By namespace: the steps that are still to be read, from the oldest on. */
  readonly #unread: Map<string, SavedStep[]>;
  #nodes: Segment | undefined;

  constructor(
    private readonly context: Context,
    private readonly call: OpenCall,
    private readonly options: AfterOptions,
  ) {
    this.#calls = new Calls(context.account.vault);
    this.#unread = grouped(call.steps.toReversed(), ({ step }) => namespaceOf(step.kind, step.door));
    this.draft = new Draft(context.account.vault, {
      spoolBytes: context.settings.spoolMegabytes * MEGABYTE,
      optional: true,
    });
  }

  async steps(signal: AbortSignal): Promise<(StepAfter | null)[]> {
    const steps: (StepAfter | null)[] = [];
    const { ongoing, sighting } = this.options;
    for (const saved of this.call.steps) {
      this.#unread.get(namespaceOf(saved.step.kind, saved.step.door))?.pop();
      const after = saved.capture ? await this.#step(saved, saved.capture, signal).catch(() => null) : { changed: 0 };
      steps.push(after && ongoing && sighting?.seesLater(saved) ? { ...after, final: true } : after);
    }
    return steps;
  }

  /** Records a loss once, since two steps may miss the same item. */
  lose(loss: Loss): void {
    const label = loss.label.slice(0, LONGEST_LABEL);
    if (this.#lostLabels.has(label)) return;
    this.#lostLabels.add(label);
    this.lost++;
    this.#characters.losses += Buffer.byteLength(JSON.stringify({ ...loss, label }));
    if (this.#characters.losses <= LOSS_CHARACTERS) this.losses.push({ ...loss, label });
  }

  async #step(own: SavedStep, capture: Capture, signal: AbortSignal): Promise<StepAfter> {
    const { context, call } = this;
    const { step } = own;
    const { alone, began, undo, sighting } = this.options;
    const driver = await driverFor(context, step.kind);
    const source = new Source(driver, capture.scope, doorFor(context, step, signal), context.account.vault.stamps);
    const namespace = namespaceOf(step.kind, step.door);
    const successors: Successors = this.#successors.get(namespace) ?? new Map();
    if (sighting?.isUntouched(own, driver.livesIn?.(capture.scope) ?? [])) return { changed: 0 };
    if (successors.size === 0 && (await isStill(capture.items, source))) return { changed: 0 };
    const others = alone ? [] : this.#calls.concurrentWith(call);
    const rivals = new Rivals(step, capture, driver, others, this.rivals);
    const authorship = undo
      ? undefined
      : driver.authorship?.(source.door, { saved: call.saved, began }, !step.precaution && !own.watched);
    const saved: Saved = { steps: call.steps, entries: (tree, from) => this.#entries(tree, from) };
    const unsaved = async (before: UnreadEntry, now: Item | Unread | undefined): Promise<void> => {
      const isOthers = ['nobody', 'outside'].includes(sighting?.authorOf(own, before.key) ?? '');
      const loss = undo || isOthers ? undefined : await lossOf(saved, { step, source }, before, now);
      if (loss && before.gap !== 'rebuildable') this.lose(loss);
      else if (loss?.event === 'removed') this.rebuildable++;
    };

    const tree = new TreeWriter<ChangeEntry>((node) => this.draft.addNode(node));
    let changed = 0;
    const all = differences(this.#entries(capture.items), source, unsaved, this.draft);
    const entryAt = (key: string): Promise<Entry | undefined> => this.#entryAt(capture.items, key);
    const made = new Set(own.made);
    const earlier = (own.watched && this.#unread.get(namespace)) || [];
    this.#successors.set(namespace, successors);
    for await (const change of successors.size > 0 ? upToSuccessors(all, successors, source, entryAt) : all) {
      const author = own.doubted?.includes(change.key) ? 'unseen' : sighting?.authorOf(own, change.key, !change.after);
      if (author === 'nobody' || (!change.after && made.has(change.key))) continue;
      if (earlier.some((one) => sighting?.authorOf(one, change.key) !== 'nobody'))
        successors.set(change.key, change.before);
      tree.add({ ...change, overlap: overlapOf(change, source, rivals, authorship, author) });
      this.#characters.sample += JSON.stringify(change.key).length;
      if (this.#characters.sample <= SAMPLE_CHARACTERS) this.sample.push(change.key);
      changed++;
      if (this.#counted.has(namespace + change.key)) this.repeats++;
      else if (this.#unread.get(namespace)?.length && this.#counted.size < MOST_COUNTED)
        this.#counted.add(namespace + change.key);
    }
    return changed > 0 ? { changed, changes: tree.finish() } : { changed };
  }

  async #entryAt(tree: Hash, key: string): Promise<Entry | undefined> {
    for await (const entry of this.#entries(tree, key)) return entry.key === key ? entry : undefined;
    return undefined;
  }

  #entries(tree: Hash, from?: string): AsyncIterable<Entry> {
    this.#nodes ??= this.#calls.nodes(this.call.backup);
    const nodes = this.#nodes;
    return readTree<Entry>(tree, async (hash) => nodes.read(hash), from);
  }
}

function overlapOf(
  { key, before, after }: ChangeEntry,
  { driver, scope }: Source,
  rivals: Rivals,
  authorship: Authorship<unknown> | undefined,
  author: Exclude<Author, 'nobody'> | undefined,
): Overlap | undefined {
  if (isUnread(after)) return rivals.overlapAt(key);
  const event = before && after ? 'modified' : before ? 'removed' : 'created';
  if (driver.mayCause?.(scope, key, event) === false) return 'outside';
  const shown = after && authorship?.(savedItem(after), before && savedItem(before));
  // The watch knows who made a change, but not whether a file that was moved here is the only copy.
  if (author === 'call') return shown === 'moved' ? shown : undefined;
  if (author) return shown === 'outside' ? shown : author;
  const overlap = rivals.overlapAt(key);
  return overlap === 'theirs' ? overlap : (shown ?? overlap);
}
