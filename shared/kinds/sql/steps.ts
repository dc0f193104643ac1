import type { Step } from '../../protocol/planning/step.ts';
import type { Inquiry } from '../../shell/inquiry.ts';
import { placeOf } from './connections.ts';
import type { SqlTarget } from './target.ts';

/** The project's databases, which are a part of the standing set. */
export function standingDatabases(inquiry: Inquiry): Step[] {
  return (inquiry.ask({ kind: 'workspace' })?.databases ?? [])
    .filter(({ standing }) => standing)
    .map(({ connection, variable }) => ({
      kind: 'sql',
      target: { connection, effects: [{ does: 'anything' }] } satisfies SqlTarget,
      tier: 3,
      reason: `the call is not fully understood, so the database in ${variable} is saved`,
      precaution: true,
    }));
}

/**
 * One step for all that a call is known to do to a database, so that it is read in one snapshot and undone in one
 * transaction. A precaution stays apart, because it has a budget, unless another step takes the whole database.
 */
export function mergeSqlSteps(steps: readonly Step[]): Step[] {
  const merged = new Map<unknown, Step>();
  for (const step of steps) {
    const key = step.kind === 'sql' ? keyOf(step, step.precaution === true) : step;
    const earlier = merged.get(key);
    const effects = earlier && [...targetOf(earlier).effects, ...targetOf(step).effects];
    merged.set(key, earlier ? { ...earlier, target: { ...earlier.target, effects } } : step);
  }
  const isCovered = (step: Step): boolean => {
    const known = step.kind === 'sql' && step.precaution ? merged.get(keyOf(step, false)) : undefined;
    return known !== undefined && targetOf(known).effects.some(({ does }) => does === 'anything');
  };
  return [...merged.values()].filter((step) => !isCovered(step));
}

function targetOf({ target }: Step): SqlTarget {
  return target as SqlTarget;
}

function keyOf(step: Step, precaution: boolean): string {
  const { connection } = targetOf(step);
  const settings = [Object.entries(connection.settings).sort(), connection.beyond];
  return JSON.stringify([step.door ?? [], placeOf(connection), settings, precaution]);
}
