import type { PageRequest } from '../../../protocol/servers/browser.ts';

const ASKS = /\/_?(?:m?search|suggest|suggestions|autocomplete|typeahead|preview|validate|count|queries)\/?$/i;

/**
 * Whether a POST looks read-only: GraphQL with no mutation, or a search by its URL. This is a guess, so the request is
 * still backed up, but not counted as a change.
 */
export function seemsToAsk({ method, url, headers, body }: PageRequest): boolean {
  if (method !== 'POST' || 'x-http-method-override' in headers) return false;
  const queries = queriesIn(body);
  if (queries.length > 0)
    return queries.every((query) => /^\s*(?:query\b|\{)/.test(query) && !/\bmutation\b/.test(query));
  return URL.canParse(url) && ASKS.test(new URL(url).pathname);
}

/** The documents of a GraphQL request, or of a batch of them. A stored one is `''`: nothing tells what it does. */
function queriesIn(body = ''): string[] {
  try {
    const requests: { query?: unknown }[] = [JSON.parse(body)].flat();
    const queries = requests.map(({ query }) => (typeof query === 'string' ? query : ''));
    return queries.some((query) => query.includes('{')) ? queries : [];
  } catch {
    return [];
  }
}
