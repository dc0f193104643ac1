import { decodeProtectedHeader, EncryptJWT, jwtDecrypt } from 'jose';
import type { Keyring } from './keyring.ts';

/** Encrypts a JSON value for the service itself. `audience` names its type and owner, and is needed to decrypt it. */
export function seal(keyring: Keyring, audience: string, value: unknown, expiresAt?: number): Promise<string> {
  const box = new EncryptJWT({ value }).setProtectedHeader({ alg: 'dir', enc: 'A256GCM', kid: keyring.id });
  if (expiresAt !== undefined) box.setExpirationTime(new Date(expiresAt));
  return box.setAudience(audience).encrypt(keyring.current('seal'));
}

/**
 * Decrypts a sealed value. `undefined` if it was altered, has expired, has another audience, or is under a secret that
 * the service does not have.
 */
export async function unseal<Value>(
  keyring: Keyring,
  audience: string,
  sealed: string,
  now: number,
): Promise<Value | undefined> {
  try {
    const key = keyring.find('seal', decodeProtectedHeader(sealed).kid);
    const opened = key && (await jwtDecrypt<{ value: Value }>(sealed, key, { audience, currentDate: new Date(now) }));
    return opened?.payload.value;
  } catch {
    return undefined;
  }
}
