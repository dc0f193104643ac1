import { hook, whenLoaded } from './hooks.ts';

const MOST_REMEMBERED = 4096;
const SIGNED = /Credential=([^/%]+).*?Signature=([\da-f]{64})/;

/**
 * A request to AWS names its access key, but a capture also needs the secret. Every client derives a signature from
 * `AWS4` and that secret by a chain of HMACs. Following the chain tells which secret signed which request.
 */
const secretOfDigest = new Map<string, string>();
const secretOfKey = new Map<string, string>();

export function watchSigning(): void {
  whenLoaded('crypto', (crypto) =>
    hook(crypto, 'createHmac', {
      after(hmac, [, key]) {
        if (typeof key !== 'string' && !ArrayBuffer.isView(key)) return;
        const bytes = Buffer.from(key as string);
        const first = bytes.toString('latin1', 0, 4) === 'AWS4';
        const secret = first ? bytes.toString('utf8', 4) : secretOfDigest.get(bytes.toString('hex'));
        if (secret === undefined) return;
        // A signing key is used all day, so each use renews it.
        if (!first) remember(bytes.toString('hex'), secret);
        hook(hmac, 'digest', {
          after: (digest, [encoding]) =>
            remember(Buffer.from(digest as string, encoding as BufferEncoding).toString('hex'), secret),
        });
      },
    }),
  );
}

function remember(digest: string, secret: string): void {
  secretOfDigest.delete(digest);
  secretOfDigest.set(digest, secret);
  if (secretOfDigest.size > MOST_REMEMBERED) secretOfDigest.delete(secretOfDigest.keys().next().value as string);
}

/** The secret behind the signature in an `Authorization` header or a presigned URL, if this thread made it. */
export function secretOf(signed: string): string | undefined {
  const [, id, signature = ''] = SIGNED.exec(signed) ?? [];
  const secret = secretOfDigest.get(signature);
  if (id !== undefined && secret !== undefined) secretOfKey.set(id, secret);
  return secretOfKey.get(id ?? '');
}
