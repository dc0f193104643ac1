import { createCipheriv, createDecipheriv, createHash, createHmac } from 'node:crypto';
import { brotliCompressSync, brotliDecompressSync, constants, inflateSync } from 'node:zlib';
import { type Hash, VaultCipher } from '../../shared/format/cipher.ts';
import { concat } from '../../shared/format/primitives.ts';

const AES = 'aes-256-gcm';
const TAG_BYTES = 16;
const FASTEST = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } };

export function hashOf(chunk: Uint8Array): Hash {
  return createHash('sha256').update(chunk).digest('base64url');
}

/** A vault cipher built only on what both Node and workerd provide, so without a thread pool. */
export function cipherFor(vaultKey: Uint8Array): VaultCipher {
  return new VaultCipher(vaultKey, {
    random: (length) => crypto.getRandomValues(new Uint8Array(length)),
    hmacSha256: (key, message) => createHmac('sha256', key).update(message).digest(),
    encrypt(key, nonce, plain, associated) {
      const aes = createCipheriv(AES, key, nonce);
      aes.setAAD(associated);
      return [aes.update(concat(plain)), aes.final(), aes.getAuthTag()];
    },
    decrypt(key, nonce, sealed, associated) {
      const aes = createDecipheriv(AES, key, nonce, { authTagLength: TAG_BYTES });
      aes.setAAD(associated);
      aes.setAuthTag(sealed.subarray(-TAG_BYTES));
      return concat([aes.update(sealed.subarray(0, -TAG_BYTES)), aes.final()]);
    },
    brotli: async (plain) => brotliCompressSync(plain, FASTEST),
    unbrotli: async (compressed, maxOutputLength) => brotliDecompressSync(compressed, { maxOutputLength }),
    inflate: (compressed, maxOutputLength) => inflateSync(compressed, { maxOutputLength }),
  });
}
