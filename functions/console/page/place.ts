import { Store } from './store.ts';

/** The console's current location. It is stored in the URL fragment, which no server or proxy sees. */
export interface Place {
  path: string;
  query: Query;
}

export type Query = Record<string, string | undefined>;

export const place = new Store(read());
addEventListener('hashchange', () => place.set(read()));

function read(): Place {
  const [, path = '', search] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? [];
  const given = [...new URLSearchParams(search)].filter(([, value]) => value !== '');
  return { path, query: Object.fromEntries(given) };
}

export function href(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `#/${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

/** Changes a filter, without a step in the history for each key that is pressed. */
export function refine(changes: Query): void {
  history.replaceState(null, '', href(place.value.path, { ...place.value.query, ...changes }));
  place.set(read());
}
