import { grouped } from '../../lists.ts';
import type { Step } from '../../protocol/planning/step.ts';
import type { ContainersTarget } from './target.ts';

/** Merges steps into one per engine, so that undo creates a volume before the container that mounts it. */
export function mergeContainerSteps(steps: readonly Step[]): Step[] {
  const groups = grouped(steps, (step) =>
    step.kind === 'containers' ? JSON.stringify([step.door, step.target.engine, step.precaution]) : step,
  );
  return Array.from(groups.values(), (group) => group.reduce(both));
}

function both(first: Step, second: Step): Step {
  const removals = [first, second].flatMap(({ target }) => (target as ContainersTarget).removals);
  const reason = first.reason.includes(second.reason) ? first.reason : `${first.reason}; ${second.reason}`;
  return { ...first, target: { ...first.target, removals }, reason };
}
