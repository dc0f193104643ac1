import * as z from 'zod';
import { faultOf } from '../../shared/planner/organisation-rules/faults.ts';
import { assess } from '../../shared/planner/plan.ts';
import { Continuation, SeenLesson } from '../../shared/protocol/planning/plan.ts';
import { Guidance, Lesson, OrgRule, RuleData, RuleId } from '../../shared/protocol/planning/rule.ts';
import { type Route, route } from '../http/route.ts';
import { guidanceOf, readKnowHow } from '../records/planning/know-how.ts';
import { readPlanningSettings } from '../records/planning/planning.ts';
import { addRule, decideRule, removeRule } from '../records/planning/rules.ts';
import { Refusal } from '../refusal.ts';
import { experienceOf, resume } from '../subagent/continuation.ts';
import { learn } from '../subagent/learn.ts';

const params = z.object({ id: RuleId });

export const rules: Route[] = [
  route({
    name: 'rules.guidance',
    summary: 'Returns the approved rules, and whether there is a model',
    method: 'get',
    path: '/v1/guidance',
    access: 'writer',
    reply: Guidance,
    handle: async ({ service, caller }) => guidanceOf(service, await readKnowHow(service, caller.org)),
  }),
  route({
    name: 'rules.list',
    summary: "Lists the organisation's rules, whatever their status",
    method: 'get',
    path: '/v1/rules',
    access: 'admin',
    reply: z.object({ items: z.array(OrgRule) }),
    handle: async ({ service, caller }) => ({ items: (await readKnowHow(service, caller.org)).rules }),
  }),
  route({
    name: 'rules.add',
    summary: 'Adds a rule, which is in force at once',
    method: 'post',
    path: '/v1/rules',
    access: 'admin',
    body: RuleData,
    status: 201,
    reply: OrgRule,
    handle({ service, caller, body: rule }) {
      const fault = faultOf(rule);
      if (fault) throw new Refusal('invalid-request', `The rule was not added: ${fault}.`);
      return addRule(service, caller, { origin: 'admin', status: 'approved', rule });
    },
  }),
  route({
    name: 'rules.decide',
    summary: 'Approves or rejects a rule',
    method: 'put',
    path: '/v1/rules/{id}/status',
    access: 'admin',
    params,
    body: z.strictObject({ status: z.enum(['approved', 'rejected']) }),
    reply: OrgRule,
    handle: ({ service, caller, params: { id }, body }) => decideRule(service, caller, id, body.status),
  }),
  route({
    name: 'rules.remove',
    summary: 'Forgets a rule. Unlike one that is rejected, it can be learned again',
    method: 'delete',
    path: '/v1/rules/{id}',
    access: 'admin',
    params,
    reply: params,
    async handle({ service, caller, params: { id } }) {
      await removeRule(service, caller, id);
      return { id };
    },
  }),
  route({
    name: 'rules.learn',
    summary: 'Offers a Tier 4 plan that saved what its call changed, or what a watch saw a call change, for a rule',
    method: 'post',
    path: '/v1/lessons',
    access: 'writer',
    body: z.union([z.object({ continuation: Continuation }), SeenLesson]),
    maxBodyBytes: 2 << 20,
    reply: Lesson,
    async handle({ service, caller, body }) {
      const { policy, guidance } = await readPlanningSettings(service, caller.org);
      const { model, privacy } = policy;
      if (model.learning === 'off' || ('seen' in body ? privacy.planning === 'local' : !privacy.model.calls))
        return { outcome: 'left' as const, detail: 'learning is off' };
      if ('seen' in body) {
        const { open } = assess(body, policy, guidance.rules);
        return learn(service, caller, model, experienceOf(body, open, body.seen), { withModel: false });
      }
      const { proposed } = await resume(service, caller, body.continuation);
      if (!proposed) throw new Refusal('invalid-request', 'continuation: it is not that of a plan with Tier 4 steps.');
      return learn(service, caller, model, proposed, { withModel: true });
    },
  }),
];
