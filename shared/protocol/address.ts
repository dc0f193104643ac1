/** A path of Gitea's or GitHub's API: all up to the owner, the repository's name, and the route below it. */
export const REPOSITORY_ROUTE = /^((?:.*?\/api\/v[13])?\/repos\/[^/]+)\/([^/]+)(\/.*?)??\/?$/;

export function withQuery(url: string, query: string): string {
  return `${url}${url.includes('?') ? '&' : '?'}${query}`;
}

/** Text that is not well escaped stays as it is. */
export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A numbered member of WordPress's API, with pretty permalinks or without. `collection` takes `/ID` at its end. */
export function wordpressRoute(url: string): { collection: string; id: string } | undefined {
  const { origin, pathname, searchParams } = new URL(url);
  const route = searchParams.get('rest_route');
  const path = route === null ? pathname : `${pathname}?rest_route=${route}`;
  const [, collection, id] = /^(.*\/wp\/v2(?:\/sites\/[^/]+)?\/[\w-]+)\/(\d+)\/?$/.exec(path) ?? [];
  return id === undefined ? undefined : { collection: origin + collection, id };
}
