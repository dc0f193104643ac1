import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { HttpAccess } from '../../../shared/kinds/http/target.ts';
import { withQuery } from '../../../shared/protocol/address.ts';
import type { Door } from '../../system/doors/door.ts';
import { GapError } from '../../system/gap-error.ts';
import { contentOf } from '../common/items.ts';
import { isObject, type JsonObject, object, objects, parseJson, text, writeJson } from '../common/json.ts';
import type { Json } from '../driver.ts';
import { type Credential, findCredentials } from './credentials.ts';
import { checkReach, type Reach } from './reach.ts';
import { type Body, exchange, type Reply, type Setting } from './transport.ts';

const LARGEST_JSON = 32 << 20;
const MOST_REDIRECTS = 5;
const MOST_RETRIES = 4;
const LONGEST_WAIT_SECONDS = 120;
const MOST_PAGES = 2000;

export interface Request {
  headers?: Record<string, string>;
  body?: Body;
  /** The request reads a file that may be hosted elsewhere, so any redirect is followed. */
  download?: boolean;
  /** The request goes to another host of the same service, which gets the credentials too. */
  sibling?: boolean;
}

/** An HTTP error response. */
export class Refusal extends GapError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super('unreadable', message);
  }
}

/** One server, reached as the call reaches it. */
export class Api {
  private constructor(
    readonly door: Door,
    readonly access: HttpAccess,
    readonly credentials: readonly Credential[],
    private readonly origin: string,
    private readonly reach: Reach,
  ) {}

  static async open(url: string, access: HttpAccess, reach: Reach, door: Door): Promise<Api> {
    checkReach(new URL(url), access, reach);
    return new Api(door, access, await findCredentials(access.credentials ?? [], door), new URL(url).origin, reach);
  }

  check(url: string): void {
    checkReach(new URL(url), this.access, this.reach);
  }

  /** Sends a request. Honours `Retry-After`, and follows redirects that point to the same resource. */
  async request(method: string, address: string, request: Request = {}): Promise<Reply> {
    let url = new URL(address);
    const trusted = request.sibling ? url.origin : this.origin;
    for (let [redirects, retries] = [0, 0]; ; ) {
      this.check(url.href);
      const settings = url.origin === trusted ? this.#asTheCall(url, request) : this.#asNobody(url);
      const reply = await exchange(this.door, [['request', method], ...settings], request.body);
      const wait = retries < MOST_RETRIES ? secondsToWait(reply) : undefined;
      const next = redirects < MOST_REDIRECTS ? redirectOf(reply, url, request) : undefined;
      if (wait === undefined && next === undefined) return reply;
      await reply.body.return(undefined);
      if (next) [url, redirects] = [next, redirects + 1];
      else await sleep(1000 * (wait ?? 0), retries++, { signal: this.door.signal });
    }
  }

  /** A request that must succeed. */
  async demand(method: string, url: string, request?: Request): Promise<Reply> {
    const reply = await this.request(method, url, request);
    if (reply.status < 300) return reply;
    const said = await jsonIn(reply).catch(() => undefined);
    const reason = text(object(said).message ?? object(said).error).slice(0, 200);
    const asked = `${method} ${new URL(url).searchParams.get('rest_route') ?? new URL(url).pathname}`;
    throw new Refusal(reply.status, `the server answers ${asked} with ${reply.status}${reason && ` (${reason})`}`);
  }

  /** Undefined if there is nothing at the address. */
  async find(url: string, request?: Request): Promise<Reply | undefined> {
    try {
      return await this.demand('GET', url, request);
    } catch (error) {
      if (error instanceof Refusal && (error.status === 404 || error.status === 410)) return undefined;
      throw error;
    }
  }

  async get(url: string): Promise<JsonObject | undefined> {
    const reply = await this.find(url, { headers: { Accept: 'application/json' } });
    const record = reply && (await jsonIn(reply));
    if (reply && !isObject(record)) throw new GapError('unreadable', "the server's answer is no JSON object");
    return record as JsonObject | undefined;
  }

  /** Every object of a list, through all the pages that `Link` headers name or that `X-Total-Count` implies. */
  async list(first: string): Promise<JsonObject[]> {
    const all: JsonObject[] = [];
    const seen = new Set<string>();
    let last: Json | undefined;
    for (let url: string | undefined = first; url !== undefined && !seen.has(url); ) {
      if (seen.add(url).size > MOST_PAGES) throw new GapError('too-large', `a list has over ${MOST_PAGES} pages`);
      const reply: Reply | undefined = await this.find(url, { headers: { Accept: 'application/json' } });
      if (reply === undefined && url !== first) throw new GapError('unstable', 'a page of a list has gone');
      const page = reply && (await jsonIn(reply));
      if (page && !Array.isArray(page)) throw new GapError('unreadable', "the server's answer is no JSON list");
      // An endpoint without pagination returns the same list for any page number.
      if (objects(page).length > 0 && isDeepStrictEqual(page, last)) break;
      for (const record of objects(page)) all.push(record);
      last = page;
      // Many of Gitea's lists have no links.
      const more = objects(page).length > 0 && Number(reply?.headers.get('x-total-count')) > all.length;
      const counted = more && !reply?.headers.has('link') ? withQuery(first, `page=${seen.size + 1}`) : undefined;
      url = reply && (nextPage(reply, url) ?? counted);
    }
    return all;
  }

