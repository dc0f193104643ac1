import type { DailySpend, Endpoint, ModelSettings, Playbook } from '../../shared/protocol/planning/model.ts';
import type { Guidance, Lesson, OrgRule, RuleData } from '../../shared/protocol/planning/rule.ts';
import { type Api, segment } from './api.ts';
import type { RequestOptions } from './transport.ts';

/** The methods for an organisation's rules and its model. */
export interface Planning {
  rules: {
    /** The approved rules, which any member may read. */
    guidance(options?: RequestOptions): Promise<Guidance>;
    list(options?: RequestOptions): AsyncGenerator<OrgRule, void>;
    add(rule: RuleData, options?: RequestOptions): Promise<OrgRule>;
    decide(id: string, status: 'approved' | 'rejected', options?: RequestOptions): Promise<OrgRule>;
    remove(id: string, options?: RequestOptions): Promise<{ id: string }>;
    /** Takes the continuation of a plan whose Tier 4 steps saved what the call changed. */
    learn(continuation: string, options?: RequestOptions): Promise<Lesson>;
  };
  model: {
    get(options?: RequestOptions): Promise<ModelSettings>;
    set(endpoint: Endpoint, options?: RequestOptions): Promise<ModelSettings>;
    remove(options?: RequestOptions): Promise<ModelSettings>;
    setPlaybook(playbook: Playbook, options?: RequestOptions): Promise<ModelSettings>;
    removePlaybook(name: string, options?: RequestOptions): Promise<ModelSettings>;
    /** Newest day first. */
    spend(options?: RequestOptions): AsyncGenerator<DailySpend, void>;
  };
}

export function planning(api: Api): Planning {
  return {
    rules: {
      guidance: (options) => api.call({ method: 'GET', path: '/guidance' }, options),
      list: (options) => api.items('/rules', {}, options),
      add: (body, options) => api.call({ method: 'POST', path: '/rules', body }, options),
      decide: (id, status, options) =>
        api.call({ method: 'PUT', path: `/rules/${segment(id)}/status`, body: { status } }, options),
      remove: (id, options) => api.call({ method: 'DELETE', path: `/rules/${segment(id)}` }, options),
      learn: (continuation, options) =>
        api.call({ method: 'POST', path: '/lessons', body: { continuation }, once: true }, options),
    },
    model: {
      get: (options) => api.call({ method: 'GET', path: '/model' }, options),
      set: (body, options) => api.call({ method: 'PUT', path: '/model', body }, options),
      remove: (options) => api.call({ method: 'DELETE', path: '/model' }, options),
      setPlaybook: (body, options) => api.call({ method: 'PUT', path: '/model/playbooks', body }, options),
      removePlaybook: (name, options) =>
        api.call({ method: 'DELETE', path: `/model/playbooks/${segment(name)}` }, options),
      spend: (options) => api.items('/model/spend', {}, options),
    },
  };
}
