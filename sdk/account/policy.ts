import path from 'node:path';
import { DEFAULT_POLICY, Policy } from '../../shared/protocol/policy.ts';
import { readDisposable, writeWhole } from './disk.ts';
import type { Additions } from './settings.ts';

export const FRESH_MILLISECONDS = 60_000;
const STRICTER_LAST = { planning: ['full', 'redacted', 'local'], onGap: ['warn', 'ask', 'deny'] } as const;

/** The organisation's policy as last seen. It lies beside the keys, so that deleting the cache loosens nothing. */
export class KnownPolicy {
  readonly #file: string;
  #seenAt = 0;

  constructor(folder: string) {
    this.#file = path.join(folder, 'policy.json');
  }

  get current(): Policy {
    return lenient(readDisposable(this.#file));
  }

  get fresh(): boolean {
    return Date.now() - this.#seenAt < FRESH_MILLISECONDS;
  }

  expire(): void {
    this.#seenAt = 0;
  }

  update(policy: unknown): void {
    // Only some replies tell of a pending change, and no client acts on one.
    const text = JSON.stringify({ ...(policy as object), pending: undefined });
    if (text !== JSON.stringify(readDisposable(this.#file))) writeWhole(this.#file, text);
    this.#seenAt = Date.now();
  }
}

/** A newer service has fields that this client does not know. Those are dropped, and the rest still holds. */
function lenient(stored: unknown): Policy {
  const result = Policy.safeParse(stored ?? {});
  if (result.success) return result.data;
  const unknown = result.error.issues.filter((issue) => issue.code === 'unrecognized_keys');
  for (const issue of unknown) {
    const holder = issue.path.reduce((value, key) => Reflect.get(value, key), stored as object);
    for (const key of issue.keys) Reflect.deleteProperty(holder, key);
  }
  if (unknown.length > 0) return lenient(stored);
  return { ...DEFAULT_POLICY, privacy: { ...DEFAULT_POLICY.privacy, planning: 'local' } };
}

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
  const {
    onGap = policy.onGap,
    planning = privacy.planning,
    neverCapture,
  } = strictest({ ...privacy, onGap: policy.onGap }, additions);
  return { ...policy, onGap, privacy: { ...privacy, planning, neverCapture } };
}

function stricter<Choice>(order: readonly Choice[], ...choices: (Choice | undefined)[]): Choice | undefined {
  return order.findLast((choice) => choices.includes(choice));
}
