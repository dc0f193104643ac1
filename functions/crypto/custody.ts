import { CompactEncrypt, compactDecrypt, decodeProtectedHeader, exportJWK, generateKeyPair, type JWK } from 'jose';
import { KEY_AGREEMENT, keyIdOf, recipientOf, unwrapVaultKey } from '../../shared/format/envelope.ts';
import { type OrgKey, Point } from '../../shared/protocol/access/org-key.ts';
import { Refusal } from '../refusal.ts';
import type { Keyring } from './keyring.ts';

/** An organisation's key as stored. For a recovery kit's key, the private half is not stored. */
export interface StoredKey extends OrgKey {
  /** A JWE under the service's wrapping key. */
  wrappedPrivateKey?: string;
}

export async function generateOrgKey(keyring: Keyring): Promise<StoredKey> {
  const { privateKey } = await generateKeyPair(KEY_AGREEMENT, { crv: 'P-256', extractable: true });
  const jwk = await exportJWK(privateKey);
  const point = Point.parse(jwk);
  return { publicKey: { ...point, kid: await keyIdOf(point) }, wrappedPrivateKey: await wrapPrivateKey(keyring, jwk) };
}

/** The vault key inside an envelope, if it is for one of these keys and the service holds that key. */
export async function openEnvelope(
  keyring: Keyring,
  orgKeys: readonly StoredKey[],
  envelope: string,
): Promise<Uint8Array | undefined> {
  const recipient = recipientOf(envelope);
  const held = orgKeys.find(({ publicKey }) => publicKey.kid === recipient)?.wrappedPrivateKey;
  return held === undefined ? undefined : unwrapVaultKey(envelope, await unwrapPrivateKey(keyring, held));
}

export function wrapPrivateKey(keyring: Keyring, privateKey: JWK): Promise<string> {
  return new CompactEncrypt(new TextEncoder().encode(JSON.stringify(privateKey)))
    .setProtectedHeader({ alg: 'dir', enc: 'A256GCM', kid: keyring.id })
    .encrypt(keyring.current('wrap'));
}

export async function unwrapPrivateKey(keyring: Keyring, wrapped: string): Promise<JWK> {
  const wrappingKey = keyring.find('wrap', secretOf(wrapped));
  if (!wrappingKey) {
    throw new Refusal(
      'misconfigured',
      "The organisation's key was stored under another master secret. Set UNREGRET_OLD_SECRET to that one.",
    );
  }
  return JSON.parse(new TextDecoder().decode((await compactDecrypt(wrapped, wrappingKey)).plaintext));
}

/** The id of the master secret under which a private key is wrapped. */
export function secretOf(wrapped: string): string | undefined {
  return decodeProtectedHeader(wrapped).kid;
}
