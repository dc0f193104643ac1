import type { webcrypto } from 'node:crypto';
import { concat, Damaged, FORMAT_VERSION } from '../../../shared/format/primitives.ts';
import type { OrgKey, PublicKey } from '../../../shared/protocol/access/org-key.ts';
import { bytesOf } from './machine.ts';

/** The boxes and the key envelope of docs/internals/format.md, on WebCrypto. */

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** The one codec that the web platform has. */
const ZLIB = 2;
const KEY_AGREEMENT = 'ECDH-ES+A256KW';

const utf8 = (text: string): Uint8Array => new TextEncoder().encode(text);
export const random = (length: number): Uint8Array => crypto.getRandomValues(new Uint8Array(length));
export const hex = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
export const base64 = (bytes: Uint8Array): string =>
  btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
export const fromBase64 = (text: string): Uint8Array => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
export const base64url = (bytes: Uint8Array): string =>
  base64(bytes).replace(/[=+/]/g, (sign) => ({ '+': '-', '/': '_' })[sign] ?? '');

export function uint32(value: number): Uint8Array {
  return Uint8Array.of(value >>> 24, value >>> 16, value >>> 8, value);
}

export async function sha256(data: Uint8Array | string): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.digest('SHA-256', typeof data === 'string' ? utf8(data) : data));
}

function keyFor(use: webcrypto.KeyUsage, key: Uint8Array, name: string): Promise<webcrypto.CryptoKey> {
  return crypto.subtle.importKey('raw', key, { name, hash: 'SHA-256' }, true, [use]);
}

export async function hmac(key: Uint8Array, message: string): Promise<Uint8Array> {
  const imported = await keyFor('sign', key, 'HMAC');
  return new Uint8Array(await crypto.subtle.sign('HMAC', imported, utf8(message)));
}

async function aes(
  way: 'encrypt' | 'decrypt',
  key: Uint8Array,
  iv: Uint8Array,
  place: string,
  data: Uint8Array,
): Promise<Uint8Array> {
  const imported = await keyFor(way, key, 'AES-GCM');
  return new Uint8Array(await crypto.subtle[way]({ name: 'AES-GCM', iv, additionalData: utf8(place) }, imported, data));
}

function through(stream: CompressionStream | DecompressionStream, data: Uint8Array): Promise<Uint8Array> {
  return bytesOf(new Blob([data]).stream().pipeThrough(stream));
}

export async function sealBox(key: Uint8Array, place: string, plain: Uint8Array): Promise<Uint8Array> {
  const body = [Uint8Array.of(ZLIB), await through(new CompressionStream('deflate'), plain)];
  const nonce = random(NONCE_BYTES);
  return concat([Uint8Array.of(FORMAT_VERSION), nonce, await aes('encrypt', key, nonce, place, concat(body))]);
}

export async function openBox(key: Uint8Array, place: string, box: Uint8Array): Promise<Uint8Array> {
  const body = await aes('decrypt', key, box.subarray(1, 1 + NONCE_BYTES), place, box.subarray(1 + NONCE_BYTES)).catch(
    () => {
      throw new Damaged(`a stored ${place} is damaged`);
    },
  );
  return through(new DecompressionStream('deflate'), body.subarray(1));
}

/** A key's id covers its signer, so a recovery kit's id cannot name a key that the service holds. */
export async function keyIdOf({ publicKey: { x, y }, signer }: OrgKey): Promise<string> {
  return hex(await sha256(JSON.stringify(['unregret/1/key', x, y, signer?.x, signer?.y]))).slice(0, 32);
}

/** A compact JWE of the vault key, by RFC 7518, section 4.6. */
export async function wrapKey(vaultKey: Uint8Array, { kid, kty, crv, x, y }: PublicKey): Promise<string> {
  const { subtle } = crypto;
  const curve = { name: 'ECDH', namedCurve: 'P-256' };
  const own = await subtle.generateKey(curve, true, ['deriveBits']);
  const theirs = await subtle.importKey('jwk', { kty, crv, x, y }, curve, false, []);
  const secret = new Uint8Array(await subtle.deriveBits({ name: 'ECDH', public: theirs }, own.privateKey, 256));
  const about = [uint32(KEY_AGREEMENT.length), utf8(KEY_AGREEMENT), uint32(0), uint32(0), uint32(256)];
  const wrapping = await keyFor('wrapKey', await sha256(concat([uint32(1), secret, ...about])), 'AES-KW');
  const [contentKey, nonce] = [random(32), random(NONCE_BYTES)];
  const wrapped = await subtle.wrapKey('raw', await keyFor('encrypt', contentKey, 'AES-GCM'), wrapping, 'AES-KW');
  const point = await subtle.exportKey('jwk', own.publicKey);
  const epk = { kty, crv, x: point.x, y: point.y };
  const header = base64url(utf8(JSON.stringify({ alg: KEY_AGREEMENT, enc: 'A256GCM', kid, epk })));
  const sealed = await aes('encrypt', contentKey, nonce, header, vaultKey);
  const parts = [new Uint8Array(wrapped), nonce, sealed.subarray(0, -TAG_BYTES), sealed.subarray(-TAG_BYTES)];
  return [header, ...parts.map(base64url)].join('.');
}