  /** Sends JSON, and returns the object that the server answers with. */
  async send(method: string, url: string, value?: Json): Promise<JsonObject> {
    const headers = { Accept: 'application/json', 'Content-Type': 'application/json' };
    const reply = await this.demand(method, url, value === undefined ? {} : { headers, body: jsonBody(value) });
    return object(await jsonIn(reply).catch(() => undefined));
  }

  /** Streams a file. Checks the length, to detect a login page served in its place. */
  async *download(url: string, size?: number, headers?: Request['headers']): AsyncIterable<Buffer> {
    let length = 0;
    for await (const piece of (await this.demand('GET', url, { headers, download: true })).body) {
      length += piece.length;
      yield piece;
    }
    if (length !== (size ?? length)) throw new Error(`the server sent ${length} bytes in place of ${size}`);
  }

  #asTheCall(address: URL, { headers = {} }: Request): Setting[] {
    const { access, credentials } = this;
    const replaced = ['content-type', ...Object.keys(headers).map((name) => name.toLowerCase())];
    const own = (access.headers ?? []).filter((line) => !replaced.includes(line.split(':')[0]?.toLowerCase() ?? ''));
    const inQuery = credentials.filter(({ as, name = '' }) => as === 'query' && !address.searchParams.has(name));
    return [
      ['url', inQuery.reduce((url, { name, value }) => withQuery(url, `${name}=${value}`), address.href)],
      ...[...own, ...Object.entries(headers).map((pair) => pair.join(': '))].map((line): Setting => ['header', line]),
      ...(access.transport ?? []).map(({ option, value }): Setting => [option, value]),
      ...credentials.flatMap(({ as, name, value }): Setting[] => {
        if (as === 'query') return [];
        return [as === 'header' ? ['header', `${name}: ${value}`] : [as === 'login' ? 'user' : 'proxy-user', value]];
      }),
    ];
  }

  /** Settings for another origin: no credentials, only the proxy and CA settings needed to get there. */
  #asNobody({ href }: URL): Setting[] {
    const way = this.access.transport?.filter(({ option }) => /^(?:proxy|noproxy|cacert|capath)$/.test(option)) ?? [];
    const logins = this.credentials.filter(({ as }) => as === 'proxy-login');
    return [
      ['url', href],
      ...way.map(({ option, value }): Setting => [option, value]),
      ...logins.map(({ value }): Setting => ['proxy-user', value]),
    ];
  }
}

export function jsonBody(value: Json): Body {
  return contentOf(writeJson(value));
}

/** Undefined if there are more than `LARGEST_JSON` bytes. */
export async function bytesIn(pieces: AsyncIterable<Uint8Array>): Promise<Buffer | undefined> {
  const all: Buffer[] = [];
  let size = 0;
  for await (const piece of pieces) {
    size += piece.length;
    if (size > LARGEST_JSON) return undefined;
    all.push(Buffer.from(piece));
  }
  return Buffer.concat(all);
}

export async function jsonIn({ body }: Reply): Promise<Json> {
  const bytes = await bytesIn(body);
  if (!bytes) throw new GapError('too-large', `the server's answer is over ${LARGEST_JSON >> 20} MiB`);
  try {
    return bytes.length === 0 ? null : parseJson(bytes.toString());
  } catch {
    throw new GapError('unreadable', "the server's answer is not JSON");
  }
}

function secondsToWait({ status, headers }: Reply): number | undefined {
  const told = headers.get('retry-after') ?? (status === 429 ? '1' : null);
  if (told === null || ![403, 429, 503].includes(status)) return undefined;
  const seconds = /^\d+$/.test(told) ? Number(told) : (Date.parse(told) - Date.now()) / 1000;
  return seconds <= LONGEST_WAIT_SECONDS ? Math.max(seconds, 0) : undefined;
}

/** A 302 or 303 from an API leads to its login page as often as not. */
function redirectOf({ status, headers }: Reply, from: URL, { download }: Request): URL | undefined {
  const location = headers.get('location');
  if (location === null || !URL.canParse(location, from.href)) return undefined;
  const to = new URL(location, from);
  to.hash = '';
  const moved = [301, 307, 308].includes(status);
  return (download ? moved || status === 302 || status === 303 : moved && to.origin === from.origin) ? to : undefined;
}

/** A server behind a proxy may report any origin, so only the query of a link to another origin is used. */
function nextPage({ headers }: Reply, current: string): string | undefined {
  const links = (headers.get('link') ?? '').matchAll(/<([^<>]*)>([^<]*)/g);
  const [, link] = [...links].find(([, , about = '']) => /\brel="?next\b/i.test(about)) ?? [];
  if (link === undefined) return undefined;
  const next = new URL(link, current);
  return next.origin === new URL(current).origin ? next.href : new URL(next.search, current).href;
}
