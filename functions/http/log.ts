import type { MiddlewareHandler } from 'hono';
import { randomId } from '../../shared/protocol/ids.ts';
import type { ProblemCode } from '../../shared/protocol/problem.ts';
import type { Caller } from '../records/caller.ts';
import { isoTime, type Service } from '../service.ts';
import { errorCode } from '../storage/store-error.ts';

/** Request context for the log line. It holds no text that a caller chose. */
export interface Logged {
  /** The caller's network address, for rate limits alone. */
  Bindings: { address?: string };
  Variables: { requestId: string; route?: string; caller?: Caller; code?: ProblemCode };
}

/** Gives each request an id, and writes one line of JSON when it is answered. */
export function logRequests({ log, now }: Service): MiddlewareHandler<Logged> {
  return async (context, next) => {
    const started = now();
    context.set('requestId', randomId());
    await next();
    const { requestId, route, caller, code } = context.var;
    const { status, headers } = context.res;
    headers.set('x-request-id', requestId);
    const failed = status >= 500;
    log(
      JSON.stringify({
        time: isoTime(started),
        level: failed ? 'error' : 'info',
        requestId,
        route,
        status,
        code,
        milliseconds: now() - started,
        org: caller?.org,
        token: caller?.token,
        error: failed && context.error ? describe(context.error) : undefined,
      }),
    );
  };
}

/** Where an error arose, without its message, which may quote a call. */
function describe(error: Error): { code: string; at: string[] } {
  const stack = error.stack ?? '';
  const start = stack.indexOf(error.message);
  const frames = start < 0 ? '' : stack.slice(start + error.message.length);
  return { code: errorCode(error), at: frames.match(/[\w.-]+:\d+:\d+(?=\)?$)/gm) ?? [] };
}
