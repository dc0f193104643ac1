/** What the format needs from a runtime. */
export interface Primitives {
  random(length: number): Uint8Array;
  hmacSha256(key: Uint8Array, message: Uint8Array | string): Uint8Array;
  /** AES-256-GCM. The 16-byte tag ends the result. */
  encrypt(key: Uint8Array, nonce: Uint8Array, plain: Uint8Array[], associated: Uint8Array): Uint8Array[];
  /** Throws unless the tag is right. */
  decrypt(key: Uint8Array, nonce: Uint8Array, sealed: Uint8Array, associated: Uint8Array): Uint8Array;
  brotli(plain: Uint8Array): Promise<Uint8Array>;
  /** Throws past `limit` bytes of output. */
  unbrotli(compressed: Uint8Array, limit: number): Promise<Uint8Array>;
  inflate(compressed: Uint8Array, limit: number): Uint8Array;
}

/** Stored bytes are not what was written, or are missing. */
export class Damaged extends Error {
  override readonly name = 'Damaged';
}

export const FORMAT_VERSION = 1;

export function checkVersion(version: unknown, what: string): void {
  if (version === FORMAT_VERSION) return;
  throw new Damaged(`${what} has format version ${version}: it is damaged, or a newer unregret wrote it`);
}

export function concat(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
