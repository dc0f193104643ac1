import { createCipheriv, createDecipheriv, createHmac, hash, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import type { Hash } from '../../shared/format/cipher.ts';
import type { Primitives } from '../../shared/format/primitives.ts';

const TAG_BYTES = 16;
/** Below this size, using the thread pool costs more than the work itself. */
const SMALL_BYTES = 64 << 10;

const compress = promisify(zlib.brotliCompress);
const decompress = promisify(zlib.brotliDecompress);

export function hashOf(data: Uint8Array | string): Hash {
  return hash('sha256', data, 'base64url');
}

/** Synchronous primitives, for a thread that has nothing else to do meanwhile. */
export const blockingPrimitives: Primitives = {
  random: randomBytes,
  hmacSha256: (key, message) => createHmac('sha256', key).update(message).digest(),

  encrypt(key, nonce, plain, associated) {
    const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(associated);
    return [...plain.map((part) => cipher.update(part)), cipher.final(), cipher.getAuthTag()];
  },

  decrypt(key, nonce, sealed, associated) {
    const decipher = createDecipheriv('aes-256-gcm', key, nonce, { authTagLength: TAG_BYTES });
    decipher.setAAD(associated).setAuthTag(sealed.subarray(-TAG_BYTES));
    const plain = decipher.update(sealed.subarray(0, -TAG_BYTES));
    decipher.final();
    return plain;
  },

  brotli: async (plain) => zlib.brotliCompressSync(plain, compressing(plain)),
  unbrotli: async (compressed, limit) => zlib.brotliDecompressSync(compressed, expanding(compressed, limit)),
  inflate: (compressed, maxOutputLength) => zlib.inflateSync(compressed, { maxOutputLength }),
};

export const primitives: Primitives = {
  ...blockingPrimitives,
  brotli: (plain) =>
    plain.length < SMALL_BYTES ? blockingPrimitives.brotli(plain) : compress(plain, compressing(plain)),
  unbrotli: (compressed, limit) =>
    compressed.length < SMALL_BYTES
      ? blockingPrimitives.unbrotli(compressed, limit)
      : decompress(compressed, expanding(compressed, limit)),
};

// Fit `chunkSize` to the output: too small a buffer causes a copy, and too large a one makes garbage.

function compressing({ length }: Uint8Array): zlib.BrotliOptions {
  return { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 1 }, chunkSize: length + 64 };
}

function expanding({ length }: Uint8Array, maxOutputLength: number): zlib.BrotliOptions {
  return { maxOutputLength, chunkSize: Math.min(length * 4, length * 2 + (1 << 20)) + 64 };
}
