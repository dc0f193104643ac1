import type { SavedStep } from '../../../shared/format/record.ts';
import { bulleted } from '../../../shared/lists.ts';
import { classify } from '../../../shared/planner/classify.ts';
import type { Policy } from '../../../shared/protocol/backups/policy.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Coverage, Gap } from '../../../shared/protocol/planning/gap.ts';
import type { ReadyPlan, Verdict } from '../../../shared/protocol/planning/plan.ts';
import { withDeadline, within } from '../../system/deadline.ts';
import type { Env } from '../../system/doors/door.ts';
import { gapOf } from '../../system/gap-error.ts';
import { type Context, policyOf } from '../context.ts';
import { namesChangingCommand } from '../facts/agent-shell.ts';
import { secondTry } from '../planning/tier4.ts';
import { Session } from '../session.ts';
import { titleOf } from '../title.ts';
import { flushAccount, uploadWarning } from '../upkeep/background.ts';
import { pinBaseline } from '../watch/baseline.ts';
import type { Opening, Watches, WayIn } from '../watch/watches.ts';
import { blindSpots } from './blind-spots.ts';
import { isSpoolAtRisk, storeAtRisk } from './own-state.ts';
import { notWritten, planAndCapture } from './plan-and-capture.ts';

/** What was saved before a call, and whether the call should go ahead. */
export interface Protection {
  /** `pass` and `warn` let the call run. `ask` needs a person's consent first. */
  action: 'pass' | 'warn' | 'ask' | 'deny';
  /** The reason for the action. Absent for `pass`. */
  message?: string;
  verdict: Verdict;
  /** The backup, if one was needed and could be recorded. */
  id?: string;
  coverage: Coverage;
  gaps: Gap[];
}

export const READ_ONLY: Protection = { action: 'pass', verdict: 'read-only', coverage: 'full', gaps: [] };

/** A fast check that needs no set-up, facts or service. */
export function isProvablyReadOnly(call: ToolCall, env: Env): boolean {
  const { tool, input } = call;
  if (tool !== 'shell') return tool === 'read';
  return classify(String(input.command)) === 'read-only' && !namesChangingCommand(call, env);
}

export interface BeforeOptions {
  /** For a tool whose developer says what it changes, in place of the planner's. */
  plan?: ReadyPlan;
  /** What the user last asked for, for the mode `beyond-request`. */
  prompt?: string;
  /** Gets the steps of a snapshot that ran out of time, to go on with in the background. */
  unfinished?(steps: SavedStep[]): void;
  /** The watches of this process, and the way into one, if the call's programs have any. */
  watching?: { watches: Watches; way: WayIn };
}

