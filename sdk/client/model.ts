import type { DailySpend, Endpoint, ModelSettings, Playbook } from '../../shared/protocol/planning/model.ts';
import type { SeenLesson } from '../../shared/protocol/planning/plan.ts';
import type { Guidance, Lesson, OrgRule, RuleData } from '../../shared/protocol/planning/rule.ts';
import { type Api, segment } from './api.ts';
import type { RequestOptions } from './transport.ts';

/** The methods for an organisation's rules and its model. */
export const planning = (api: Api) => ({
  rules: {
    /** The approved rules, which any member may read. */
    guidance: (options?: RequestOptions): Promise<Guidance> => api.call({ method: 'GET', path: '/guidance' }, options),
    list: (options?: RequestOptions): AsyncGenerator<OrgRule, void> => api.items('/rules', {}, options),
    add: (rule: RuleData, options?: RequestOptions): Promise<OrgRule> =>
      api.call({ method: 'POST', path: '/rules', body: rule }, options),
    decide: (id: string, status: 'approved' | 'rejected', options?: RequestOptions): Promise<OrgRule> =>
      api.call({ method: 'PUT', path: `/rules/${segment(id)}/status`, body: { status } }, options),
    remove: (id: string, options?: RequestOptions): Promise<{ id: string }> =>
      api.call({ method: 'DELETE', path: `/rules/${segment(id)}` }, options),
    /** Takes the continuation of a plan whose Tier 4 steps saved what the call changed, or what a watch saw. */
    learn: (lesson: string | SeenLesson, options?: RequestOptions): Promise<Lesson> => {
      const body = typeof lesson === 'string' ? { continuation: lesson } : lesson;
      return api.call({ method: 'POST', path: '/lessons', body, once: true }, options);
    },
  },
  model: {
    get: (options?: RequestOptions): Promise<ModelSettings> => api.call({ method: 'GET', path: '/model' }, options),
    set: (endpoint: Endpoint, options?: RequestOptions): Promise<ModelSettings> =>
      api.call({ method: 'PUT', path: '/model', body: endpoint }, options),
    remove: (options?: RequestOptions): Promise<ModelSettings> =>
      api.call({ method: 'DELETE', path: '/model' }, options),
    setPlaybook: (playbook: Playbook, options?: RequestOptions): Promise<ModelSettings> =>
      api.call({ method: 'PUT', path: '/model/playbooks', body: playbook }, options),
    removePlaybook: (name: string, options?: RequestOptions): Promise<ModelSettings> =>
      api.call({ method: 'DELETE', path: `/model/playbooks/${segment(name)}` }, options),
    /** Newest day first. */
    spend: (options?: RequestOptions): AsyncGenerator<DailySpend, void> => api.items('/model/spend', {}, options),
  },
});
export type Planning = ReturnType<typeof planning>;
