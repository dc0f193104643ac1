import { type Context, Hono } from 'hono';
import type * as z from 'zod';
import { describeIssues } from '../shared/protocol/parse.ts';
import { CONSOLE_PATHS, consoleFile } from './console/serve.ts';
import { Gate } from './http/auth.ts';
import { DEFAULT_MAX_BODY_BYTES, readJson } from './http/body.ts';
import { type Logged, logRequests } from './http/log.ts';
import { ownOriginOnly } from './http/loopback.ts';
import { problemResponse, refusalFor } from './http/problem.ts';
import type { Route } from './http/route.ts';
import { Refusal } from './refusal.ts';
import { ROUTES } from './routes/index.ts';
import { machineRoutes } from './routes/machine.ts';
import type { Service } from './service.ts';
import { BLOB_PATH } from './storage/blobs.ts';

/** The whole service, as a function from Request to Response. Any instance can answer any request. */
export function createApp(service: Service): Hono<Logged> {
  const app = new Hono<Logged>();
  const gate = new Gate(service);
  app.use(logRequests(service), async (context, next) => {
    await next();
    if (!context.res.headers.has('cache-control')) context.res.headers.set('cache-control', 'no-store');
    context.res.headers.set('x-content-type-options', 'nosniff');
  });
  if (service.loopback) app.use(ownOriginOnly(service.publicUrl));

  const routes = [...ROUTES, ...(service.machine ? machineRoutes(service.machine) : [])];
  for (const route of routes)
    app.on(route.method, pattern(route.path), (context) => answer(service, gate, route, context));
  for (const path of new Set(routes.map((route) => route.path)))
    app.all(pattern(path), () => refuseMethod(routes, path));

  app.on('GET', CONSOLE_PATHS, (context) => {
    context.set('route', 'console');
    return consoleFile(context.req.path);
  });

  // Loaded on demand: a hook's path through local mode has no use for the generator.
  app.get('/v1/openapi.json', async (context) => {
    context.set('route', 'openapi');
    gate.admitStranger(context.env?.address);
    return context.json((await import('./http/openapi.ts')).openApiDocument(routes));
  });

  const serveBlob = service.blobs.serve?.bind(service.blobs);
  if (serveBlob) {
    app.on(['GET', 'PUT'], `${BLOB_PATH}*`, (context) => {
      context.set('route', context.req.method === 'PUT' ? 'blobs.put' : 'blobs.get');
      return serveBlob(context.req.raw, service.now());
    });
  }

  app.notFound((context) => refuse(new Refusal('unknown-route', 'GET /v1/openapi.json lists the routes.'), context));
  app.onError(refuse);
  return app;
}

/** Authorises first, so that a stranger's body is never read. */
async function answer(service: Service, gate: Gate, route: Route, context: Context<Logged>): Promise<Response> {
  const request = context.req.raw;
  context.set('route', route.name);
  const caller = await gate.identify(route, request, context.env?.address);
  context.set('caller', caller);
  if (caller) await gate.admit(caller, route.access);

  const params = validate(route.params, context.req.param());
  const query = validate(route.query, context.req.query());
  const body =
    route.body && validate(route.body, await readJson(request, route.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES));
  const headers = new Headers();
  const reply = await route.handle({ service, caller, params, query, body, request, headers });
  if (route.bytes === 'reply') return reply as Response;
  return Response.json(reply, { status: route.status ?? 200, headers });
}

function validate(schema: z.ZodType | undefined, value: unknown): unknown {
  const result = schema?.safeParse(value);
  if (result?.error) throw new Refusal('invalid-request', describeIssues(result.error));
  return result?.data;
}

function refuse(error: Error, context: Context<Logged>): Response {
  const refusal = refusalFor(error);
  context.set('code', refusal.code);
  return problemResponse(refusal, context.var.requestId);
}

function refuseMethod(routes: Route[], path: string): never {
  const methods = routes.filter((route) => route.path === path).map(({ method }) => method.toUpperCase());
  throw new Refusal('method-not-allowed', `${path} takes ${methods.join(' or ')}.`, { allow: methods.join(', ') });
}

function pattern(path: string): string {
  return path.replaceAll(/\{(\w+)\}/g, ':$1');
}