/** Plans and captures. When it resolves, the state is as durable as policy asks, or a gap says why not. */
export async function protect(context: Context, call: ToolCall, options: BeforeOptions): Promise<Protection> {
  const deadline = Date.now() + context.settings.deadlineSeconds * 1000;
  const { planned, backup, failure } = await planAndCapture(context, call, options, deadline);
  const { plan, claims } = planned;
  const { verdict } = plan;
  const policy = policyOf(context);
  if (failure) return unprotected(plan, failure, policy);
  if (!backup) return { ...READ_ONLY, verdict };

  let opening: Opening | undefined;
  /** The gaps that the watch closes when the call starts. */
  let waiting: Gap[] = [];
  try {
    const { model, lesson } = await secondTry(backup, planned, deadline);
    const skipped = plan.gaps.some(({ code }) => code === 'skipped') ? { claims } : undefined;
    backup.gaps.push(...storeAtRisk(context, backup.steps));
    const { watching } = options;
    const unapproved = [...backup.shortfalls].filter(([, gaps]) => gaps.some(({ code }) => code === 'unapproved'));
    const opaque = verdict === 'opaque';
    if (watching && !skipped && context.settings.watch !== 'off' && (opaque || unapproved.length > 0)) {
      const { watches, way } = watching;
      opening = await watches.open(context, backup.id, way, uploadsFirst(policy, context.env)).catch(() => undefined);
    }
    if (opening && !opening.isDoubtful)
      waiting = unapproved.flatMap(([, gaps]) => gaps.filter(({ code }) => code === 'unapproved'));
    const stopped = backup.gaps.some((gap) => gap.blocking && !waiting.includes(gap)) && policy.onGap !== 'warn';
    const recorded = await backup.record({ title: titleOf(call, context.env), stopped, model, lesson, skipped });
    if (opaque && call.tool === 'shell' && !skipped && context.settings.watch !== 'off')
      await pinBaseline(context, recorded, opening !== undefined);
    opening?.begin(recorded, { opaque, deferred: unapproved.map(([step]) => step) });
  } catch (error) {
    opening?.cancel();
    return unprotected(plan, notWritten(error), policy);
  } finally {
    backup.discard();
  }

  const { id, steps } = backup;
  if (backup.gaps.some(({ code }) => code === 'deadline'))
    options.unfinished?.(steps.filter(({ step }) => step.precaution));
  const late = await uploadIfNeeded(context, steps, policy, deadline);
  const gaps = [...backup.gaps, ...late];
  const coverage = late.length > 0 && backup.coverage === 'full' ? 'partial' : backup.coverage;
  const open = gaps.filter((gap) => !waiting.includes(gap));
  const decision = decide(open, policy);
  const session = new Session(context, call.session).noteBackup(id);
  const notices = decision.action === 'pass' ? [uploadWarning(context.account), blindSpots(open, session)] : [];
  const message = notices.filter(Boolean).join('\n');
  return { ...(message ? { action: 'warn', message } : decision), verdict, id, coverage, gaps };
}

/** The result when nothing was saved. The gap blocks a call that is known to destroy state, and warns of any other. */
export function unprotected(plan: ReadyPlan, cause: Gap, policy: Pick<Policy, 'onGap'>): Protection {
  const gaps = [...plan.gaps, { ...cause, blocking: plan.steps.some((step) => !step.precaution) }];
  const { action, message = `unregret saved nothing before this call: ${cause.message}` } = decide(gaps, policy);
  return { action: action === 'pass' ? 'warn' : action, message, verdict: plan.verdict, coverage: 'none', gaps };
}

function decide(gaps: Gap[], { onGap }: Pick<Policy, 'onGap'>): Pick<Protection, 'action' | 'message'> {
  const blocking = gaps.filter((gap) => gap.blocking);
  if (blocking.length === 0) return { action: 'pass' };
  const intro = 'unregret could not back up all that this call would change, so it could not be fully undone:';
  return {
    action: onGap,
    message: bulleted(
      intro,
      blocking.map((gap) => gap.message),
    ),
  };
}

/** Whether every backup must be on the service before its call. */
export function uploadsFirst({ durability }: Policy, env: Env): boolean {
  return (
    durability === 'remote' || (durability === 'auto' && !['', '0', 'false'].includes(env.CI?.toLowerCase() ?? ''))
  );
}

/** Uploads before the call if the call may destroy the spool, or if policy asks, as on a disposable machine. */
async function uploadIfNeeded(context: Context, steps: SavedStep[], policy: Policy, deadline: number): Promise<Gap[]> {
  const { account, env } = context;
  const atRisk = isSpoolAtRisk(context, steps);
  if (!atRisk && !uploadsFirst(policy, env)) return [];
  try {
    await withDeadline(deadline, (signal) => within(signal, flushAccount(account, 'upload')));
    return [];
  } catch (error) {
    const blocking = atRisk || steps.some(({ step, capture }) => !step.precaution && capture?.count);
    const { message } = gapOf(
      error,
      'the backup is only on this machine, and policy or the call needs it on the service',
      'not-uploaded',
    );
    return [{ code: 'not-uploaded', message, blocking }];
  }
}
