import type { Account } from '../core/account/account.ts';
import { HEADLESS } from '../core/planning/headless.ts';
import { refreshGuidance } from '../core/planning/service-state.ts';
import type { Env } from '../system/doors/door.ts';
import { changeSettings, readSettings } from '../system/settings/settings.ts';
import type { Output } from './output.ts';

const TURN_OFF = '`unregret config set ownModel false` turns that off.';
const IS_ON = `Where the service has no model, the agent's own plans for calls that no rule knows, on your quota. ${TURN_OFF}`;
const OFFER =
  "Before a call that no rule knows, unregret can ask your agent's own model what else to save. That needs no API key, but it spends your quota, and such a call waits for the answer.";

/** Asks once whether Tier 4 may use the model of a `hooked` harness, if it has no other. Returns what is left to say. */
export async function offerOwnModel(
  account: Account,
  hooked: readonly string[],
  { env, output, agreed }: { env: Env; output: Output; agreed?: boolean },
): Promise<string[]> {
  if (agreed) changeSettings(env, { ownModel: true });
  const { planning, model } = account.policy.current.privacy;
  if (planning === 'local' || !model.calls)
    return agreed ? ["The organisation's policy keeps calls from any model, so --own-model has no effect yet."] : [];
  const { ownModel } = readSettings(env);
  if (ownModel !== undefined) return ownModel ? [IS_ON] : [];
  if (!hooked.some((harness) => Object.hasOwn(HEADLESS, harness))) return [];
  await refreshGuidance(account);
  if (account.guidance.current?.model) return [];
  if (!output.interactive) return [`${OFFER} To turn that on: unregret config set ownModel true`];
  output.warn(OFFER);
  const answer = await output.confirm("Use the agent's own model?");
  changeSettings(env, { ownModel: answer });
  return answer ? [IS_ON] : [];
}
