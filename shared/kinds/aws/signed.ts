import type { RequestEffect } from '../../protocol/planning/effect.ts';
import type { Fact } from '../../protocol/planning/fact.ts';
import { credentialSources } from '../common/findings.ts';
import { referenceTo } from '../common/references.ts';
import type { Variables } from '../common/variables-target.ts';
import type { WatchedCall } from '../kind.ts';
import { readDotenv } from '../sql/dotenv.ts';
import type { AwsConnection } from './target.ts';

/** What a request with AWS's signature, version 4, says of itself. */
export interface Signature {
  keyId: string;
  region: string;
  service: string;
  token?: string;
}

const SCOPE = /^([^/]+)\/\d{8}\/([^/]*)\/([^/]+)\/aws4_request$/;

export function signatureOf({ url, headers }: RequestEffect): Signature | undefined {
  const { searchParams } = new URL(url);
  const inHeader = /^AWS4-\S+ .*?Credential=([^,\s]+)/.exec(headers.authorization ?? '')?.[1];
  const [, keyId, region = '', service = ''] = SCOPE.exec(inHeader ?? searchParams.get('X-Amz-Credential') ?? '') ?? [];
  const token = headers['x-amz-security-token'] ?? searchParams.get('X-Amz-Security-Token') ?? undefined;
  return keyId === undefined ? undefined : { keyId, region, service, token };
}

/** The connection that the request was made with. `endpoint` is absent for AWS itself. */
export function signedConnection(
  { awsSecret, cacert, insecure }: RequestEffect,
  { keyId, region, token }: Signature,
  endpoint: string | undefined,
  call: WatchedCall,
): AwsConnection {
  const sources = credentialSources(call);
  const kept = (value: string | undefined): Variables[string] =>
    value === undefined ? null : (referenceTo(sources, (held) => held === value) ?? { password: value });
  const secret = kept(awsSecret ?? secretBeside(keyId, call.facts));
  const isReference = secret !== null && !Object.hasOwn(secret as object, 'password');
  const variables: Variables = {
    // Keys are replaced in pairs, so the id is looked up again if its secret is.
    AWS_ACCESS_KEY_ID: (isReference && referenceTo([...sources, ...call.facts], (held) => held === keyId)) || keyId,
    AWS_SECRET_ACCESS_KEY: secret,
    AWS_SESSION_TOKEN: kept(token),
    AWS_SECURITY_TOKEN: null,
    AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'true',
  };
  return { region: region || undefined, endpoint, caBundle: cacert, insecure, keyId, variables };
}

/** The variables of the call and of each of its dotenv files. */
export function variableSets(facts: readonly Fact[]): ReadonlyMap<string, string>[] {
  const own = facts.flatMap((fact) => (fact.kind === 'env' && fact.value ? [[fact.name, fact.value] as const] : []));
  return [new Map(own), ...facts.flatMap((fact) => (fact.kind === 'file' && fact.value ? readDotenv(fact.value) : []))];
}

/** For a request that was signed out of the probe's sight. */
function secretBeside(keyId: string, facts: readonly Fact[]): string | undefined {
  return variableSets(facts)
    .find((set) => set.get('AWS_ACCESS_KEY_ID') === keyId)
    ?.get('AWS_SECRET_ACCESS_KEY');
}
