import type { Context } from '../context.ts';
import { type Choice, newestChange, wholeSession } from './choose.ts';
import { History, NotFound } from './history.ts';
import { perform } from './perform.ts';
import { type PreviewOptions, preview } from './preview.ts';
import { allWell, distinct, summarise, type UndoItem, type UndoReport, withoutSuperseded } from './report.ts';

/**
 * What to undo: nothing; only the sure items; the `unsure` ones too; or the listed `unsure` ones, keeping the others
 * for good.
 */
export type Answer = 'no' | 'sure' | 'all' | UndoItem[];

export interface UndoOptions extends PreviewOptions {
  /** Without an id or a session: the newest change of this workspace that is not undone. */
  id?: string;
  session?: string;
  dryRun?: boolean;
  /** Skips `confirm`. Never overwrites what may be later work: that needs `force`, or an answer. */
  yes?: boolean;
  /** Shows a person a restore command that a model or a rule wrote. Without their yes, its item is `manual`. */
  approve?(command: string): boolean | Promise<boolean>;
  /** Called with the preview before anything is written. */
  onPreview?(preview: UndoReport): void;
  /** Asks a person to confirm the preview. An item that changes afterwards is not overwritten, even with `force`. */
  confirm?(preview: UndoReport): Promise<Answer>;
}

export async function undo(context: Context, options: UndoOptions): Promise<UndoReport> {
  const { force = false, only = [], session, approve } = options;
  const seen = await choose(context, options);
  const report = reportOf(seen);
  if (only.length > 0 && report.items.length === 0) {
    throw new NotFound(
      `That backup shows no change at ${only.join(' or ')}. \`unregret log PATH\` shows the calls that changed it.`,
    );
  }
  if (options.dryRun) return report;
  options.onPreview?.(report);
  const confirm = options.yes ? undefined : options.confirm;
  const answer = (await confirm?.(report)) ?? 'sure';
  if (answer === 'no') return report;
  if (answer !== 'sure') {
    const chosen = new Set(answer === 'all' ? seen.unsure.keys() : answer);
    for (const [item, change] of seen.unsure) change.agreed = chosen.has(item);
  }

  const { backups, parts, failed } = seen;
  const title = session ? `undo session ${session}` : `undo ${backups[0]?.id}: ${backups[0]?.header.title}`;
  const consent = { force, previewed: confirm !== undefined, approve };
  const done = await perform(context, { title, backups, parts, failed, whole: only.length === 0, consent });
  const items = done.items.concat(failed.filter(({ backup }) => backup === ''));
  return { ...report, ...done, items, applied: true, ok: allWell(items) };
}

export function reportOf({ backups, items, failed, gaps, passedOver }: Choice): UndoReport {
  const all = withoutSuperseded([...failed, ...items]);
  return {
    backups: backups.map(summarise),
    items: all,
    gaps: distinct(gaps),
    ...(passedOver?.length && { passedOver }),
    applied: false,
    ok: allWell(all),
  };
}

async function choose(context: Context, options: UndoOptions): Promise<Choice> {
  const history = new History(context.account, context.reading);
  if (options.id !== undefined) return preview(context, history, [await history.find(options.id)], options);
  if (options.session !== undefined) return wholeSession(context, history, options.session, options);
  return newestChange(context, history, options);
}
