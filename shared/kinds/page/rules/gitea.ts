import type { PageRequest } from '../../../protocol/servers/browser.ts';
import type { HttpTarget } from '../../http/target.ts';
import type { Meaning, Variable } from './rule.ts';

/** The request to the API, below a repository, that a route stands for. */
interface Route {
  path: RegExp;
  /** What some of its fields must be. */
  when?: Record<string, RegExp>;
  method: HttpTarget['method'];
  /** `$1` is from the route, `{id}` is a field, and `{issue}` is the number of the issue that the page shows. */
  api: string;
  /** What it does besides, which is not taken back. */
  also?: string;
  hides?: HttpTarget['hides'];
}

const SESSION_COOKIE = /(?:^|;\s*)i_like_gitea=/;
const HARMLESS = /^\/user\/(?:login|logout|two_factor)$|^\/-\/fetch-redirect$|^\/(?:-|[^/]+\/[^/]+)\/markup$/;
/** First path segments that are Gitea's own routes, not owners. */
const RESERVED = /^(?:-|api|org|repo|user)$/;

const ROUTES: readonly Route[] = [
  { path: /^\/(?:issues|pulls)\/(\d+)\/(?:title|content|deadline)$/, method: 'PATCH', api: '/issues/$1' },
  { path: /^\/(?:issues|pulls)\/(\d+)\/delete$/, method: 'DELETE', api: '/issues/$1' },
  {
    path: /^\/(?:issues|pulls)\/(\d+)\/comments$/,
    when: { status: /^(?:close|reopen)$/ },
    method: 'PATCH',
    api: '/issues/$1',
    also: 'a comment that is posted with it stays',
  },
  {
    path: /^\/(?:issues|pulls)\/(?:labels|milestone|assignee)$/,
    when: { issue_ids: /^\d+$/ },
    method: 'PATCH',
    api: '/issues/{issue}',
  },
  { path: /^\/comments\/(\d+)$/, method: 'PATCH', api: '/issues/comments/$1' },
  { path: /^\/comments\/(\d+)\/delete$/, method: 'DELETE', api: '/issues/comments/$1' },
  { path: /^\/labels\/edit$/, method: 'PATCH', api: '/labels/{id}' },
  { path: /^\/labels\/delete$/, method: 'DELETE', api: '/labels/{id}' },
  { path: /^\/milestones\/(\d+)\/(?:edit|open|close)$/, method: 'PATCH', api: '/milestones/$1' },
  { path: /^\/milestones\/delete$/, method: 'DELETE', api: '/milestones/{id}' },
  {
    path: /^\/releases\/edit\/(.+)$/,
    method: 'PATCH',
    api: '/releases/tags/$1',
    also: 'attachments that it removes are not saved',
  },
  { path: /^\/releases\/delete$/, method: 'DELETE', api: '/releases/{id}' },
  { path: /^\/branches\/delete$/, method: 'DELETE', api: '/branches/{name}' },
  { path: /^\/wiki\/([^/]+)$/, when: { action: /^_edit$/ }, method: 'PATCH', api: '/wiki/page/$1' },
  { path: /^\/wiki\/([^/]+)$/, when: { action: /^_delete$/ }, method: 'DELETE', api: '/wiki/page/$1' },
  { path: /^\/settings$/, when: { action: /^visibility$/ }, method: 'PATCH', api: '', hides: 'surely' },
  { path: /^\/settings$/, when: { action: /^delete$/ }, method: 'DELETE', api: '' },
  {
    path: /^\/settings$/,
    when: { action: /^update$/ },
    method: 'PATCH',
    api: '',
    also: 'a new name for the repository stays',
  },
];

/**
 * Gitea's pages post to routes of their own, and its API takes no session cookie. So the object is read with the token
 * in `GITEA_TOKEN`, which goes only to the server that `GITEA_URL` names: any site can look like Gitea.
 */
export function gitea(request: PageRequest, variable: Variable): Meaning | undefined {
  const url = new URL(request.url);
  const named = baseOf(variable('GITEA_URL'));
  const isNamed = named !== undefined && request.url.startsWith(`${named}/`);
  if (request.method !== 'POST' || !(isNamed || SESSION_COOKIE.test(request.headers.cookie ?? ''))) return undefined;
  const base = isNamed ? named : url.origin;
  const path = (url.origin + url.pathname).slice(base.length).replace(/\/$/, '');
  if (HARMLESS.test(path)) return 'nothing';

  const [, owner = '-', name, rest = ''] = /^\/([^/]+)\/([^/]+)(\/.*)$/.exec(path) ?? [];
  if (RESERVED.test(owner)) return undefined;
  const repository = `/${owner}/${name}`;
  if (rest === '/issues/delete') {
    const message = 'the request deletes issues by ids that the API does not take; delete each from its own page';
    return { gap: { code: 'unresolved', message, blocking: true } };
  }
  const shown = request.page.startsWith(`${base}${repository}/`)
    ? /\/(?:issues|pulls)\/(\d+)(?:$|[?#])/.exec(request.page)
    : null;
  const fields = { ...Object.fromEntries(url.searchParams), ...request.fields, issue: shown?.[1] };
  const route = ROUTES.find((one) => fits(one, rest, fields));
  const api = route && addressOf(route, rest, fields);
  if (!route || api === undefined) return undefined;

  if (!isNamed || !variable('GITEA_TOKEN')) {
    const remedy = `set GITEA_URL to ${base} and GITEA_TOKEN to an access token`;
    const message = `the request changes ${repository}${api} in Gitea, whose API takes no session cookie: ${remedy}`;
    return { gap: { code: 'unreachable', message, blocking: true } };
  }
  const token = { as: 'header' as const, name: 'Authorization', value: ['token ', { variable: 'GITEA_TOKEN' }] };
  return {
    like: {
      method: route.method,
      url: `${base}/api/v1/repos${repository}${api}`,
      access: { credentials: [token] },
      ...(route.hides && { hides: route.hides }),
    },
    ...(route.also && { also: { code: 'opaque', message: route.also, blocking: false } }),
  };
}

type Fields = Readonly<Record<string, string | undefined>>;

function fits({ path, when = {} }: Route, rest: string, fields: Fields): boolean {
  return path.test(rest) && Object.entries(when).every(([name, value]) => value.test(fields[name] ?? ''));
}

function addressOf({ path, api }: Route, rest: string, fields: Fields): string | undefined {
  const [, name] = /\{(\w+)\}/.exec(api) ?? [];
  if (name === undefined) return rest.replace(path, api);
  const value = fields[name];
  return value && !/^\.\.?$/.test(value) ? api.replace(`{${name}}`, encodeURIComponent(value)) : undefined;
}

function baseOf(address: string | undefined): string | undefined {
  if (!address || !URL.canParse(address.trim())) return undefined;
  const { origin, pathname } = new URL(address.trim());
  return origin + pathname.replace(/(?:\/api\/v1)?\/?$/, '');
}
