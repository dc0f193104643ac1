import type { PageRequest } from '../../../shared/protocol/servers/browser.ts';
import type { Snapshot } from '../../kinds/page/index.ts';
import { messageOf } from '../../system/errors.ts';
import type { Request, Route, WatchedContext } from './playwright.ts';
import { frameOf, Snapshots } from './snapshots.ts';

const EVERY_URL = '**/*';
const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];
/** Beacons and reports, which a page sends by the dozen and which change nothing of the user's. */
const REPORTS = ['ping', 'cspreport'];
const LONGEST_BODY = 1 << 20;
const LONGEST_FIELD = 1000;

export interface Held extends PageRequest {
  snapshot: Snapshot;
}

/** Sends the held request. Resolves to the response status, or to `undefined` if there was no response. */
export type Send = () => Promise<number | undefined>;

/** Backs up around `send`. If the request is blocked, resolves to the reason instead. */
export type Keep = (held: Held, send: Send) => Promise<string | undefined>;

/** Passes each request of a browser's that may change state to `keep`. Resolves to a function that ends this. */
export async function holdRequests(
  context: WatchedContext,
  keep: Keep,
  warn: (message: string) => void,
): Promise<() => Promise<void>> {
  const snapshots = new Snapshots();
  await snapshots.install(context);

  async function hold(route: Route, release: () => void): Promise<void> {
    const request = route.request();
    if (SAFE_METHODS.includes(request.method()) || REPORTS.includes(request.resourceType())) return route.fallback();

    let sent: Promise<number | undefined> | undefined;
    const send: Send = () => {
      sent ??= route
        .fallback()
        .finally(release)
        .then(async () => (await request.response())?.status())
        .catch(() => undefined);
      return sent;
    };
    let stopped: string | undefined;
    try {
      stopped = await keep(await describe(request, snapshots), send);
    } catch (error) {
      // As with a hook, a fault of unregret's own is a warning, and the request goes ahead.
      if (!sent) warn(`unregret saved nothing before a request of the browser's: ${messageOf(error)}`);
    }
    if (stopped === undefined) return void (await send());
    await route.fulfill({ status: 403, contentType: 'text/plain; charset=utf-8', body: stopped });
    if (!request.isNavigationRequest()) await frameOf(request)?.evaluate(`console.error(${JSON.stringify(stopped)})`);
  }

  // A request leaves only once its handler has returned. An error means that its page closed while it was held.
  const handler = (route: Route): Promise<void> =>
    new Promise((release) => void hold(route, release).then(release, () => release()));
  await context.route(EVERY_URL, handler);
  return async () => void (await context.unroute(EVERY_URL, handler).catch(() => {}));
}

async function describe(request: Request, snapshots: Snapshots): Promise<Held> {
  const [seen, headers] = await Promise.all([snapshots.of(request), request.allHeaders()]);
  const fields = await fieldsOf(request, headers['content-type'] ?? '');
  const json = headers['content-type']?.includes('json') ? request.postDataBuffer() : undefined;
  const body = json && json.length <= LONGEST_BODY ? Buffer.from(json).toString() : undefined;
  return { method: request.method(), url: request.url(), headers, fields, body, ...seen };
}

async function fieldsOf(request: Request, type: string): Promise<Record<string, string>> {
  const body = new Response(request.postDataBuffer(), { headers: { 'content-type': type } });
  const entries = [...(await body.formData().catch(() => []))];
  const short = entries.filter(([, value]) => typeof value === 'string' && value.length <= LONGEST_FIELD);
  // Reverse so that the first of two fields with one name wins, as it does for servers.
  return Object.fromEntries(short.reverse()) as Record<string, string>;
}
