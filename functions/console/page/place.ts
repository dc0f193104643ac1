import { Store } from './store.ts';

/** The console's current location. It is stored in the URL fragment, which no server or proxy sees. */
export interface Place {
  path: string;
  query: Query;
  kept: Kept;
}

/** What a step in the browser's history had on screen, so that Back and Forward return to it. */
interface Kept {
  scroll: number;
  /** The address of the link that was followed. */
  link?: string | null;
  /** The list that was shown, and the key of its filters. */
  list?: { key: string; value: unknown };
}

export type Query = Record<string, string | undefined>;

const MOST_KEPT = 50;
const keptBySteps = new Map<number, Kept>();

export const place = new Store(read());
history.scrollRestoration = 'manual';
addEventListener('hashchange', () => {
  Object.assign(place.value.kept, { scroll: scrollY, link: document.activeElement?.getAttribute('href') });
  place.set(read());
});

function read(): Place {
  const [, path = '', search] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? [];
  const given = [...new URLSearchParams(search)].filter(([, value]) => value !== '');
  if (typeof history.state !== 'number') history.replaceState(Math.random(), '');
  const kept = keptBySteps.get(history.state) ?? { scroll: 0 };
  keptBySteps.set(history.state, kept);
  for (const step of [...keptBySteps.keys()].slice(0, -MOST_KEPT)) keptBySteps.delete(step);
  return { path, query: Object.fromEntries(given), kept };
}

/** Scrolls to where this step of the history was left, as soon as the page is tall enough. Returns how to give up. */
export function returnTo({ scroll, link }: Kept, main: HTMLElement): () => void {
  const followed = [...main.querySelectorAll('a')].find((one) => one.getAttribute('href') === link);
  // The person may have begun to type before the page was drawn again.
  if (!main.querySelector('input:focus')) (followed ?? main).focus({ preventScroll: true });
  const growing = new ResizeObserver(() => {
    scrollTo(0, scroll);
    if (scrollY >= scroll - 1) growing.disconnect();
  });
  growing.observe(main);
  return () => growing.disconnect();
}

export function href(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `#/${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

/** Changes a filter, without a step in the history for each key that is pressed. */
export function refine(changes: Query): void {
  history.replaceState(history.state, '', href(place.value.path, { ...place.value.query, ...changes }));
  place.set(read());
}
