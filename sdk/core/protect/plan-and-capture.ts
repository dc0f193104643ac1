import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import { withDeadline } from '../../system/deadline.ts';
import { gapOf } from '../../system/gap-error.ts';
import { Capturing } from '../capture/backup.ts';
import { closeEarlierTry } from '../capture/unanswered.ts';
import type { Context } from '../context.ts';
import { type Planned, type Planning, startPlanning } from '../planning/planning.ts';

/** A plan with its capture, which is yet to be recorded. There is none if the plan is empty, or after a `failure`. */
interface Captured {
  planned: Planned;
  backup?: Capturing;
  failure?: Gap;
}

/** Captures the client's own steps while the service answers, and then those that the service adds. */
export function planAndCapture(
  context: Context,
  call: ToolCall,
  { plan: given, prompt }: { plan?: ReadyPlan; prompt?: string },
  deadline: number,
): Promise<Captured> {
  return withDeadline(deadline, async (signal) => {
    const { early, finish }: Planning = given
      ? { finish: async () => ({ plan: given, by: 'client' }) }
      : await startPlanning(context, call, signal, prompt);
    let backup: Capturing | undefined;
    let planned: Awaited<ReturnType<typeof finish>> | undefined;
    const capture = async (steps: ReadyPlan['steps'], gaps: Gap[]): Promise<void> => {
      if (!backup) await closeEarlierTry(context, call);
      backup ??= new Capturing(context, call, { gaps });
      await backup.capture(
        steps.map((step) => ({ step })),
        deadline,
      );
    };
    try {
      if (early?.steps.length) await capture(early.steps, early.gaps);
      // A call that would be stopped has time to wait: the service may know how to save more.
      planned = await finish((backup?.gaps ?? early?.gaps ?? []).some(({ blocking }) => blocking));
      const { steps, gaps } = planned.plan;
      if (backup && early && planned.extends) {
        replaceGaps(backup.gaps, early.gaps, gaps);
        await capture(steps.slice(early.steps.length), gaps);
        return { planned, backup };
      }
      backup?.discard();
      backup = undefined;
      if (steps.length + gaps.length > 0) await capture(steps, gaps);
      return { planned, backup };
    } catch (error) {
      backup?.discard();
      return { planned: planned ?? (await finish(false)), failure: notWritten(error) };
    }
  });
}

export function notWritten(error: unknown): Gap {
  return gapOf(error, 'the backup could not be written', 'unreachable');
}

/** Gives a backup the whole plan's gaps in place of the early plan's. One that its capture settled stays settled. */
function replaceGaps(all: Gap[], early: readonly Gap[], whole: readonly Gap[]): void {
  const found = all.filter((gap) => !early.includes(gap));
  const planned = whole.filter((gap) => !early.includes(gap) || all.includes(gap));
  all.splice(0, all.length, ...planned, ...found);
}
