import { pick, text } from '../../../common/json.ts';
import type { Resource } from '../../resource.ts';

/** A page of Gitea's wiki. A backup of a whole repository has the pages in the wiki's history. */
export const wikiPages: Resource = {
  list: async () => [],
  async get({ api, url }, id) {
    const record = await api.get(`${url}/wiki/page/${id}`);
    return record && { id, fields: pick(record, 'title content_base64'), record };
  },
  create: async ({ api, url }, { meta }) => ({
    id: text((await api.send('POST', `${url}/wiki/new`, meta.fields)).sub_url),
  }),
  update: ({ api, parent, id }, _, { meta }) => api.send('PATCH', `${parent.url}/wiki/page/${id}`, meta.fields),
  remove: ({ api, parent, id }) => api.send('DELETE', `${parent.url}/wiki/page/${id}`),
};
