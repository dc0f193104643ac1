import { encodeDocument } from '../../shared/format/json.ts';
import { FORMAT_VERSION } from '../../shared/format/primitives.ts';
import {
  type AfterHeader,
  type Capture,
  type ChangeEntry,
  type Entry,
  isUnread,
  type StepAfter,
} from '../../shared/format/record.ts';
import { readTree, TreeWriter } from '../../shared/format/tree.ts';
import type { Step } from '../../shared/protocol/step.ts';
import type { AnyDriver } from '../drivers/registry.ts';
import { type Context, doorFor, driverFor } from '../guard/context.ts';
import { Calls, type OpenCall } from './calls.ts';
import { differences } from './compare.ts';
import { withDeadline } from './deadline.ts';
import { Draft } from './draft.ts';
import { isStill } from './snapshot.ts';
import { namespaceOf, Source } from './source.ts';

const SAMPLE_CHARACTERS = 2000;

export interface AfterOptions {
  /** Told how many items of each step differ. */
  counted?(changed: number[]): void;
  deadline?: number;
  /** The call is an undo that left nothing behind. */
  complete?: boolean;
  /** The call's own report never came, so only "nothing changed" can be trusted. */
  late?: boolean;
  /** The call was over in an instant, so no other can have had a hand in its changes. */
  alone?: boolean;
}

/** Reads a call's scopes again and records what differs. Returns how many items do, if any step could be read. */
export async function recordAfter(
  context: Context,
  call: OpenCall,
  options: AfterOptions,
): Promise<number | undefined> {
  const { vault } = context.account;
  const reading = new Reading(context, call, options.alone ?? false);
  try {
    const steps = await withDeadline(options.deadline ?? Number.POSITIVE_INFINITY, (signal) => reading.steps(signal));
    options.counted?.(steps.map((step) => step?.changed ?? 0));
    // What was destroyed without being saved counts too. Hidden, the call would make way for an older one's undo.
    const lost = reading.lost || Number(call.warned === true && !options.late);
    const changed = steps.reduce((sum, step) => sum + (step?.changed ?? 0), lost);
    // A backup that shows no change is hidden, so that is only ever said of all its steps.
    const unread = steps.includes(null);
    if ((changed === 0 && unread && !options.complete) || (changed > 0 && options.late)) return undefined;

    const header: AfterHeader = { steps, sample: reading.sample, complete: options.complete || undefined };
    const box = await vault.keys.cipher.sealRecord('after', call.backup, encodeDocument(header));
    const [capturedAt, sealed] = [new Date().toISOString(), Buffer.from(box).toString('base64')];
    await reading.draft.publish();
    vault.spool.put({
      part: 'after',
      id: call.backup,
      fields: { version: FORMAT_VERSION, capturedAt, changed, sealed },
    });
    return changed;
  } finally {
    reading.draft.discard();
    reading.calls.tidy(call.backup);
  }
}

class Reading {
  readonly calls: Calls;
  readonly draft: Draft;
  readonly sample: string[] = [];
  /** How many items are gone that the backup left out. */
  lost = 0;
  #sampled = 0;

  constructor(
    private readonly context: Context,
    private readonly call: OpenCall,
    private readonly alone: boolean,
  ) {
    this.calls = new Calls(context.account.vault);
    this.draft = new Draft(context.account.vault);
  }

  async steps(signal: AbortSignal): Promise<(StepAfter | null)[]> {
    const steps: (StepAfter | null)[] = [];
    for (const { step, capture } of this.call.steps) {
      steps.push(capture ? await this.#step(step, capture, signal).catch(() => null) : { changed: 0 });
    }
    return steps;
  }

  async #step(step: Step, { scope, items }: Capture, signal: AbortSignal): Promise<StepAfter> {
    const { context } = this;
    const driver = await driverFor(context, step.kind);
    const source = new Source(driver, scope, doorFor(context, step, signal), context.account.vault.stamps);
    if (await isStill(items, source)) return { changed: 0 };
    const nodes = this.calls.nodes(this.call.backup);
    const before = readTree<Entry>(items, async (hash) => nodes.read(hash));
    const tree = new TreeWriter<ChangeEntry>((node) => this.draft.addNode(node));
    let overlapAt: OverlapAt | undefined;
    let changed = 0;
    for await (const change of differences(before, source, () => this.lost++)) {
      overlapAt ??= overlaps(step, scope, driver, this.alone ? [] : this.calls.concurrentWith(this.call));
      const event = change.before && change.after ? 'modified' : change.before ? 'removed' : 'created';
      const possible = isUnread(change.after) || (driver.mayCause?.(scope, change.key, event) ?? true);
      tree.add({ ...change, overlap: possible ? overlapAt(change.key) : 'theirs' });
      this.#sampled += JSON.stringify(change.key).length;
      if (this.#sampled <= SAMPLE_CHARACTERS) this.sample.push(change.key);
      changed++;
    }
    return changed > 0 ? { changed, changes: tree.finish() } : { changed };
  }
}

type OverlapAt = (key: string) => ChangeEntry['overlap'];

/** A call that named an item has a better claim to its change than one that only took a snapshot around it. */
function overlaps(step: Step, scope: unknown, driver: AnyDriver, others: OpenCall[]): OverlapAt {
  const rivals = others
    .flatMap((other) => other.steps)
    .filter((other) => namespaceOf(other.step.kind, other.step.door) === namespaceOf(step.kind, step.door))
    .filter((other) => step.precaution || !other.step.precaution)
    .flatMap(({ step, capture }) => (capture ? [{ named: !step.precaution, scope: capture.scope }] : []))
    .filter((rival) => driver.covers || JSON.stringify(rival.scope) === JSON.stringify(scope));
  return (key) => {
    const covering = rivals.filter((rival) => driver.covers?.(rival.scope, key) ?? true);
    if (covering.length === 0) return undefined;
    return step.precaution && covering.some((rival) => rival.named) ? 'theirs' : 'shared';
  };
}
