import { isSecretName } from '../../../privacy/names.ts';
import type { Gap } from '../../../protocol/planning/gap.ts';
import type { ReadyPlan } from '../../../protocol/planning/plan.ts';
import type { Step } from '../../../protocol/planning/step.ts';
import type { PageRequest } from '../../../protocol/servers/browser.ts';
import { type HttpCredential, HttpTarget } from '../../http/target.ts';
import { withCommands } from '../../registry.ts';
import { gitea } from './gitea.ts';
import type { SiteRule, Variable } from './rule.ts';

/** The supported web applications. To add one, write a file and list it here. */
const SITES: readonly SiteRule[] = [gitea];

const PLAIN_HEADER = /^(?:accept|accept-language|origin|user-agent)$/;
/** Headers that describe one message and do not identify its sender. */
const PASSING_HEADER =
  /^(?::|content-|sec-|if-|proxy-|x-(?:http-)?method|(?:accept-encoding|cache-control|connection|host|idempotency-key|pragma|priority|range|referer)$)/;

/** What to save before a page's request, and the request's address as it may be shown. */
export function planRequest(request: PageRequest, variable: Variable): { plan: ReadyPlan; address: string } {
  const { address } = splitSecrets(request.url);
  const what = `${request.method} ${address}`;
  const meaning = SITES.map((site) => site(request, variable)).find(Boolean);
  if (meaning === 'nothing') return { address, plan: { status: 'ready', verdict: 'read-only', steps: [], gaps: [] } };

  const target = { page: splitSecrets(request.page).address, request: address };
  const steps: Step[] = [{ kind: 'page', target, tier: 2, reason: `the page that sent ${what}`, precaution: true }];
  const gaps: Gap[] = [];
  if (meaning === undefined) {
    const guess = sameAddress(request);
    if (guess)
      steps.unshift({ kind: 'http', target: guess, tier: 3, reason: `${what} may change it`, precaution: true });
    gaps.push({ code: 'opaque', message: `no rule knows what ${what} does`, blocking: false });
  } else if ('gap' in meaning) gaps.push(meaning.gap);
  else {
    steps.unshift(withCommands({ kind: 'http', target: meaning.like, tier: 2, reason: `${what} changes it` }));
    if (meaning.also) gaps.push(meaning.also);
  }
  return { address, plan: { status: 'ready', verdict: meaning ? 'known' : 'opaque', steps, gaps } };
}

/** What a script replaces or deletes can often be read at the same address, with the request's own credentials. */
function sameAddress({ method: sent, url, headers }: PageRequest): HttpTarget | undefined {
  const method = HttpTarget.shape.method.safeParse((headers['x-http-method-override'] ?? sent).toUpperCase()).data;
  if (method === undefined || !/^https?:/.test(url)) return undefined;
  const { address, secrets } = splitSecrets(url);
  const lasting = Object.entries(headers).filter(([name]) => !PASSING_HEADER.test(name));
  const credentials = lasting.flatMap(([name, value]): HttpCredential[] =>
    PLAIN_HEADER.test(name) ? [] : [{ as: 'header', name, value: [value] }],
  );
  const plain = lasting.flatMap(([name, value]) => (PLAIN_HEADER.test(name) ? `${name}: ${value}` : []));
  return { method, url: address, access: { headers: plain, credentials: [...credentials, ...secrets] } };
}

/** A fragment is dropped, for a sign-in often leaves its token there. */
function splitSecrets(text: string): { address: string; secrets: HttpCredential[] } {
  if (!/^https?:/.test(text) || !URL.canParse(text)) return { address: text.replace(/[,?#].*/s, ''), secrets: [] };
  const url = new URL(text);
  const named = [...url.searchParams].filter(([name]) => isSecretName(name));
  for (const [name] of named) url.searchParams.delete(name);
  const secrets = named.map(([name, value]): HttpCredential => ({ as: 'query', name, value: [value] }));
  return { address: url.origin + url.pathname + url.search, secrets };
}
