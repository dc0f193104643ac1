import { findSecrets } from '../../../privacy/detect.ts';
import { isSecretName } from '../../../privacy/names.ts';
import { decoded } from '../../../protocol/address.ts';
import { type Arg, isLiteral, prefixOf, show, unknown } from '../../../shell/arg.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import type { Findings } from '../../common/findings.ts';
import type { HttpAccess, HttpCredential, TransportOption } from '../target.ts';
import { secretParts } from './credentials.ts';

/** How a client is told to reach its server, in curl's terms. */
export interface Way {
  headers: readonly Arg[];
  /** Headers that count as credentials, besides those that look like one. */
  confidential?: RegExp;
  login?: Arg;
  proxyLogin?: Arg;
  transport?: readonly (readonly [option: TransportOption, value?: Arg])[];
  /** Credentials that the client finds by itself. A header or a login of the call's takes their place. */
  ambient?: HttpCredential;
}

/** What the rules for HTTP need of a client's run. A watched program has no command line, and gives only this. */
export type Sender = Pick<Invocation, 'program' | 'facts' | 'assigned' | 'textOnly' | 'resolve'> & Findings;

/** Request-specific headers, which would be wrong on another request. */
const OF_THE_REQUEST =
  /^(?:content-(?!type)|if-|x-(?:http-)?method|(?:x-)?(?:idempotency-key|request-id)$|(?:expect|prefer|range|accept-encoding|transfer-encoding)$)/i;
const FILES: readonly string[] = ['cacert', 'capath', 'cert', 'key', 'unix-socket', 'netrc-file', 'cookie'];
const GH_TOKEN = /^"?(Authorization): (\w+ )\$\(gh auth token\)"?$/i;

/** The URL without its credentials, and how to access it. Undefined if any of that is known only at run time. */
export function accessOf(run: Sender, address: URL, way: Way): { url: string; access: HttpAccess } | undefined {
  const headers: string[] = [];
  const credentials: HttpCredential[] = [];
  const add = (as: HttpCredential['as'], secret: string, name?: string): void => {
    credentials.push({ as, ...(name !== undefined && { name }), value: secretParts(secret, run.facts) });
  };

  for (const line of way.headers) {
    if (OF_THE_REQUEST.test(prefixOf(line).split(':')[0] ?? '')) continue;
    if (!isLiteral(line)) {
      const [, name, scheme = ''] = GH_TOKEN.exec(show(line)) ?? [];
      if (name === undefined) return undefined;
      credentials.push({ as: 'header', name, value: [scheme, { gh: 'github.com' }] });
      continue;
    }
    const [, name = '', value = ''] = /^([^:]*):\s*(.*)$/s.exec(line.trim()) ?? [];
    const inEnvironment = secretParts(value, run.facts).some(
      (part) => typeof part === 'object' && 'variable' in part && isSecretName(part.variable),
    );
    const isNamed = isSecretName(name) || way.confidential?.test(name);
    if (value !== '' && (isNamed || inEnvironment || findSecrets(value).length > 0)) add('header', value, name);
    else headers.push(line.trim());
  }

  const { login = loginIn(address), proxyLogin } = way;
  for (const [as, given] of [
    ['login', login],
    ['proxy-login', proxyLogin],
  ] as const) {
    // Without a colon, curl asks for the password.
    if (given !== undefined && !(isLiteral(given) && given.includes(':'))) return undefined;
    if (given !== undefined) add(as, given);
  }

  const transport: NonNullable<HttpAccess['transport']> = [];
  for (const [option, given] of [...assignedTransport(run, address), ...(way.transport ?? [])]) {
    const value = given === undefined || !FILES.includes(option) ? given : run.resolve(given);
    if (given !== undefined && !isLiteral(value)) return undefined;
    const [, scheme = '', proxyUser, host] =
      (option === 'proxy' && /^(\w+:\/\/)?(.*)@(.*)$/.exec(value as string)) || [];
    if (proxyUser !== undefined) add('proxy-login', decoded(proxyUser));
    transport.push(isLiteral(value) ? { option, value: host === undefined ? value : scheme + host } : { option });
  }

  const query = address.search
    .slice(1)
    .split('&')
    .filter((pair) => {
      const [, name = pair, value] = /^([^=]*)=(.+)$/s.exec(pair) ?? [];
      const secret = value !== undefined && (isSecretName(decoded(name)) || findSecrets(`?${pair}`).length > 0);
      if (secret) add('query', value, name);
      return !secret && pair !== '' && name !== '_method';
    });

  const named = credentials.some(({ as, name }) => as === 'login' || name?.toLowerCase() === 'authorization');
  if (way.ambient && !named) credentials.push(way.ambient);
  const access = Object.entries({ headers, credentials, transport }).filter(([, list]) => list.length > 0);
  const url = `${address.origin}${address.pathname}${query.length > 0 ? `?${query.join('&')}` : ''}`;
  return { url, access: Object.fromEntries(access) };
}

function loginIn({ username, password }: URL): string | undefined {
  return username || password ? `${decoded(username)}:${decoded(password)}` : undefined;
}

/** Proxy and CA settings from variables that the call sets. The capture inherits the agent's own variables. */
function assignedTransport({ assigned }: Sender, { protocol }: URL): NonNullable<Way['transport']> {
  const names: [TransportOption, RegExp][] = [
    ['proxy', new RegExp(`^(?:${protocol.slice(0, -1)}|all)_proxy$`, 'i')],
    ['noproxy', /^no_proxy$/i],
    ['cacert', /^(?:CURL_CA_BUNDLE|REQUESTS_CA_BUNDLE|SSL_CERT_FILE)$/],
  ];
  return [...assigned].flatMap(([name, value]) => {
    const [option] = names.find(([, pattern]) => pattern.test(name)) ?? [];
    if (option === undefined || (option === 'cacert' && value === null)) return [];
    return [[option, value === undefined ? unknown(name) : (value ?? '')] as const];
  });
}
