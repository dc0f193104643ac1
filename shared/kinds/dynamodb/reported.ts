import type { Effect } from '../../protocol/planning/effect.ts';
import { fieldOf, type Parameters } from '../aws/parameters.ts';
import { signatureOf, signedConnection } from '../aws/signed.ts';
import { planRequest } from '../common/findings.ts';
import type { Planned, WatchedCall } from '../kind.ts';
import { judgeOperation, READS } from './rules.ts';

/** AWS's usual endpoints: that of a region, and that of one account in it. */
const AT_AWS = /^(?:dynamodb|\d+\.ddb)\.[a-z\d-]+\.amazonaws\.com(?:\.cn)?$/;

/** A watched program's signed request, judged as `aws dynamodb` would be. */
export function reported(effect: Effect, call: WatchedCall): Planned | undefined {
  const signature = effect.does === 'request' ? signatureOf(effect) : undefined;
  if (effect.does !== 'request' || signature?.service !== 'dynamodb') return undefined;
  const [, action = ''] = effect.headers['x-amz-target']?.split('.') ?? [];
  const operation = action.replace(/\B[A-Z]/g, '-$&').toLowerCase();
  const { host, origin, pathname } = new URL(effect.url);
  const connect = () => signedConnection(effect, signature, AT_AWS.test(host) ? undefined : origin + pathname, call);
  const removes = operation.startsWith('delete-') || /"Delete(?:Request)?"\s*:/.test(effect.body ?? '');
  return planRequest(effect, removes, (findings) => {
    const name = `a program's ${action}`;
    if (!READS.test(operation))
      judgeOperation(findings, { name, operation, parameters: fieldsIn(effect.body), connect });
  });
}

function fieldsIn(body = ''): Parameters {
  let document: unknown;
  try {
    document = JSON.parse(body);
  } catch {}
  const structure = (name: string): unknown => fieldOf(document, name);
  const text = (name: string): string | undefined => [structure(name)].find((value) => typeof value === 'string');
  return { text, structure, operands: [] };
}
