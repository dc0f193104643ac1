import type { PageTarget } from '../../../shared/kinds/page/target.ts';
import { admitName } from '../common/hosts.ts';
import { type Driver, defineDriver, type Item, type Json } from '../driver.ts';

/** A page as markup, and its fields as JSON. */
export type Snapshot = { html: string; fields: string } | { problem: string };

/**
 * A page as it was when it made a request: its fields as the item, and its markup as payload. Saved for a person to
 * read, and never written back. Only the watch that holds the request has the page, so elsewhere it reads as gone.
 */
export function pageDriver(present: () => Snapshot | undefined): Driver<PageTarget, PageTarget, Json> {
  return defineDriver<PageTarget, PageTarget>({
    kind: 'page',
    async resolve(target, _door, limits) {
      for (const url of [target.page, target.request]) if (URL.canParse(url)) admitName(new URL(url).hostname, limits);
      return target;
    },

    async *read({ page }) {
      const snapshot = present();
      if (snapshot === undefined) return;
      if ('fields' in snapshot) yield itemOf(page, snapshot.fields);
      else yield { key: page, gap: { code: 'unreadable', message: `${page}: ${snapshot.problem}`, blocking: false } };
    },

    async *payload({ page }) {
      const snapshot = present();
      if (snapshot && 'html' in snapshot) yield itemOf(page, snapshot.html);
    },

    // Each request has its own copy of the page, so calls never overlap.
    covers: () => false,

    async *apply(changes) {
      const detail =
        'nothing was put back: `unregret diff` shows what its fields held, and `unregret export` gives the page';
      for await (const { key } of changes) yield { key, status: 'manual', detail };
    },

    describe: (key) => `the page ${key}`,
  });
}

export const page = pageDriver(() => undefined);

function itemOf(key: string, text: string): Item {
  return { key, meta: {}, content: { open: () => [Buffer.from(text)] } };
}
