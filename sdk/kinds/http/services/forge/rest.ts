import { withQuery } from '../../../../../shared/protocol/address.ts';
import { type JsonObject, pick, text } from '../../../common/json.ts';
import type { Found, Parent, Resource } from '../../resource.ts';

/** Gitea's API follows GitHub's. Where they differ, this tells them apart. */
export function isGitea({ scope }: Parent): boolean {
  return scope.service === 'gitea';
}

/** The address of the repository that something is in. */
export function repositoryOf({ scope, path }: Parent): string {
  return `${scope.base}/${path.split('/')[1]}`;
}

export function apiRoot(base: string): string {
  return base.replace(/\/repos\/[^/]+$/, '');
}

/** The root URL for pages and git data, under the host name that the call uses. */
export function webRoot(parent: Parent): string {
  const root = apiRoot(parent.scope.base);
  return /\/api\/v\d$/.test(root) ? root.replace(/\/api\/v\d$/, '') : root.replace('://api.', '://');
}

/** Sends both page size parameters, since each service ignores the other's. */
export function listAll({ api }: Parent, url: string): Promise<JsonObject[]> {
  return api.list(withQuery(url, 'limit=50&per_page=100'));
}

/** A collection that takes GET and POST, whose members take GET, PATCH and DELETE and have these plain fields. */
export function collection(name: string, fields: string, { query = '', note = undefined as string | undefined } = {}) {
  const idOf = (record: JsonObject): string => text(record.number ?? record.id);
  const found = (record: JsonObject): Found => ({ id: idOf(record), fields: pick(record, fields), record });
  return {
    list: async (parent) => (await listAll(parent, `${parent.url}/${name}${query}`)).map(found),
    get: ({ api, url }, id) => api.get(`${url}/${name}/${id}`).then((record) => record && found(record)),
    async create({ api, url }, { meta }) {
      const given = Object.entries(meta.fields).filter(([, value]) => value !== null);
      return { id: idOf(await api.send('POST', `${url}/${name}`, Object.fromEntries(given))), note };
    },
    update: ({ api, url }, changed) => api.send('PATCH', url, changed),
    remove: ({ api, url }) => api.send('DELETE', url),
  } satisfies Resource;
}
