import { REPOSITORY_ROUTE, withQuery, wordpressRoute } from '../../protocol/address.ts';
import { quote } from '../../shell/quote.ts';
import { referenceWord } from '../common/reference-commands.ts';
import type { KindCommands } from '../kind.ts';
import type { HttpAccess, HttpCredential, HttpTarget, SecretPart } from './target.ts';

/** For jq: what Gitea and GitHub take back of a record, and what WordPress does. */
const FORGE_FIELDS = '{title, body, state, name, color, description, tag_name, draft, prerelease} | del(.[] | nulls)';
const WORDPRESS_FIELDS = 'del(.id, .date) | del(.[] | nulls)';

function word(part: SecretPart): string {
  if (typeof part === 'string') return quote(part);
  return 'gh' in part ? `"$(gh auth token --hostname ${quote(part.gh)})"` : referenceWord(part);
}

function spelled(start: string, { value }: HttpCredential): string {
  // Keep a literal secret in one word with its prefix, which is where masking looks for it.
  const [first, ...rest] = value;
  return (typeof first === 'string' ? [start + first, ...rest] : [start, ...value]).filter(Boolean).map(word).join('');
}

function curl({ headers = [], credentials = [], transport = [] }: HttpAccess, url: string, ...more: string[]): string {
  const options = [
    ...transport.flatMap(({ option, value }) => [`--${option}`, ...(value === undefined ? [] : [quote(value)])]),
    ...headers.map((header) => `-H ${quote(header)}`),
    ...credentials.flatMap((each) => {
      if (each.as === 'header') return [`-H ${spelled(`${each.name}: `, each)}`];
      return each.as === 'query' ? [] : [`${each.as === 'login' ? '-u' : '-U'} ${spelled('', each)}`];
    }),
  ];
  const query = credentials
    .filter(({ as }) => as === 'query')
    .map((each, at) => spelled(`${at > 0 || url.includes('?') ? '&' : '?'}${each.name}=`, each));
  return ['curl -q -fsSg', ...options, ...more, quote(url) + query.join('')].join(' ');
}

/** Saves only the resource's own fields. Its comments, files and the like need the driver. */
export const http: KindCommands<HttpTarget> = {
  kind: 'http',
  name: ({ url }) => url,
  gone: 'returned error: (404|410)',
  command({ url, access }) {
    const post = wordpressRoute(url);
    return curl(access, post ? withQuery(`${post.collection}/${post.id}`, 'context=edit') : url);
  },
  restore({ method, url, access, anyMember }) {
    if (anyMember) return `echo ${quote(`Members of ${url} are put back by unregret undo.`)} >&2; exit 1`;
    const post = wordpressRoute(url);
    const forge = REPOSITORY_ROUTE.test(new URL(url).pathname);
    const fields = post ? WORDPRESS_FIELDS : forge ? FORGE_FIELDS : undefined;
    const typed = !fields && access.headers?.some((header) => /^content-type:/i.test(header));
    const headers = typed
      ? access.headers
      : [
          ...(access.headers ?? []).filter((header) => !/^content-type:/i.test(header)),
          'Content-Type: application/json',
        ];
    const send = (verb: string, to: string): string =>
      curl({ ...access, headers }, to, `-X ${verb}`, '--data-binary "@$saved" -o /dev/null');
    const collection = post?.collection ?? url.replace(/(?:\/tags)?\/[^/?]+(\/?)(?:\?.*)?$/, '$1');
    const attempts = [
      post ? send('POST', `${post.collection}/${post.id}`) : send(forge ? 'PATCH' : 'PUT', url),
      ...(method === 'DELETE' ? [send('POST', collection)] : method === 'PATCH' && !fields ? [send('PATCH', url)] : []),
    ];
    const read = fields ? `jq ${quote(fields)}` : 'cat';
    return `saved=$(mktemp) && trap 'rm -f "$saved"' EXIT && ${read} >"$saved" && { ${attempts.join(' || ')}; }`;
  },
};
