import { holdRequests } from './hold.ts';
import { greet, keepThrough } from './line.ts';
import type { WatchedContext } from './playwright.ts';

/** What the proxy tells this module, as JSON in `UNREGRET_BROWSER`. */
export interface WatchOrders {
  socket: string;
  /** The user's own init modules, which this one replaced and must load. */
  modules: string[];
}

const watches = new WeakMap<WatchedContext, Promise<unknown>>();

/** Playwright's MCP server loads this, as a CommonJS bundle of its own, and calls it with each new page. */
export default async function initPage(given: { page: { context(): WatchedContext } }): Promise<void> {
  const { socket, modules }: WatchOrders = JSON.parse(process.env.UNREGRET_BROWSER ?? '');
  for (const file of modules) await require(file).default(given);
  const context = given.page.context();
  if (!watches.has(context)) {
    const begun = holdRequests(context, keepThrough(socket), console.error).then(() => greet(socket));
    // Only log a failure: the proxy notices that no watch has begun, and reports it.
    watches.set(context, begun.catch(console.error));
  }
  await watches.get(context);
}
