import { encodeDocument } from '../../../shared/format/json.ts';
import { FORMAT_VERSION } from '../../../shared/format/primitives.ts';
import type { Entry, Header, Manifest, SavedStep } from '../../../shared/format/record.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Coverage, Gap } from '../../../shared/protocol/planning/gap.ts';
import type { ModelUse } from '../../../shared/protocol/planning/model.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import type { HandOver } from '../../kinds/driver.ts';
import { withDeadline, within } from '../../system/deadline.ts';
import { gapOf } from '../../system/gap-error.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import { type Context, doorFor, driverFor, limitsFor, policyOf, withPinnedDoor } from '../context.ts';
import { Prompts } from '../history/prompts.ts';
import { Session } from '../session.ts';
import { maskGaps, textBeyondTitle } from '../title.ts';
import { Calls, keyOf, type OpenCall } from './calls.ts';
import { Draft } from './draft.ts';
import { folderId } from './folder-id.ts';
import { Gaps } from './gaps.ts';
import { isForetoldLoss } from './losses.ts';
import { type Moment, nextMoment } from './moment.ts';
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

/** Metadata added to a backup when it is recorded, once its gaps are known. */
export interface Labels extends Pick<OpenCall, 'skipped' | 'lesson'> {
  model?: ModelUse;
  title: string;
  stopped?: boolean;
}

/** One backup, from the first read to its durable record in the spool. */
export class Capturing {
  readonly started: number;
  readonly id: string;
  readonly steps: SavedStep[] = [];
  readonly gaps: Gap[];
  readonly #calls: Calls;
  readonly #draft: Draft;
  /** Set for the backup that an undo or a restore makes of what it replaces. */
  readonly #undoes: string[] | undefined;
  readonly #turn: string | undefined;
  #savedSomething = false;

  constructor(
    private readonly context: Context,
    private readonly call: ToolCall,
    {
      gaps = [],
      undoes,
      moment = nextMoment(context.account.folder, new Session(context, call.session).turn),
    }: { gaps?: Gap[]; undoes?: string[]; moment?: Moment },
  ) {
    const { account, settings } = context;
    this.started = moment.started;
    this.id = moment.id;
    this.#turn = moment.turn;
    this.gaps = [...gaps];
    this.#calls = new Calls(account.vault);
    this.#undoes = undoes;
    this.#draft = new Draft(account.vault, {
      spoolBytes: settings.spoolMegabytes * MEGABYTE,
      nodes: this.#calls.nodeWriter(this.id),
      wary: undoes !== undefined,
    });
  }

  get coverage(): Coverage {
    return this.gaps.length === 0 ? 'full' : this.#savedSomething ? 'partial' : 'none';
  }

  /** Captures steps from a rule or a model before the snapshot, in case time runs out. Saved steps keep plan order. */
  async capture(wanted: Wanted[], deadline: number): Promise<void> {
    const captured = new Map<Wanted, Captured>();
    for (const one of wanted.filter(({ step }) => !step.precaution || step.tier !== 3)) {
      captured.set(one, await captureStep(this.context, this.#draft, one, deadline));
    }
    const budgetEnds = Math.min(deadline, Date.now() + this.context.settings.snapshot.seconds * 1000);
    for (const one of wanted) {
      const own = captured.get(one) ?? (await captureStep(this.context, this.#draft, one, budgetEnds));
      if (own.handOver) await this.#takeOver(one.step, own.handOver, deadline);
      this.#add(own);
    }
  }

  async #takeOver({ door }: Step, { steps, gaps, settles }: HandOver, deadline: number): Promise<void> {
    const settled = this.gaps.findIndex(({ message }) => message === settles);
    if (settled >= 0) this.gaps.splice(settled, 1);
    this.gaps.push(...gaps);
    for (const { expected, ...handed } of steps) {
      const step: Step = { ...handed, tier: handed.precaution ? 3 : 2, ...(door && { door }) };
      const captured = await captureStep(this.context, this.#draft, { step }, deadline);
      if (expected && captured.gaps.length === 0 && !captured.saved.capture?.count) {
        const message = `${step.reason}, which the ${step.kind} driver did not find where it looked`;
        captured.gaps.push({ code: 'unreachable', message, blocking: true });
      }
      this.#add(captured);
    }
  }

  #add({ saved, gaps }: Captured): void {
    this.steps.push(saved);
    this.gaps.push(...gaps);
    this.#savedSomething ||= gaps.length === 0 || (saved.capture?.count ?? 0) > 0;
  }

  /** Once this resolves, the backup survives a crash. */
  async record({ title, stopped, model, skipped, lesson }: Labels): Promise<void> {
    const { call, id, steps, started } = this;
    const gaps = maskGaps(this.gaps, call, this.context.env);
    const { account, workspace } = this.context;
    const { vault } = account;
    const undoes = this.#undoes;
    const text = undoes ? undefined : textBeyondTitle(call, this.context.env);
    const manifest = this.#draft.addDocument({ call, text, steps, gaps } satisfies Manifest);
    const turn = this.#turn;
    const { prompts, planning } = policyOf(this.context).privacy;
    const prompt = turn && prompts && planning !== 'local' ? await new Prompts(account).textOf(turn) : undefined;
    const { root } = workspace;
    const header: Header = { title, workspace: root, folder: folderId(root), prompt, undoes, manifest };
    const sealed = await vault.keys.cipher.sealRecord('backup', id, encodeDocument(header));
    const total = (field: 'count' | 'bytes'): number =>
      steps.reduce((sum, one) => sum + (one.capture?.[field] ?? 0), 0);
    await this.#draft.publish();
    vault.spool.put({
      part: 'backup',
      id,
      fields: {
        version: FORMAT_VERSION,
        id,
        vault: vault.id,
        capturedAt: new Date(started).toISOString(),
        harness: call.harness || undefined,
        project: workspace.project,
        session: call.session || undefined,
        turn,
        tiers: [...new Set(steps.map(({ step }) => step.tier))].sort(),
        kinds: [...new Set(steps.map(({ step }) => step.kind))],
        coverage: this.coverage,
        gaps: [...new Set(gaps.map((gap) => gap.code))],
        items: total('count'),
        bytes: total('bytes'),
        stopped: stopped || undefined,
        undo: undoes && true,
        model,
        sealed: Buffer.from(sealed).toString('base64'),
      },
    });
    const { session, agent, background } = call;
    this.#calls.open({
      backup: id,
      key: keyOf(call),
      started,
      session,
      agent,
      background,
      saved: Date.now(),
      stopped,
      unsaved: undoes ? undefined : gaps.filter(isForetoldLoss).map(({ message }) => message),
      irreversible: gaps.some(({ code }) => code === 'irreversible'),
      pid: undoes && process.pid,
      steps,
      skipped,
      lesson,
    });
  }

  /** Frees what an unrecorded backup holds. */
  discard(): void {
    this.#draft.discard();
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
