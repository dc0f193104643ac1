import { encodeDocument } from '../../../shared/format/json.ts';
import { FORMAT_VERSION } from '../../../shared/format/primitives.ts';
import { type Header, type Manifest, MOST_LISTED_IDS } from '../../../shared/format/record.ts';
import type { BackupFields } from '../../../shared/protocol/backups/backup.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Coverage, Gap } from '../../../shared/protocol/planning/gap.ts';
import type { ModelUse } from '../../../shared/protocol/planning/model.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import type { LocalVault } from '../../vault/local-vault.ts';
import { type Context, policyOf } from '../context.ts';
import { Prompts } from '../history/prompts.ts';
import { Session } from '../session.ts';
import { maskGaps, textBeyondTitle } from '../title.ts';
import { Calls, keyOf, type OpenCall } from './calls.ts';
import { Collecting } from './collecting.ts';
import { Draft } from './draft.ts';
import { folderId } from './folder-id.ts';
import { isForetoldLoss } from './losses.ts';
import { type Moment, nextMoment } from './moment.ts';

/** Metadata added to a backup when it is recorded, once its gaps are known. */
export interface Labels extends Pick<OpenCall, 'skipped' | 'lesson'> {
  model?: ModelUse;
  title: string;
  stopped?: boolean;
  /** The workspace's `folderId` when the call was made, if that is some time ago. */
  folder?: string;
}

/** A backup as it was recorded: enough to record it again with more steps. */
export interface Recorded extends Omit<Manifest, 'steps'> {
  header: Omit<Header, 'manifest'>;
  fields: Omit<
    BackupFields,
    'version' | 'vault' | 'tiers' | 'kinds' | 'coverage' | 'gaps' | 'items' | 'bytes' | 'sealed'
  >;
  open: OpenCall;
  /** The places in `gaps` of those that matter only while it is not known what the call does. */
  guesses: number[];
  /** The places in `open.steps` of those with no gap. */
  whole: number[];
}

/** One backup, from the first read to its durable record in the spool. */
export class Capturing extends Collecting {
  readonly started: number;
  readonly id: string;
  readonly #calls: Calls;
  /** Set for the backup that an undo or a restore makes of what it replaces. */
  readonly #undoes: string[] | undefined;
  readonly #turn: string | undefined;

  constructor(
    context: Context,
    private readonly call: ToolCall,
    {
      gaps = [],
      undoes,
      moment = nextMoment(context.account.folder, new Session(context, call.session).turn),
    }: { gaps?: Gap[]; undoes?: string[]; moment?: Moment },
  ) {
    const { account, settings } = context;
    const calls = new Calls(account.vault);
    const spoolBytes = settings.spoolMegabytes * MEGABYTE;
    const nodes = calls.nodeWriter(moment.id);
    super(context, new Draft(account.vault, { spoolBytes, nodes, wary: undoes !== undefined }), gaps);
    this.started = moment.started;
    this.id = moment.id;
    this.#turn = moment.turn;
    this.#calls = calls;
    this.#undoes = undoes;
  }

  /** Once this resolves, the backup survives a crash. */
  async record({ title, stopped, model, skipped, lesson, folder }: Labels): Promise<Recorded> {
    const { call, id, steps, started } = this;
    const gaps = maskGaps(this.gaps, call, this.context.env);
    const { account, workspace } = this.context;
    const undoes = this.#undoes?.slice(-MOST_LISTED_IDS);
    const all = undoes?.length === MOST_LISTED_IDS ? this.#undoes : undefined;
    const text = undoes ? undefined : textBeyondTitle(call, this.context.env);
    const turn = this.#turn;
    const { prompts, planning } = policyOf(this.context).privacy;
    const prompt = turn && prompts && planning !== 'local' ? await new Prompts(account).textOf(turn) : undefined;
    const { root } = workspace;
    const header = { title, workspace: root, folder: folder ?? folderId(root), prompt, undoes };
    const fields = {
      id,
      capturedAt: new Date(started).toISOString(),
      harness: call.harness || undefined,
      project: workspace.project,
      session: call.session || undefined,
      turn,
      stopped: stopped || undefined,
      undo: undoes ? true : undefined,
      model,
    };
    await putRecord(
      account.vault,
      this.draft,
      { fields, header, manifest: { call, text, steps, gaps, undoes: all } },
      this.coverage,
    );
    const { session, agent, background } = call;
    const open: OpenCall = {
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
    };
    this.#calls.open(open);
    const precautions = new Set([...this.shortfalls].flatMap(([step, found]) => (step.precaution ? found : [])));
    const guesses = this.gaps.flatMap((gap, at) => (precautions.has(gap) || isGuess(gap) ? at : []));
    const whole = steps.flatMap((saved, at) => (this.whole.has(saved) ? at : []));
    return { call, text, header, fields, gaps, guesses, whole, open };
  }

  /** Frees what an unrecorded backup holds. */
  discard(): void {
    this.draft.discard();
  }
}

/** Whether a gap says only that the call's text did not tell what it would do. */
function isGuess({ code, blocking }: Gap): boolean {
  return code === 'opaque' || code === 'model-failed' || (code === 'unresolved' && !blocking);
}

/** Publishes a draft with its manifest, and puts the record into the spool, in the place of any with the same id. */
export async function putRecord(
  vault: LocalVault,
  draft: Draft,
  { fields, header, manifest }: Pick<Recorded, 'fields' | 'header'> & { manifest: Manifest },
  coverage: Coverage,
): Promise<void> {
  const { id } = fields;
  const { steps, gaps } = manifest;
  const whole: Header = { ...header, manifest: draft.addDocument(manifest) };
  const sealed = await vault.keys.cipher.sealRecord('backup', id, encodeDocument(whole));
  const total = (field: 'count' | 'bytes'): number => steps.reduce((sum, one) => sum + (one.capture?.[field] ?? 0), 0);
  await draft.publish();
  vault.spool.put({
    part: 'backup',
    id,
    fields: {
      version: FORMAT_VERSION,
      ...fields,
      vault: vault.id,
      tiers: [...new Set(steps.map(({ step }) => step.tier))].sort(),
      kinds: [...new Set(steps.map(({ step }) => step.kind))],
      coverage,
      gaps: [...new Set(gaps.map((gap) => gap.code))],
      items: total('count'),
      bytes: total('bytes'),
      sealed: Buffer.from(sealed).toString('base64'),
    },
  });
}
