import { PROBLEMS, type Problem } from '../../shared/protocol/problem.ts';
import { Refusal } from '../refusal.ts';
import { StoreError } from '../storage/store-error.ts';

/** The refusal to send for an error. An unexpected error's message may quote anything, so it is never sent. */
export function refusalFor(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof StoreError) {
    return new Refusal('unavailable', `${error.message}. It is safe to try again.`, { 'retry-after': '1' });
  }
  return new Refusal('internal', "The service failed. Its operator can find why in the log, by this request's id.");
}

export function problemResponse({ code, message, headers }: Refusal, requestId: string): Response {
  const { status, title } = PROBLEMS[code];
  const problem: Problem = { type: `urn:unregret:problem:${code}`, title, status, detail: message, code, requestId };
  return new Response(JSON.stringify(problem), {
    status,
    headers: {
      'content-type': 'application/problem+json',
      ...(status === 401 && { 'www-authenticate': 'Bearer' }),
      ...headers,
    },
  });
}
