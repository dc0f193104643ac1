import type { Context } from '../context.ts';
import { type Choice, newestChange, wholeSession } from './choose.ts';
import { History, NotFound } from './history.ts';
import { withSameCall } from './jobs.ts';
import { perform } from './perform.ts';
import { type PreviewOptions, preview } from './preview.ts';
import { allWell, distinct, eachOnce, nameOf, summarise, type UndoItem, type UndoReport } from './report.ts';

/**
 * What to undo: nothing; only the sure items; the `unsure` ones too; or the listed `unsure` ones, keeping the others
 * for good.
 */
export type Answer = 'no' | 'sure' | 'all' | UndoItem[];

export interface UndoOptions extends TakeBackOptions {
  /** Without an id or a session: the newest change of this workspace that is not undone. */
  id?: string;
  session?: string;
}

export interface TakeBackOptions extends PreviewOptions {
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
  const seen = await choose(context, options);
  const [newest] = seen.backups;
  const title = options.session ? `undo session ${options.session}` : `undo ${newest?.id}: ${newest?.header.title}`;
  return takeBack(context, seen, title, options);
}

/** Shows a preview, asks, and carries it out. Every undo, rewind and redo ends here. */
export async function takeBack(
  context: Context,
  seen: Choice,
  title: string,
  options: TakeBackOptions,
): Promise<UndoReport> {
  const { force = false, only = [], approve } = options;
  const report = reportOf(seen);
  if (only.length > 0 && report.items.length === 0) {
    const subject = seen.backups.length === 1 ? 'That backup shows' : 'Those backups show';
    throw new NotFound(
      `${subject} no change at ${only.join(' or ')}. \`unregret log PATH\` shows the calls that changed it.`,
    );
  }
  if (options.dryRun) return report;
  options.onPreview?.(report);
  const confirm = options.yes ? undefined : options.confirm;
  const answer = (await confirm?.(report)) ?? 'sure';
  if (answer === 'no') return report;
  if (answer !== 'sure') {
    const chosen = new Set((answer === 'all' ? [...seen.unsure.keys()] : answer).map(nameOf));
    for (const [item, change] of seen.unsure) change.agreed = chosen.has(nameOf(item));
  }

  const { backups, calls, stages, failed } = seen;
  const undoes = only.length === 0 ? backups.map(({ id }) => id) : [];
  const consent = { force, previewed: confirm !== undefined, approve };
  const unreached = failed.filter(({ backup }) => backup === '');
  const known = failed.filter(({ backup }) => backup !== '');
  const done = await perform(context, { title, calls, stages, failed: known, undoes, consent });
  const items = done.items.concat(unreached);
  return { ...report, ...done, items, applied: true, ok: allWell(items) };
}

export function reportOf({ backups, turns, items, failed, gaps, passedOver }: Choice): UndoReport {
  const all = eachOnce([...failed, ...items]);
  return {
    backups: backups.map(summarise),
    ...(turns && { turns }),
    items: all,
    gaps: distinct(gaps),
    ...(passedOver?.length && { passedOver }),
    applied: false,
    ok: allWell(all),
  };
}

async function choose(context: Context, options: UndoOptions): Promise<Choice> {
  const history = new History(context.account, context.reading);
  if (options.id !== undefined)
    return preview(context, history, await withSameCall(history, await history.find(options.id)), options);
  if (options.session !== undefined) return wholeSession(context, history, options.session, options);
  return newestChange(context, history, options);
}
