import type { Pairing } from '../../../../shared/protocol/servers/pairing.ts';
import { guessPairings } from '../../../../shared/tools/mcp/pairs/guess.ts';
import { within } from '../../../system/deadline.ts';
import type { Requests } from './requests.ts';

const MOST_PAGES = 20;
const LISTING_MILLISECONDS = 5000;
/** Cache lifetime for the tool list, since a server's tools may change while it runs. */
const FRESH_MILLISECONDS = 60_000;

/** The pairings among a running server's tools. Empty if the server will not list its tools. */
export function pairingsOf(server: Pick<Requests, 'ask'>): () => Promise<Pairing[]> {
  let last: { at: number; pairings: Promise<Pairing[]> } | undefined;
  return () => {
    if (last && Date.now() - last.at < FRESH_MILLISECONDS) return last.pairings;
    const listing = within(AbortSignal.timeout(LISTING_MILLISECONDS), listTools(server));
    last = { at: Date.now(), pairings: listing.then(guessPairings, () => []) };
    return last.pairings;
  };
}

async function listTools(server: Pick<Requests, 'ask'>): Promise<unknown[]> {
  const pages: unknown[] = [];
  let cursor: unknown;
  do {
    const page = (await server.ask('tools/list', cursor ? { cursor } : {})) as { tools: unknown; nextCursor?: unknown };
    pages.push(page.tools);
    cursor = page.nextCursor;
  } while (cursor && pages.length < MOST_PAGES);
  return pages.flat();
}
