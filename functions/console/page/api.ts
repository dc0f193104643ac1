import type { Page } from '../../../shared/protocol/paging.ts';
import type { Problem, ProblemCode } from '../../../shared/protocol/problem.ts';
import { session } from './session/state.ts';

export class Failure extends Error {
  constructor(
    readonly code: ProblemCode | 'unreachable',
    message: string,
    readonly requestId?: string,
  ) {
    super(message);
  }
}

type Method = 'GET' | 'POST' | 'PUT' | 'DELETE';

export interface Options {
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** Overrides the current visit's token. */
  token?: string | null;
}

/** `path` is below `/v1/`, with its ids already encoded. */
export async function request<Value>(method: Method, path: string, options?: Options): Promise<Value> {
  return (await exchange<Value>(method, path, options)).value;
}

export async function exchange<Value>(
  method: Method,
  path: string,
  { query = {}, body, headers, signal, token = session.value.visit?.token }: Options = {},
): Promise<{ value: Value; headers: Headers }> {
  const url = new URL(`v1/${path}`, location.href);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, String(value));
  const response = await fetch(url, {
    method,
    signal,
    body: JSON.stringify(body),
    headers: { ...headers, 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
  }).catch(() => undefined);
  const value = await response?.json().catch(() => undefined);
  signal?.throwIfAborted();
  if (response?.ok && value) return { value, headers: response.headers };

  const { code, detail, requestId } = (value ?? {}) as Partial<Problem>;
  if (!code || !detail) throw unanswered(response);
  const { visit } = session.value;
  if (response?.status !== 401 || !visit || token !== visit.token) throw new Failure(code, detail, requestId);
  session.set({ visit, ended: code === 'token-revoked' ? 'Your token was revoked.' : 'Your sign-in has expired.' });
  throw new Failure(code, 'You were signed out, so this was not done.');
}

/** Follows the cursor to the last page. */
export async function* pages<Value extends { cursor?: string }>(
  method: Method,
  path: string,
  options: Options = {},
): AsyncGenerator<Value, void> {
  let cursor: string | undefined;
  do {
    const page = await request<Value>(method, path, { ...options, query: { ...options.query, cursor } });
    yield page;
    cursor = page.cursor;
  } while (cursor !== undefined);
}

export async function everything<Item>(path: string, options: Options = {}): Promise<Item[]> {
  const items: Item[] = [];
  const query = { limit: 500, ...options.query };
  for await (const page of pages<Page<Item>>('GET', path, { ...options, query })) items.push(...page.items);
  return items;
}

function unanswered(response: Response | undefined): Failure {
  const what = response
    ? `The service answered ${response.status}, and did not say why.`
    : 'The service did not answer.';
  const hint = session.value.visit?.machine ? 'Check that `unregret console` still runs.' : 'Check your connection.';
  return new Failure('unreachable', `${what} ${hint}`);
}
