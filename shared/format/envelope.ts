import { CompactEncrypt, compactDecrypt, decodeProtectedHeader, importJWK, type JWK } from 'jose';
import type { Point, PublicKey } from '../protocol/access/org-key.ts';

/** A vault key travels and rests in an envelope: a compact JWE to one of the organisation's keys. */

export const KEY_AGREEMENT = 'ECDH-ES+A256KW';
const CONTENT_ENCRYPTION = 'A256GCM';
const VAULT_KEY_BYTES = 32;
/** The header, then a wrapped content key, a nonce, 32 bytes and a tag. */
const SHAPE = /^[\w-]+\.[\w-]{54}\.[\w-]{16}\.[\w-]{43}\.[\w-]{22}$/;

/** The id also hashes the signer, so a recovery kit's key id can never name a key that the service holds. */
export async function keyIdOf(key: Point, signer?: Point): Promise<string> {
  const text = JSON.stringify(['unregret/1/key', key.x, key.y, signer?.x, signer?.y]);
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)));
  return Array.from(digest.subarray(0, 16), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export async function wrapVaultKey(vaultKey: Uint8Array, publicKey: PublicKey): Promise<string> {
  return new CompactEncrypt(vaultKey)
    .setProtectedHeader({ alg: KEY_AGREEMENT, enc: CONTENT_ENCRYPTION, kid: publicKey.kid })
    .encrypt(await importJWK(publicKey, KEY_AGREEMENT));
}

/** The vault key inside, or nothing if this is not a vault key wrapped to this private key. */
export async function unwrapVaultKey(envelope: string, privateKey: JWK): Promise<Uint8Array | undefined> {
  const opened = await compactDecrypt(envelope, await importJWK(privateKey, KEY_AGREEMENT), {
    keyManagementAlgorithms: [KEY_AGREEMENT],
    contentEncryptionAlgorithms: [CONTENT_ENCRYPTION],
    maxDecompressedLength: 0,
  }).catch(() => undefined);
  return opened?.plaintext.length === VAULT_KEY_BYTES ? opened.plaintext : undefined;
}

/** The id of the key that an envelope says it is for, or nothing if it does not have an envelope's shape. */
export function recipientOf(envelope: string): string | undefined {
  if (!SHAPE.test(envelope)) return undefined;
  try {
    const { alg, enc, kid } = decodeProtectedHeader(envelope);
    return alg === KEY_AGREEMENT && enc === CONTENT_ENCRYPTION && typeof kid === 'string' ? kid : undefined;
  } catch {
    return undefined;
  }
}
