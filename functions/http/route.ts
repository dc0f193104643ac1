import type * as z from 'zod';
import type { Role } from '../../shared/protocol/access/token.ts';
import type { Caller } from '../records/caller.ts';
import type { Service } from '../service.ts';

/** Who may use a route. A role is the minimum role required. The operator is in no organisation. */
export type Access = 'anyone' | 'operator' | Role;

/** A request that is authorised and parsed. */
export interface Exchange<Who extends Access, Params, Query, Body> {
  service: Service;
  caller: Who extends Role ? Caller : undefined;
  params: Params;
  query: Query;
  body: Body;
  request: Request;
  /** The reply's headers. */
  headers: Headers;
}

/** A route defines an API operation. Both the app's handler and the OpenAPI document are derived from it. */
export interface Route<
  Who extends Access = Access,
  Params = unknown,
  Query = unknown,
  Body = unknown,
  Reply = unknown,
> {
  /** The name of the SDK's method, such as `backups.commit`. */
  name: string;
  summary: string;
  method: 'get' | 'post' | 'put' | 'delete';
  /** The URL path, with parameters in braces. */
  path: string;
  access: Who;
  params?: z.ZodObject & z.ZodType<Params>;
  query?: z.ZodObject & z.ZodType<Query>;
  body?: z.ZodType<Body>;
  maxBodyBytes?: number;
  /** This side is bytes, not JSON: the handler reads the request itself, or returns the `Response`. */
  bytes?: 'request' | 'reply';
  status?: 200 | 201;
  reply: z.ZodType<Reply>;
  handle(exchange: Exchange<Who, Params, Query, Body>): NoInfer<Reply> | Promise<NoInfer<Reply>>;
}

/** Checks a handler against its route's schemas. */
export function route<Who extends Access, Params, Query, Body, Reply>(
  definition: Route<Who, Params, Query, Body, Reply>,
): Route {
  return definition as Route;
}
