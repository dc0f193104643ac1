import { withCommandsFor } from '../../shared/kinds/registry.ts';
import { assess } from '../../shared/planner/plan.ts';
import { Plan, PlanRequest } from '../../shared/protocol/planning/plan.ts';
import { type Route, route } from '../http/route.ts';
import { withDatabases } from '../plain/databases.ts';
import { readPlanningSettings } from '../records/planning/planning.ts';
import { Refusal } from '../refusal.ts';
import { consult } from '../subagent/consult.ts';

export const plans: Route[] = [
  route({
    name: 'plans.create',
    summary: 'Says what to save before a call, or which facts that takes. Nothing of the call is stored or logged',
    method: 'post',
    path: '/v1/plans',
    access: 'writer',
    body: PlanRequest,
    // A command of 1 MiB takes up to six times that as JSON, and its facts come with it.
    maxBodyBytes: 8 << 20,
    reply: Plan,
    async handle({ service, caller, body }) {
      const { policy, knowHow, guidance } = await readPlanningSettings(service, caller.org);
      if (policy.privacy.planning === 'local') {
        throw new Refusal('planning-local', "The organisation's policy is to plan on each machine. Nothing was kept.");
      }
      const { plan: base, open } = assess(withDatabases(body), policy, guidance.rules);
      if (base.status !== 'ready') return base;
      const made = await consult({ service, caller, policy, knowHow, request: body, base, open });
      const stale = body.guidance !== undefined && body.guidance !== guidance.tag;
      if (made.status !== 'ready') return made;
      const options = { never: policy.privacy.neverCapture, listings: body.listings };
      const steps = made.steps.map((step) => withCommandsFor(step, options));
      return { ...made, steps, policy, ...(stale && { guidance }) };
    },
  }),
];
