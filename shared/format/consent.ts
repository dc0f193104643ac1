import { base64url, type JWK } from 'jose';
import type { Point } from '../protocol/access/org-key.ts';

/** What a recovery kit signs. Under customer custody no key changes without one of these, whoever has a token. */
export type Consent =
  [act: 'handover', org: string, to: string] | [act: 'rewrap', org: string, vault: string, wrappedKey: string];

const ECDSA = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

export async function signConsent(consent: Consent, signingKey: JWK): Promise<string> {
  const key = await crypto.subtle.importKey('jwk', signingKey, ECDSA, false, ['sign']);
  return base64url.encode(new Uint8Array(await crypto.subtle.sign(ECDSA, key, bytesOf(consent))));
}

export async function verifyConsent(consent: Consent, signature: string, signer: Point): Promise<boolean> {
  const key = await crypto.subtle.importKey('jwk', signer, ECDSA, false, ['verify']);
  return crypto.subtle.verify(ECDSA, key, base64url.decode(signature), bytesOf(consent));
}

export function isOnCurve(point: Point): Promise<boolean> {
  return crypto.subtle.importKey('jwk', point, ECDSA, false, ['verify']).then(
    () => true,
    () => false,
  );
}

function bytesOf(consent: Consent): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(['unregret/1/consent', ...consent]));
}
