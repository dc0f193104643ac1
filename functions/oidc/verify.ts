import { createRemoteJWKSet, decodeJwt, errors, type JWTVerifyGetKey, jwtVerify } from 'jose';
import * as z from 'zod';
import { isSecureUrl } from '../../shared/protocol/access/trust.ts';
import { Refusal } from '../refusal.ts';
import { HOUR, type Service } from '../service.ts';
import type { OidcClaims } from './match.ts';

const TIMEOUT_MILLISECONDS = 5000;
const CLOCK_TOLERANCE_SECONDS = 60;
const MOST_ISSUERS = 1000;
const ALGORITHMS = ['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => family + bits));

const Discovery = z.object({ issuer: z.string(), jwks_uri: z.string().refine(isSecureUrl) });

/** Public keys, by issuer. jose fetches a set again when it is ten minutes old, or lacks a token's key. */
const known = new Map<string, { keys: JWTVerifyGetKey; discoveredAt: number }>();

/** Verifies a token from one of these issuers and returns its claims. No other issuer is ever contacted. */
export async function verifyOidcToken(service: Service, token: string, issuers: string[]): Promise<OidcClaims> {
  const named = issuerNamedBy(token);
  const issuer = issuers.find((trusted) => trusted === named);
  if (!issuer) throw new Refusal('not-trusted', `No trust rule has the issuer ${named}. Ask an admin to add one.`);
  try {
    const { payload } = await jwtVerify(token, await keysOf(issuer), {
      issuer,
      algorithms: [...ALGORITHMS, 'EdDSA', 'Ed25519'],
      requiredClaims: ['sub', 'aud', 'exp'],
      currentDate: new Date(service.now()),
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    });
    return payload;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (error instanceof errors.JWTExpired) throw new Refusal('not-trusted', 'The OIDC token has expired.');
    if (isTokensFault(error)) throw new Refusal('not-trusted', `The OIDC token is not valid: ${error.message}.`);
    throw unavailable(issuer, 'its keys could not be fetched');
  }
}

function issuerNamedBy(token: string): string {
  try {
    return String(decodeJwt(token).iss).slice(0, 512);
  } catch {
    throw new Refusal('not-trusted', 'The OIDC token is not a JWT.');
  }
}

async function keysOf(issuer: string): Promise<JWTVerifyGetKey> {
  const cached = known.get(issuer);
  if (cached && Date.now() - cached.discoveredAt < HOUR) return cached.keys;
  const response = await fetch(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, {
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
  });
  const { data } = Discovery.safeParse(await response.json().catch(() => undefined));
  if (data?.issuer !== issuer) throw unavailable(issuer, 'it has no discovery document under exactly that name');
  const keys = createRemoteJWKSet(new URL(data.jwks_uri), { timeoutDuration: TIMEOUT_MILLISECONDS });
  if (known.size >= MOST_ISSUERS) known.clear();
  known.set(issuer, { keys, discoveredAt: Date.now() });
  return keys;
}

/** jose reports a key set that does not arrive with its base class, or with one of these two. */
function isTokensFault(error: unknown): error is Error {
  const ofKeySet = ['ERR_JOSE_GENERIC', 'ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID'];
  return error instanceof errors.JOSEError && !ofKeySet.includes(error.code);
}

function unavailable(issuer: string, reason: string): Refusal {
  const detail = `The service cannot check tokens from ${issuer}: ${reason}.`;
  return new Refusal('provider-unavailable', detail, { 'retry-after': '1' });
}
