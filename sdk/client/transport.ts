import { ServiceError } from './error.ts';

export type Fetch = (request: Request) => Promise<Response>;

export interface RequestOptions {
  /** Ends the request and its retries. The method then throws the signal's reason. */
  signal?: AbortSignal;
  /** How many times to try again after a 429, a 5xx or no answer. 3 by default. */
  retries?: number;
  /** Milliseconds for each attempt. 30,000 by default; a pack gets more by its size. */
  timeout?: number;
}

export interface Outgoing {
  method: string;
  url: string;
  /** If a function, it is called again for each attempt, within that attempt's timeout. */
  headers: Record<string, string> | (() => Promise<Record<string, string>>);
  body?: string | Uint8Array;
  /** The request is not idempotent, so only a 429 is retried. */
  once?: boolean;
  /** How many bytes of a pack travel, either way. */
  packBytes?: number;
}

export interface Reply {
  status: number;
  headers: Headers;
  bytes: Uint8Array;
}

const SLOWEST_BYTES_A_MILLISECOND = 32;
const FIRST_BACKOFF = 200;
const LONGEST_BACKOFF = 5000;
/** If `Retry-After` asks for longer than this, the client returns the error instead of retrying. */
const LONGEST_RETRY_AFTER = 60_000;
/** The maximum timer delay. A longer one fires immediately. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Sends requests with retries, until an answer is final. Does not handle the token, and follows no redirect. */
export class Transport {
  readonly #fetch: Fetch;
  readonly #defaults: RequestOptions;

  constructor(fetch: Fetch, defaults: RequestOptions) {
    this.#fetch = fetch;
    this.#defaults = defaults;
  }

  async send(outgoing: Outgoing, options: RequestOptions = {}): Promise<Reply> {
    const { signal, retries = this.#defaults.retries ?? 3, timeout = this.#defaults.timeout ?? 30_000 } = options;
    const allowed = Math.ceil(timeout + (outgoing.packBytes ?? 0) / SLOWEST_BYTES_A_MILLISECOND);
    for (let attempt = 0; ; attempt++) {
      const last = attempt >= retries;
      let wait = Math.min(FIRST_BACKOFF * 2 ** attempt, LONGEST_BACKOFF) * (0.5 + Math.random() / 2);
      try {
        const reply = await this.#attempt(outgoing, allowed, signal);
        wait = Math.max(wait, retryAfter(reply.headers));
        if (last || !isPassing(reply.status, outgoing) || wait > LONGEST_RETRY_AFTER) return reply;
      } catch (cause) {
        signal?.throwIfAborted();
        if (cause instanceof ServiceError) throw cause;
        if (last || outgoing.once) throw unreachable(outgoing.url, cause);
      }
      await within(wait, signal);
    }
  }

  /** The time limit covers the body too, and holds even for a `fetch` that ignores its signal. */
  async #attempt({ method, url, headers, body }: Outgoing, timeout: number, signal?: AbortSignal): Promise<Reply> {
    signal?.throwIfAborted();
    const attempt = new AbortController();
    const exchange = async () => {
      const init = { method, body, headers: typeof headers === 'function' ? await headers() : headers };
      attempt.signal.throwIfAborted();
      const response = await this.#fetch(new Request(url, { ...init, redirect: 'manual', signal: attempt.signal }));
      return { status: response.status, headers: response.headers, bytes: await bodyOf(response) };
    };
    try {
      const reply = await within(timeout, signal, exchange());
      if (!reply) throw new Error(`timed out after ${timeout} ms`);
      return reply;
    } catch (error) {
      attempt.abort();
      throw error;
    }
  }
}

/** `arrayBuffer` would copy a pack's bytes two more times. */
async function bodyOf(response: Response): Promise<Uint8Array> {
  const reader = response.body?.getReader?.();
  if (reader === undefined) return new Uint8Array(await response.arrayBuffer());
  const pieces: Uint8Array[] = [];
  for (let next = await reader.read(); !next.done; next = await reader.read()) pieces.push(next.value);
  if (pieces.length === 1) return pieces[0] as Uint8Array;
  const whole = new Uint8Array(pieces.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** The result of `work`, or `undefined` on timeout. Without `work`, a sleep that the signal can abort. */
function within<Result>(
  milliseconds: number,
  signal?: AbortSignal,
  work?: Promise<Result>,
): Promise<Result | undefined> {
  let cleanUp: () => void;
  return new Promise<Result | undefined>((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), Math.min(milliseconds, LONGEST_TIMER));
    const abort = () => reject(signal?.reason);
    cleanUp = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    };
    signal?.addEventListener('abort', abort);
    work?.then(resolve, reject);
    if (signal?.aborted) abort();
  }).finally(() => cleanUp());
}

/** S3 answers 409 to a conditional write that raced with another. */
function isPassing(status: number, { once, packBytes }: Outgoing): boolean {
  return status === 429 || (!once && status >= 500) || (status === 409 && packBytes !== undefined);
}

function retryAfter(headers: Headers): number {
  const value = headers.get('retry-after') ?? '';
  return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0;
}

/** Names only the origin: the rest of a signed URL is a credential. */
function unreachable(url: string, cause: unknown): ServiceError {
  const error = cause as { message?: string; cause?: { code?: string; message?: string } } | undefined;
  const reason = error?.cause?.code ?? error?.cause?.message ?? error?.message ?? String(cause);
  return new ServiceError(0, 'unreachable', `No answer from ${new URL(url).origin}: ${reason}.`, { cause });
}
