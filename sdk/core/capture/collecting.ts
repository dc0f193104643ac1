import type { Entry, SavedStep } from '../../../shared/format/record.ts';
import type { Coverage, Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import type { HandOver } from '../../kinds/driver.ts';
import { withDeadline, within } from '../../system/deadline.ts';
import { gapOf } from '../../system/gap-error.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import { type Context, doorFor, driverFor, limitsFor, withPinnedDoor } from '../context.ts';
import type { Draft } from './draft.ts';
import { Gaps } from './gaps.ts';
import { snapshotScope } from './snapshot.ts';
import { Source } from './source.ts';
import { captureScope } from './step.ts';

/** A step to capture. An undo already has the scope; a call's step is resolved. */
export interface Wanted {
  step: Step;
  scope?: unknown;
  /** Whether a skipped entry should be reported. For an undo, only if the undo writes there. */
  concerns?(entry: Entry): boolean;
}

export interface Captured {
  saved: SavedStep;
  gaps: Gap[];
  handOver?: HandOver;
}

/** Saves the steps of one plan into a draft, and gathers their gaps. */
export class Collecting {
  readonly steps: SavedStep[] = [];
  readonly gaps: Gap[];
  /** The saved steps that have no gap. */
  readonly whole = new Set<SavedStep>();
  /** The gaps of each wanted step that has any, with those of the steps that it handed over. */
  readonly shortfalls = new Map<Step, Gap[]>();

  constructor(
    protected readonly context: Context,
    protected readonly draft: Draft,
    gaps: Gap[],
  ) {
    this.gaps = [...gaps];
  }

  get coverage(): Coverage {
    const savedSomething = this.whole.size > 0 || this.steps.some(({ capture }) => capture?.count);
    return this.gaps.length === 0 ? 'full' : savedSomething ? 'partial' : 'none';
  }

  /** Captures steps from a rule or a model before the snapshot, in case time runs out. Saved steps keep plan order. */
  async capture(wanted: Wanted[], deadline: number): Promise<void> {
    const captured = new Map<Wanted, Captured>();
    for (const one of wanted.filter(({ step }) => !step.precaution || step.tier !== 3)) {
      captured.set(one, await captureStep(this.context, this.draft, one, deadline));
    }
    const budgetEnds = Math.min(deadline, Date.now() + this.context.settings.snapshot.seconds * 1000);
    for (const one of wanted) {
      const own = captured.get(one) ?? (await captureStep(this.context, this.draft, one, budgetEnds));
      if (own.handOver) await this.#takeOver(one.step, own.handOver, deadline);
      this.#add(own, one.step);
    }
  }

  async #takeOver(from: Step, { steps, gaps, settles }: HandOver, deadline: number): Promise<void> {
    const { door } = from;
    const settled = this.gaps.findIndex(({ message }) => message === settles);
    if (settled >= 0) this.gaps.splice(settled, 1);
    this.#addGaps(gaps, from);
    for (const { expected, ...handed } of steps) {
      const step: Step = { ...handed, tier: handed.precaution ? 3 : 2, ...(door && { door }) };
      const captured = await captureStep(this.context, this.draft, { step }, deadline);
      if (expected && captured.gaps.length === 0 && !captured.saved.capture?.count) {
        const message = `${step.reason}, which unregret did not find where it looked`;
        captured.gaps.push({ code: 'unreachable', message, blocking: true });
      }
      this.#add(captured, from);
    }
  }

  #add({ saved, gaps }: Captured, wanted: Step): void {
    this.steps.push(saved);
    if (gaps.length === 0) this.whole.add(saved);
    this.#addGaps(gaps, wanted);
  }

  #addGaps(gaps: Gap[], wanted: Step): void {
    this.gaps.push(...gaps);
    if (gaps.length > 0) this.shortfalls.set(wanted, [...(this.shortfalls.get(wanted) ?? []), ...gaps]);
  }
}

export function captureStep(context: Context, draft: Draft, wanted: Wanted, deadline: number): Promise<Captured> {
  let { step } = wanted;
  const gaps = new Gaps(step.precaution === true, wanted.concerns);
  const budget = step.precaution ? context.settings.snapshot.megabytes * MEGABYTE : undefined;
  return withDeadline(deadline, async (signal) => {
    try {
      const driver = await driverFor(context, step.kind);
      if (wanted.scope === undefined) step = await withPinnedDoor(context, step, signal);
      const door = doorFor(context, step, signal);
      const scope = wanted.scope ?? (await within(signal, driver.resolve(step.target, door, limitsFor(context, step))));
      const source = new Source(driver, scope, door, context.account.vault.stamps);
      const job = { source, draft, gaps, what: step.reason };
      const capture = await (budget === undefined ? captureScope(job) : snapshotScope({ ...job, budget }));
      const handOver = wanted.scope === undefined ? driver.handOver?.(scope) : undefined;
      return { saved: { step, capture }, gaps: gaps.list(), handOver };
    } catch (error) {
      gaps.add(gapOf(error, step.reason, 'unreachable'));
      return { saved: { step }, gaps: gaps.list() };
    }
  });
}
