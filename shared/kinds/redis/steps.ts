import type { Step } from '../../protocol/planning/step.ts';

/** In an opaque call, a Redis key that is new after a flush may come from the call's own script. */
export function besideUnknownCode(step: Step): Step {
  const { onlyRemoves, ...target } = step.target;
  return step.kind === 'redis' && onlyRemoves ? { ...step, target } : step;
}
