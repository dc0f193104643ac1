import type { Step } from '../../protocol/planning/step.ts';
import type { Inquiry } from '../../shell/inquiry.ts';
import type { Merge, StandIn } from '../kind.ts';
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

/** Lets `psql ${DATABASE_URL}` and `mysql ${DATABASE_URL}` mean the project's database, also where only `.env` names it. */
export function projectStandIns(inquiry: Inquiry): StandIn[] {
  return (inquiry.ask({ kind: 'workspace' })?.databases ?? []).map(({ connection, variable }) => {
    const word = `database_in_${variable}_`;
    const isOwn = ({ kind, target }: Step): boolean => {
      const named = kind === 'sql' ? (target as SqlTarget).connection : undefined;
      return named?.engine === connection.engine && named.database?.endsWith(word) === true;
    };
    return {
      variable,
      word,
      pin: (step) => (isOwn(step) ? { ...step, target: { ...step.target, connection } } : step),
    };
  });
}

/**
 * One step for all that a call is known to do to a database, so that it is read in one snapshot and undone in one
 * transaction. A precaution stays apart, because it has a budget, unless another step takes the whole database.
 */
export const merge: Merge = {
  kind: 'sql',
  key: (step) => [databaseOf(step), step.precaution === true],
  join(group, { groups }) {
    const [first] = group;
    const covers = (known: Step): boolean =>
      known.kind === 'sql' &&
      !known.precaution &&
      effectsOf(known).some(({ does }) => does === 'anything') &&
      databaseOf(known) === databaseOf(first);
    if (first.precaution && groups.some((other) => other.some(covers))) return undefined;
    return { ...first, target: { ...first.target, effects: group.flatMap(effectsOf) } };
  },
};

function effectsOf({ target }: Step): SqlTarget['effects'] {
  return (target as SqlTarget).effects;
}

function databaseOf({ target, door = [] }: Step): string {
  const { connection } = target as SqlTarget;
  return JSON.stringify([door, placeOf(connection), Object.entries(connection.settings).sort(), connection.beyond]);
}
