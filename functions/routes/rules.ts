import * as z from 'zod';
import { faultOf } from '../../shared/planner/organisation-rules/faults.ts';
import { Continuation } from '../../shared/protocol/planning/plan.ts';
import { Guidance, Lesson, OrgRule, RuleData, RuleId } from '../../shared/protocol/planning/rule.ts';
import { type Route, route } from '../http/route.ts';
import { guidanceOf, readKnowHow } from '../records/planning/know-how.ts';
import { readPolicy } from '../records/planning/policy.ts';
import { addRule, decideRule, removeRule } from '../records/planning/rules.ts';
import { Refusal } from '../refusal.ts';
import { resume } from '../subagent/continuation.ts';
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
    summary: 'Says that a Tier 4 plan saved what its call changed, so that a rule may be learned from it',
    method: 'post',
    path: '/v1/lessons',
    access: 'writer',
    body: z.object({ continuation: Continuation }),
    maxBodyBytes: 2 << 20,
    reply: Lesson,
    async handle({ service, caller, body }) {
      const { model, privacy } = await readPolicy(service, caller.org);
      if (model.learning === 'off' || !privacy.model.calls)
        return { outcome: 'left' as const, detail: 'learning is off' };
      const { proposed } = await resume(service, caller, body.continuation);
      if (!proposed) throw new Refusal('invalid-request', 'continuation: it is not that of a plan with Tier 4 steps.');
      return learn(service, caller, model, proposed);
    },
  }),
];
