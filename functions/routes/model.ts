import * as z from 'zod';
import { DailySpend, Endpoint, ModelSettings, Playbook } from '../../shared/protocol/planning/model.ts';
import { type Route, route } from '../http/route.ts';
import { audit } from '../records/audit.ts';
import { changeKnowHow, type KnowHow, readKnowHow } from '../records/planning/know-how.ts';
import { listSpend } from '../records/planning/spend.ts';
import { Refusal } from '../refusal.ts';
import type { Service } from '../service.ts';
import { objectToUrl } from '../subagent/addresses.ts';

export const model: Route[] = [
  route({
    name: 'model.get',
    summary: "Says whose model is used, and returns the organisation's endpoint without its key, and its playbooks",
    method: 'get',
    path: '/v1/model',
    access: 'admin',
    reply: ModelSettings,
    handle: async ({ service, caller }) => settingsOf(service, await readKnowHow(service, caller.org)),
  }),
  route({
    name: 'model.set',
    summary: "Replaces the organisation's endpoint. A stored key never goes to a new one",
    method: 'put',
    path: '/v1/model',
    access: 'admin',
    body: Endpoint,
    reply: ModelSettings,
    async handle({ service, caller, body: endpoint }) {
      const objection = objectToUrl(endpoint.url, service.model);
      if (objection) throw new Refusal('invalid-request', `url: ${objection}.`);
      await audit(service, caller, 'model.set');
      return settingsOf(service, await changeKnowHow(service, caller.org, (current) => ({ ...current, endpoint })));
    },
  }),
  route({
    name: 'model.remove',
    summary: "Forgets the organisation's endpoint and its key",
    method: 'delete',
    path: '/v1/model',
    access: 'admin',
    reply: ModelSettings,
    async handle({ service, caller }) {
      await audit(service, caller, 'model.remove');
      return settingsOf(service, await changeKnowHow(service, caller.org, ({ endpoint: _, ...rest }) => rest));
    },
  }),
  route({
    name: 'model.setPlaybook',
    summary: 'Adds a playbook, or replaces the one with its name',
    method: 'put',
    path: '/v1/model/playbooks',
    access: 'admin',
    body: Playbook,
    reply: ModelSettings,
    async handle({ service, caller, body }) {
      await audit(service, caller, 'playbook.set');
      const changed = await changeKnowHow(service, caller.org, (current) => ({
        ...current,
        playbooks: [...current.playbooks.filter(({ name }) => name !== body.name), body],
      }));
      return settingsOf(service, changed);
    },
  }),
  route({
    name: 'model.removePlaybook',
    summary: 'Removes a playbook',
    method: 'delete',
    path: '/v1/model/playbooks/{id}',
    access: 'admin',
    params: z.object({ id: Playbook.shape.name }),
    reply: ModelSettings,
    async handle({ service, caller, params: { id } }) {
      const changed = await changeKnowHow(service, caller.org, async (current) => {
        const playbooks = current.playbooks.filter(({ name }) => name !== id);
        if (playbooks.length === current.playbooks.length)
          throw new Refusal('not-found', `There is no playbook ${id}.`);
        await audit(service, caller, 'playbook.remove');
        return { ...current, playbooks };
      });
      return settingsOf(service, changed);
    },
  }),
  route({
    name: 'model.spend',
    summary: "Returns the model's requests, tokens and cost for each of the last days on which it was used",
    method: 'get',
    path: '/v1/model/spend',
    access: 'admin',
    reply: z.object({ items: z.array(DailySpend) }),
    handle: async ({ service, caller }) => ({ items: await listSpend(service, caller.org) }),
  }),
];

function settingsOf(service: Service, { endpoint, playbooks }: KnowHow): ModelSettings {
  if (!endpoint) return { source: service.model?.endpoint ? 'operator' : 'none', playbooks };
  const { key: _, ...shown } = endpoint;
  return { source: 'organisation', endpoint: shown, playbooks };
}
