import { Guidance } from '../../../shared/protocol/planning/rule.ts';
import { type RequestOptions, ServiceError } from '../../client/index.ts';
import type { Account } from '../account/account.ts';

/** What planning keeps of the service between calls: its policy and rules, and whether it answers, and how soon. */

/** Short timeout and no retries, since the client already has its own plan as a fallback. */
export const IMPATIENT = { timeout: 2000, retries: 0 } satisfies RequestOptions;
const RESPITE_MILLISECONDS = 15_000;
/** How long after it was asked a service is waited for, by a call that the client understands in full. */
const GRACE_MILLISECONDS = 250;
/** After this many answers in a row that took over this long, such a call does not wait at all. */
const SLOW = { answers: 2, milliseconds: 100 };

export async function refreshPolicy(account: Account): Promise<void> {
  if (!account.policy.fresh) await unlessDown(account, () => fetchPolicy(account));
}

export async function refreshGuidance(account: Account): Promise<void> {
  const { guidance, service } = account;
  await unlessDown(account, async () =>
    guidance.update(Guidance.parse(await service.client.rules.guidance(IMPATIENT))),
  );
}

async function fetchPolicy({ policy, service }: Account): Promise<undefined> {
  policy.update(await service.client.policy.get(IMPATIENT));
}

/** On a `planning-local` error the cached policy is stale. Expire it, so no call is sent until it is fetched again. */
export function refetchPolicyIfRefused(account: Account, error: unknown): Promise<undefined> {
  if (!(error instanceof ServiceError && error.code === 'planning-local')) throw error;
  account.policy.expire();
  return fetchPolicy(account);
}

/** Undefined on any service failure, so the call is still protected. `doctor` reports the cause. */
export async function unlessDown<T>(account: Account, request: () => Promise<T>): Promise<T | undefined> {
  if (Date.now() - (account.failedAt ?? 0) < RESPITE_MILLISECONDS) return undefined;
  try {
    return await request();
  } catch (error) {
    if (!(error instanceof ServiceError) || error.status === 0 || error.status >= 429) account.failedAt = Date.now();
    return undefined;
  }
}

export function isSlow({ slowAnswers = 0 }: Account): boolean {
  return slowAnswers >= SLOW.answers;
}

/** Starts the clock on an answer. Returns a function that gives the answer if it comes soon, and else `undefined`. */
export function ifSoon<T>(account: Account, answer: Promise<T>): () => Promise<T | undefined> {
  const asked = Date.now();
  const waits = !isSlow(account);
  // The answer counts as slow until it comes, so that a service which is still silent is known to be slow.
  account.slowAnswers = (account.slowAnswers ?? 0) + 1;
  const timed = answer.then((value) => {
    if (Date.now() - asked <= SLOW.milliseconds) account.slowAnswers = 0;
    return value;
  });
  timed.catch(() => {});
  return async () => {
    let timer: NodeJS.Timeout | undefined;
    const left = waits ? asked + GRACE_MILLISECONDS - Date.now() : 0;
    const late = new Promise<undefined>((resolve) => {
      if (left > 0) timer = setTimeout(() => resolve(undefined), left);
      else setImmediate(() => resolve(undefined));
    });
    return Promise.race([timed, late]).finally(() => clearTimeout(timer));
  };
}
