import type { Page } from '../../shared/protocol/paging.ts';
import type { Problem } from '../../shared/protocol/problem.ts';
import { ServiceError } from './error.ts';
import type { Reply, RequestOptions, Transport } from './transport.ts';

export interface Operation {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Under `/v1`. */
  path: string;
  query?: object;
  /** Bytes are sent as they are, and anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  /** The request is not idempotent: a retry could create a duplicate. */
  once?: boolean;
}

/** Returns a valid token. Is passed one that the service has just refused, and may then return another. */
export type TokenSource = (refused?: string) => Promise<string>;

/** The JSON API under `/v1`. Only this class holds the token, and sends it only to the service's own URL. */
export class Api {
  readonly #transport: Transport;
  readonly #url: string;
  readonly #token: string | TokenSource | null;

  constructor(transport: Transport, url: string | undefined, token: string | TokenSource | null | undefined) {
    this.#transport = transport;
    this.#url = checkUrl(url);
    this.#token = token === null || typeof token === 'function' ? token : checkToken(token);
  }

  async call<Value>(operation: Operation, options?: RequestOptions): Promise<Value> {
    return (await this.exchange<Value>(operation, options)).value;
  }

  async exchange<Value>(operation: Operation, options?: RequestOptions): Promise<{ value: Value; headers: Headers }> {
    const reply = await this.#send(operation, options);
    const value = succeeded(reply) ? json(reply) : undefined;
    if (!value) throw this.#errorOf(reply);
    return { value: value as Value, headers: reply.headers };
  }

  async bytes(operation: Operation, options?: RequestOptions): Promise<Uint8Array> {
    const reply = await this.#send(operation, options);
    if (!succeeded(reply)) throw this.#errorOf(reply);
    return reply.bytes;
  }

  async #send(operation: Operation, options?: RequestOptions): Promise<Reply> {
    const { method, path, query = {}, body, once } = operation;
    const url = new URL(`${this.#url}/v1${path}`);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
    const isBytes = body instanceof Uint8Array;
    const content = isBytes ? { body, packBytes: body.length } : { body: JSON.stringify(body) };
    const source = this.#token;
    let token: string | null = null;
    const send = (refused?: string) => {
      const headers = async () => {
        token = typeof source === 'function' ? await source(refused) : source;
        const type =
          body === undefined ? undefined : { 'content-type': `application/${isBytes ? 'octet-stream' : 'json'}` };
        return { ...operation.headers, ...type, ...(token && { authorization: `Bearer ${token}` }) };
      };
      return this.#transport.send({ method, url: url.href, headers, ...content, once }, options);
    };

    const reply = await send();
    return reply.status === 401 && token && typeof source === 'function' ? send(token) : reply;
  }

  #errorOf(reply: Reply): ServiceError {
    const hint = reply.status >= 500 ? 'The service may be down.' : "Check that this is the service's own URL.";
    return (
      problemIn(reply) ??
      new ServiceError(
        reply.status,
        'unexpected-reply',
        `${this.#url} answered ${reply.status}, but not as unregret does. ${hint}`,
      )
    );
  }

  /** The items of every page. A page is fetched only when its first item is wanted. */
  async *items<Item>(path: string, query: object, options?: RequestOptions): AsyncGenerator<Item, void> {
    for await (const page of this.pages<Page<Item>>({ method: 'GET', path, query }, options)) yield* page.items;
  }

  /** Repeats an operation with each reply's cursor, until a reply has none. */
  async *pages<Value extends { cursor?: string }>(
    first: Operation,
    options?: RequestOptions,
  ): AsyncGenerator<Value, void> {
    for (let next = first; ; ) {
      const page = await this.call<Value>(next, options);
      yield page;
      if (page.cursor === undefined) return;
      next = { ...first, query: { ...first.query, cursor: page.cursor } };
    }
  }
}

export function succeeded({ status }: Reply): boolean {
  return status >= 200 && status < 300;
}

export function problemIn(reply: Reply): ServiceError | undefined {
  const { code, detail, requestId } = (json(reply) ?? {}) as Partial<Problem>;
  if (typeof code !== 'string' || typeof detail !== 'string') return undefined;
  return new ServiceError(reply.status, code, detail, { requestId });
}

/** An id as one part of a path. Encoding leaves dots as they are, and `..` would name another route. */
export function segment(id: string): string {
  return /^\.*$/.test(id) ? '-' : encodeURIComponent(id);
}

export function json({ bytes }: Reply): object | undefined {
  try {
    const value = JSON.parse(new TextDecoder().decode(bytes));
    return value && typeof value === 'object' ? value : undefined;
  } catch {
    return undefined;
  }
}

const EXAMPLE = '{ url: process.env.UNREGRET_URL, token: process.env.UNREGRET_TOKEN }';

export function checkUrl(text: string | undefined): string {
  if (!text) throw new TypeError(`The service's URL is missing. Set UNREGRET_URL, and pass it: ${EXAMPLE}`);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new TypeError("The service's URL must start with https:// or http://, and have no user, password or query.");
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export function checkToken(text: string | undefined): string {
  const token = text?.trim();
  if (!token)
    throw new TypeError(`The token is missing. Ask an admin for one, set UNREGRET_TOKEN, and pass it: ${EXAMPLE}`);
  if (!/^[!-~]+$/.test(token))
    throw new TypeError('The token has a space or a character that no token has. Copy it again.');
  return token;
}
