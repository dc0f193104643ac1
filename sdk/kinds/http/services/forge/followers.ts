import { withQuery } from '../../../../../shared/protocol/address.ts';
import type { Gap } from '../../../../../shared/protocol/planning/gap.ts';
import { type JsonObject, object, text } from '../../../common/json.ts';
import { type Api, Refusal } from '../../api.ts';
import { caveat, type Found, type Parent, type Place, type Resource } from '../../resource.ts';
import { apiRoot, listAll, repositoryOf } from './rest.ts';

const WAYS = { star: 'stargazers', watch: 'subscribers' };

/** A repository's stars and watchers in Gitea, as `star:LOGIN` and `watch:LOGIN`. They are written as their users. */
export const followers: Resource = {
  async list(parent) {
    const found: Found[] = [];
    for (const [way, route] of parent.scope.followers ? Object.entries(WAYS) : []) {
      // A server that has stars switched off refuses their list.
      if (way === 'star' && !object(parent.record).stars_count) continue;
      for (const { login } of await listAll(parent, `${parent.url}/${route}`))
        found.push({ id: `${way}:${text(login)}`, fields: {} });
    }
    return found;
  },
  create: (parent, _, id) => parent.api.send('PUT', addressOf(parent, id)).then(() => ({ id })),
  remove: (present) => present.api.send('DELETE', addressOf(present, present.id)),
};

function addressOf(parent: Parent, id: string): string {
  const [way, login = ''] = id.split(':');
  const [root, repository] = [apiRoot(parent.scope.base), repositoryOf(parent)];
  const address =
    way === 'star' ? `${root}/user/starred${repository.slice(`${root}/repos`.length)}` : `${repository}/subscription`;
  return withQuery(address, `sudo=${encodeURIComponent(login)}`);
}

/**
 * The effect on a public repository's followers when it is deleted or hidden. Only a Gitea administrator can act for
 * other users, so for anybody else, and on GitHub, saving the list would restore nothing.
 */
export async function followersAtStake(
  api: Api,
  { service, base, path }: Pick<Place, 'service' | 'base' | 'path'>,
  hides: 'surely' | 'maybe' | undefined,
): Promise<{ followers: boolean; gaps: Gap[] }> {
  const record = await api.get(base + path);
  if (record?.private !== false) return { followers: false, gaps: [] };
  const followers = service === 'gitea' && (await isAdministrator(api, base));
  return { followers, gaps: hides ? lostByHiding(base + path, record, followers, hides === 'surely') : [] };
}

function lostByHiding(url: string, record: JsonObject, saved: boolean, surely: boolean): Gap[] {
  const forks = caveat('unsupported', `${url}: its forks may turn private too, and their stars are not saved`);
  if (saved) return record.forks_count ? [forks] : [];
  const stars = Number(record.stars_count ?? record.stargazers_count);
  const message = `${url}: making it private takes away its stars (${stars}) and watchers for good`;
  return [{ code: 'irreversible', message, blocking: surely && stars > 0 }];
}

async function isAdministrator(api: Api, base: string): Promise<boolean> {
  try {
    return (await api.get(`${apiRoot(base)}/user`))?.is_admin === true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}
