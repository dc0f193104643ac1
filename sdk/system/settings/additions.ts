import * as z from 'zod';
import { type Policy, Privacy } from '../../../shared/protocol/backups/policy.ts';
import { ModeName, Preference } from '../../../shared/protocol/planning/model.ts';

/** Settings that a user or a project may add to the organisation's policy. They cannot loosen it. */
export const Additions = z.strictObject({
  protect: z.array(z.string().min(1)).default([]),
  /** Variables whose databases join the standing set although they are on another machine. */
  databases: z.array(z.string().min(1)).default([]),
  neverCapture: Privacy.shape.neverCapture,
  planning: z.enum(['full', 'redacted', 'local']).optional(),
  onGap: z.enum(['warn', 'ask', 'deny']).optional(),
  // Any mode but `full` counts only where the policy's `backups.overrides` says so.
  mode: ModeName.optional(),
  preference: Preference.optional(),
});
export type Additions = z.infer<typeof Additions>;

const STRICTER_LAST = { planning: ['full', 'redacted', 'local'], onGap: ['warn', 'ask', 'deny'] } as const;

/** What a user or a project can restrict. */
export type Restrictions = Pick<Additions, 'planning' | 'onGap' | 'neverCapture'>;

/** The stricter of the two in each respect. */
export function strictest(one: Restrictions, other: Restrictions): Restrictions {
  const both = (list: keyof Restrictions['neverCapture']): string[] => [
    ...new Set([...one.neverCapture[list], ...other.neverCapture[list]]),
  ];
  return {
    planning: stricter(STRICTER_LAST.planning, one.planning, other.planning),
    onGap: stricter(STRICTER_LAST.onGap, one.onGap, other.onGap),
    neverCapture: { paths: both('paths'), tables: both('tables'), hosts: both('hosts') },
  };
}

/** The policy with a user's or a project's additions, each of which counts only where it is stricter. */
export function tighten(policy: Policy, additions: Restrictions): Policy {
  const { privacy } = policy;
  const both = strictest({ ...privacy, onGap: policy.onGap }, additions);
  const { onGap = policy.onGap, planning = privacy.planning, neverCapture } = both;
  return { ...policy, onGap, privacy: { ...privacy, planning, neverCapture } };
}

function stricter<Choice>(order: readonly Choice[], ...choices: (Choice | undefined)[]): Choice | undefined {
  return order.findLast((choice) => choices.includes(choice));
}
