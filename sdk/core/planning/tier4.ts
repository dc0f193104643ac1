import type { SavedStep } from '../../../shared/format/record.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { ModelUse } from '../../../shared/protocol/planning/model.ts';
import type { ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { withDeadline } from '../../system/deadline.ts';
import type { Capturing } from '../capture/backup.ts';
import type { OpenCall } from '../capture/calls.ts';
import type { Planned } from './planning.ts';

const MOST_REPORTS = 16;

/** Sends the subagent's plan back once if any of it saved nothing, and captures what it then adds. */
export async function secondTry(
  backup: Capturing,
  { plan: first, revise }: Planned,
  deadline: number,
): Promise<{ model?: ModelUse; lesson?: OpenCall['lesson'] }> {
  let plan = first;
  const reports = shortfalls(backup, plan);
  if (reports.length > 0 && revise) {
    plan = await withDeadline(deadline, (signal) => revise(reports, signal));
    const isNew = (step: Step): boolean => step.tier === 4 && !hasContent(savedFor(backup, step));
    const known = new Set(backup.gaps.map(({ message }) => message));
    backup.gaps.push(...plan.gaps.filter(({ message }) => !known.has(message)));
    await backup.capture(
      plan.steps.filter(isNew).map((step) => ({ step })),
      deadline,
    );
  }
  const { model, continuation } = plan;
  const saved = backup.steps.filter(({ step }) => step.tier === 4);
  if (saved.length > 0 && !saved.some(hasContent)) backup.gaps.push(NOTHING_THERE);
  if (continuation === undefined || shortfalls(backup, plan).length > 0) return { model };
  const steps = plan.steps.flatMap((step) =>
    step.tier === 4 ? backup.steps.indexOf(savedFor(backup, step) as SavedStep) : [],
  );
  return { model, lesson: { continuation, steps } };
}

const NOTHING_THERE: Gap = {
  code: 'model-failed',
  message: 'the model added nothing to this backup: its steps found no content',
  blocking: false,
};

/**
 * Describes the steps that saved nothing, without their output. Output reaches a model only as a probe, which policy
 * must allow.
 */
function shortfalls(backup: Capturing, plan: ReadyPlan): string[] {
  const refusals = plan.gaps.filter(
    ({ code, message }) => code === 'refused' && message.startsWith('a step of the model'),
  );
  const empty = plan.steps
    .filter(({ tier }) => tier === 4)
    .flatMap((step, at) =>
      hasContent(savedFor(backup, step)) ? [] : `step ${at + 1} of those that ran found no content, or failed`,
    );
  return [...refusals.map(({ message }) => message), ...empty].slice(0, MOST_REPORTS);
}

function savedFor({ steps }: Capturing, { target }: Step): SavedStep | undefined {
  return steps.findLast(({ step }) => step.tier === 4 && JSON.stringify(step.target) === JSON.stringify(target));
}

/** Rows and the like are items with no bytes of content. Files count by their bytes, since a folder above is an item too. */
function hasContent(saved: SavedStep | undefined): boolean {
  const inBytes = saved?.step.kind === 'files' || saved?.step.kind === 'command';
  return Boolean(inBytes ? saved?.capture?.bytes : saved?.capture?.count);
}
