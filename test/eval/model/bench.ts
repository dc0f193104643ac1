import { Model } from '../../../functions/subagent/model.ts';
import { type Endpoint, ModelPolicy, NO_SPEND } from '../../../shared/protocol/planning/model.ts';
import { servedService } from '../../support/served.ts';
import { world } from '../../support/world.ts';

export type Bench = Awaited<ReturnType<typeof bench>>;

/** A service whose operator has this model, or none. Every consent is given, and time is the most that policy allows. */
export async function bench(endpoint: Endpoint | undefined) {
  const served = await servedService();
  const { service, admin, org, url } = served;
  Object.assign(service, { now: Date.now, model: { endpoint, privateHosts: [] } });
  const { budget } = ModelPolicy.parse({ budget: { seconds: 270 } });
  const privacy = { model: { probes: true, prompts: true } };
  const setPolicy = (more: object) => admin.policy.set({ privacy, model: { budget, learning: 'auto' }, ...more });
  await setPolicy({});

  return {
    admin,
    setPolicy,
    /** For one call. */
    model: () =>
      new Model({
        service,
        org,
        own: undefined,
        budget,
        tab: { spend: NO_SPEND, millisecondsLeft: budget.seconds * 1000 },
      }),
    /** A scratch machine with these shell scripts as programs. */
    async member(name: string, programs: Record<string, string> = {}) {
      const { token } = await admin.tokens.create({ role: 'agent', member: name });
      return world({ url, token, deadlineSeconds: 540 }).install(programs);
    },
  };
}
