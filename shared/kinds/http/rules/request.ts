import { REPOSITORY_ROUTE, wordpressRoute } from '../../../protocol/address.ts';
import { type Arg, isLiteral, join, prefixOf, show, textOf } from '../../../shell/arg.ts';
import { onlyFetches } from '../readers.ts';
import { HttpTarget } from '../target.ts';
import { accessOf, type Sender, type Way } from './access.ts';
import { batchedRequests } from './batch.ts';

/** One request, whichever client makes it. */
export interface Request extends Way {
  method: Arg;
  /** The URL, with its scheme. */
  url: Arg;
  /** A field of its body, as JSON unless it is a string: `null` if it has none of that name. */
  field?(name: string): string | null | undefined;
  /** The client has options that no rule knows, and that may lead it elsewhere. */
  strange?: boolean;
  /** A reason to show the user, if the method alone does not explain the change. */
  reason?: string;
}

/** Reports what a request changes on its server. */
export function judgeRequest(run: Sender, request: Request): void {
  const { url, headers } = request;
  const known = knownPart(url);
  const address = known !== undefined && URL.canParse(known) ? new URL(known) : undefined;
  const spoken = textOf(request.method)?.toUpperCase();
  const instead = overriding(headers, address);
  if (instead === undefined && onlyFetches(spoken === 'OPTIONS' ? 'GET' : (spoken ?? request.method), [url], headers))
    return;

  // WordPress edits by POST, and is the one server known to heed an override.
  const wordpress = address !== undefined && wordpressRoute(isLiteral(url) ? address.href : `${address.href}1`);
  const meant = instead ?? spoken;
  const { data: method } = HttpTarget.shape.method.safeParse(wordpress && meant === 'POST' ? 'PATCH' : meant);
  if (!method || (instead && !wordpress))
    run.opaque(`this request of ${run.program} may change something on the server`);
  if (!method && address && meant === 'POST') judgeBatch(run, request, address);
  if (!method) return;

  const reached = address && !request.strange && withBranch(address, request) && accessOf(run, address, request);
  if (!reached || !/^https?:/.test(reached.url)) {
    const why = request.strange ? 'options that no rule knows' : 'an address or credentials known only when it runs';
    run.gap('unresolved', `${run.program} sends ${method} with ${why}`, method === 'DELETE' && !run.textOnly);
    return;
  }
  const anyMember = !isLiteral(url);
  if (anyMember) run.opaque(`which of ${reached.url} ${run.program} changes is known only when it runs`);
  const target: HttpTarget = { method, ...reached, ...(anyMember && { anyMember }) };
  const hides = method === 'PATCH' ? hiding(address, request) : undefined;
  if (hides) target.hides = hides;
  const { reason = `${run.program} sends ${method} to` } = request;
  run.step({ kind: 'http', target, reason: `${reason} ${reached.url}${anyMember ? '*' : ''}` });
}

/** WordPress takes several requests in the body of one. */
function judgeBatch(run: Sender, request: Request, address: URL): void {
  for (const inner of batchedRequests(address, () => request.field?.('requests'))) {
    judgeRequest(run, { ...request, ...inner, field: undefined });
  }
}

function hiding(address: URL | undefined, { field }: Request): HttpTarget['hides'] {
  const [, , name, route] = REPOSITORY_ROUTE.exec(address?.pathname ?? '') ?? [];
  if (name === undefined || route || !field) return undefined;
  const values = [field('private'), field('visibility')];
  if (values.some((value) => /^(?:true|private|internal)$/.test(value ?? ''))) return 'surely';
  return values.includes(undefined) ? 'maybe' : undefined;
}

/** The address, or its collection if only its last name is not known, as in `$API/pages/$id`. */
function knownPart(url: Arg): string | undefined {
  if (isLiteral(url)) return url;
  const start = prefixOf(url);
  const rest = show(url)
    .slice(start.length)
    .replace(/\$\([^()]*\)|`[^`]*`/g, '');
  const isLast = show(url).startsWith(start) && !rest.includes('/');
  return isLast && /^\w+:\/\/[^/]+\/.*[^/]\/$/.test(start) ? start : undefined;
}

function overriding(headers: readonly Arg[], address: URL | undefined): string | undefined {
  const told = headers.map((line) => /^x-(?:http-)?method(?:-override)?:\s*(\w+)/i.exec(prefixOf(line))?.[1]);
  return (address?.searchParams.get('_method') ?? told.findLast(Boolean))?.toUpperCase();
}

/** A file of a repository is written on the branch that the body names, and read on the one that the query names. */
function withBranch(address: URL, { field }: Request): boolean {
  if (!REPOSITORY_ROUTE.exec(address.pathname)?.[3]?.startsWith('/contents/')) return true;
  const branch = field?.('new_branch') || field?.('branch');
  if (branch) address.searchParams.set('ref', branch);
  return branch !== undefined;
}

/** `field` for a body that is JSON. */
export function jsonField(body: () => string | null | undefined): NonNullable<Request['field']> {
  return (name) => {
    try {
      const value: unknown = JSON.parse(body() ?? '')[name];
      return typeof value === 'string' ? value : value === undefined || value === null ? null : JSON.stringify(value);
    } catch {
      return undefined;
    }
  };
}

/** An address with the scheme that a client gives it when it has none. */
export function withScheme(url: Arg, scheme = 'http'): Arg {
  const start = prefixOf(url);
  return /^[a-z][\w+.-]*:\//i.test(start) || (!isLiteral(url) && !start.includes('/'))
    ? url
    : join(`${scheme}://`, url);
}
