import { decoded, REPOSITORY_ROUTE } from '../../../../../shared/protocol/address.ts';
import type { Gap } from '../../../../../shared/protocol/planning/gap.ts';
import { GapError } from '../../../../system/gap-error.ts';
import { type JsonObject, objects, text } from '../../../common/json.ts';
import { type Api, Refusal } from '../../api.ts';
import { caveat, type Service } from '../../resource.ts';
import { followersAtStake } from './followers.ts';
import { repository } from './repository.ts';

const NOT_SAVED =
  'webhooks, keys, collaborators, protections, secrets, CI runs, packages, projects, LFS files, reviews, reactions, ' +
  'the history of issues and features that are switched off are not saved, and stars only for an administrator of Gitea';

/** Gitea and GitHub, recognised by the shape of the repository's record. */
export const forge: Service = {
  names: ['gitea', 'github'],
  top: () => repository,
  async recognise({ method, url, anyMember, hides }, api) {
    const { origin, pathname, searchParams } = new URL(url);
    const [, owner, name, route = ''] = REPOSITORY_ROUTE.exec(pathname) ?? [];
    if (name === undefined) return undefined;
    const base = origin + owner;
    const service = await serviceAt(api, base, name);
    if (!service) return undefined;

    if (anyMember) {
      const [, only] = /^\/(issues|releases|labels|milestones)$/.exec(route) ?? [];
      if (!only) throw new GapError('unresolved', 'which member it changes is known only when it runs');
      return { service, base, path: `/${name}`, deep: true, only };
    }
    const below = await pathOf(route, { api, url: `${base}/${name}`, ref: searchParams.get('ref') ?? '' });
    if (below === undefined) return undefined;
    const deep = method === 'DELETE' && !below.part;
    const gaps = deep ? gapsOf(below.path, `${base}/${name}`) : [];
    const place = { service, base, path: `/${name}${below.path}`, deep, gaps };
    if (!hides && !(deep && below.path === '')) return place;
    const { followers, gaps: lost } = await followersAtStake(api, place, hides);
    const saved = followers && { followers, deep: true, ...(!deep && { only: 'followers' }) };
    return { ...place, ...saved, gaps: [...gaps, ...lost] };
  },
};

async function serviceAt(api: Api, base: string, name: string): Promise<string | undefined> {
  try {
    const record = await api.get(`${base}/${name}`);
    return record?.full_name && record.clone_url ? (record.node_id ? 'github' : 'gitea') : undefined;
  } catch (error) {
    if (!(error instanceof GapError)) throw error;
    // A token of Gitea's may be good for a repository's issues, and not for its record.
    const scoped = error instanceof Refusal && error.status === 403 && /\/api\/v1\/repos\//.test(base);
    const about = scoped ? await api.get(base.replace(/repos\/[^/]+$/, 'version')) : undefined;
    return about?.version ? 'gitea' : undefined;
  }
}

function gapsOf(path: string, name: string): Gap[] {
  if (path === '') return [caveat('unsupported', `${name}: ${NOT_SAVED}`)];
  const commits = `${name}: only where the ref points is saved, and the server keeps its commits for a limited time`;
  return /^\/(?:branches|tags)\//.test(path) ? [caveat('unsupported', commits)] : [];
}

interface Repository {
  api: Api;
  url: string;
  ref: string;
}

/** The resource that a route of a repository changes. `part`: the route is only one of its fields. */
async function pathOf(
  route: string,
  { api, url, ref }: Repository,
): Promise<{ path: string; part?: boolean } | undefined> {
  let found: string[] = [];
  const is = (pattern: RegExp): boolean => {
    found = pattern.exec(route)?.slice(1) ?? [];
    return pattern.test(route);
  };
  const escaped = (name = ''): string => encodeURIComponent(decoded(name));
  const withId = (kind: string, record: JsonObject | undefined, rest = ''): { path: string } | undefined =>
    record && { path: `/${kind}/${text(record.id)}${rest}` };
  const releases = (): Promise<JsonObject[]> => api.list(`${url}/releases?limit=50&per_page=100`);

  if (is(/^$|^\/(?:issues|releases)\/\d+(?:\/assets\/\d+)?$|^\/milestones\/\d+$/)) return { path: route };
  if (is(/^\/topics(?:\/[^/]+)?$/)) return { path: '', part: true };
  if (is(/^\/issues\/(\d+)\/(?:labels|assignees|lock)(?:\/[^/]+)?$|^\/pulls\/(\d+)$/))
    return { path: `/issues/${found[0] ?? found[1]}`, part: true };
  if (is(/^\/issues(?:\/\d+)?\/comments\/(\d+)(\/assets\/\d+)?$/)) {
    const comment = await api.get(`${url}/issues/comments/${found[0]}`);
    const [number] = /\d+$/.exec(text(comment?.issue_url) || text(comment?.pull_request_url)) ?? [];
    return number === undefined ? undefined : { path: `/issues/${number}/comments/${found[0]}${found[1] ?? ''}` };
  }
  if (is(/^\/labels\/[^/]+$/)) return withId('labels', await api.get(url + route));
  if (is(/^\/releases\/tags\/(.+)$/)) {
    // A draft is not found by its tag.
    const tag = decoded(found[0] ?? '');
    return withId('releases', (await api.get(url + route)) ?? (await releases()).find((each) => each.tag_name === tag));
  }
  if (is(/^\/releases\/assets\/(\d+)$/)) {
    const holds = (release: JsonObject): boolean => objects(release.assets).some(({ id }) => text(id) === found[0]);
    return withId('releases', (await releases()).find(holds), `/assets/${found[0]}`);
  }
  if (is(/^\/(?:git\/refs\/heads|branches)\/(?!.*\/protection(?:\/|$))(.+)$/))
    return { path: `/branches/${escaped(found[0])}` };
  if (is(/^(?:\/git\/refs)?\/tags\/(.+)$/)) return { path: `/tags/${escaped(found[0])}` };
  if (is(/^\/wiki\/page\/([^/]+)$/)) return { path: `/pages/${found[0]}` };
  if (is(/^\/contents\/(.+)$/)) return { path: `/contents/${encodeURIComponent(ref)}:${escaped(found[0])}` };
  return undefined;
}
