import type { Effect, RequestEffect } from '../../protocol/planning/effect.ts';
import type { Fact } from '../../protocol/planning/fact.ts';
import { signatureOf } from '../aws/signed.ts';
import { credentialSources, planRequest } from '../common/findings.ts';
import type { Planned, WatchedCall } from '../kind.ts';
import type { Way } from './rules/access.ts';
import { jsonField, judgeRequest } from './rules/request.ts';

/** Headers of the connection, or of one request's trace. */
const PASSING = /^(?:host|connection|keep-alive|te|upgrade|date|proxy-.*|trace(?:parent|state)|baggage|sentry-trace)$/;
/** Nobody has seen a program's headers, so any that is not a usual one may hold a secret. */
const UNUSUAL = /^(?!accept|content-|sec-|(?:user-agent|origin|cache-control|.*-version)$)/;
/** Such a URL is good for one method only. */
const PRESIGNED = /[?&](?:x-goog-signature|signature|sig)=/i;
/** A PUT that asks a cloud machine's own metadata service for a token, and npm's audit. */
const CHANGES_NOTHING = /^http:\/\/(?:169\.254\.\d+\.\d+|\[fd00:ec2::254\])[:/]|\/-\/npm\/v1\/security\//;

/** A watched program's own request, judged as curl's would be. */
export function reported(effect: Effect, call: WatchedCall): Planned | undefined {
  if (effect.does !== 'request') return undefined;
  const { method, url, headers, body } = effect;
  const { service } = signatureOf(effect) ?? {};
  if (service === 's3' || service === 'dynamodb') return undefined;
  return planRequest(effect, method === 'DELETE', (findings) => {
    if (CHANGES_NOTHING.test(url)) return;
    if (service !== undefined || PRESIGNED.test(url)) {
      if (method !== 'GET') findings.opaque('its signature holds for no other request');
      return;
    }
    const facts = credentialSources(call);
    const sender = { program: 'a program', facts, assigned: new Map(), textOnly: false, resolve: String, ...findings };
    const field = body === '' ? () => null : jsonField(() => body);
    judgeRequest(sender, { method, url, field, ...identityOf(headers), transport: transportOf(effect, call.facts) });
  });
}

/** A basic login is decoded, so that its password can be found in a variable. */
function identityOf(headers: RequestEffect['headers']): Pick<Way, 'headers' | 'confidential' | 'login'> {
  const [, encoded = ''] =
    /^Basic ((?:[\dA-Z+/]{4})*(?:[\dA-Z+/]{2}==|[\dA-Z+/]{3}=)?)$/i.exec(headers.authorization ?? '') ?? [];
  const login = /^[ -9;-~]*:[ -~]*$/.exec(atob(encoded))?.[0];
  const kept = Object.entries(headers).filter(([name]) => !PASSING.test(name) && !(login && name === 'authorization'));
  return { headers: kept.map((pair) => pair.join(': ')), confidential: UNUSUAL, login };
}

function transportOf(effect: RequestEffect, facts: readonly Fact[]): Way['transport'] {
  const { address, rerouted, proxy, insecure, cacert, cert, key } = effect;
  // curl would heed the agent's variables, which the program may not have.
  const proxyIsSet = facts.some((fact) => fact.kind === 'env' && /^(?:https?|all)_proxy$/i.test(fact.name));
  const server = address && 'host' in address && `${address.host.replace(/.*:.*/, '[$&]')}:${address.port}`;
  const values = [
    ['unix-socket', address && 'socket' in address && address.socket],
    ['connect-to', rerouted && server && `::${server}`],
    ['proxy', proxy],
    ['noproxy', proxyIsSet && address && !proxy && '*'],
    ['cacert', cacert],
    ['cert', cert],
    ['key', key],
  ] as const;
  return [
    ...(insecure ? [['insecure'] as const] : []),
    ...values.flatMap(([option, value]) => (value ? [[option, value] as const] : [])),
  ];
}
