import { base64url, type CryptoKey } from 'jose';

const HMAC = { algorithm: { name: 'HMAC', hash: 'SHA-256', length: 256 }, usages: ['sign', 'verify'] } as const;
const AES = { algorithm: { name: 'AES-GCM', length: 256 }, usages: ['encrypt', 'decrypt'] } as const;
const PURPOSES = { token: HMAC, lease: HMAC, url: HMAC, voucher: HMAC, wrap: AES, seal: AES };
type Purpose = keyof typeof PURPOSES;

const encoder = new TextEncoder();

/** The keyring derives a key per purpose from the master secret. All that it signs or wraps carries the secret's id. */
export class Keyring {
  private constructor(
    readonly id: string,
    private readonly keys: Record<Purpose, CryptoKey>,
    /** Keyrings of the secrets being retired. They only verify and unwrap, and never sign or wrap anything new. */
    readonly older: readonly Keyring[],
  ) {}

  static async derive(secret: string, oldSecrets: readonly string[] = []): Promise<Keyring> {
    const master = await crypto.subtle.importKey('raw', encoder.encode(secret), 'HKDF', false, ['deriveBits']);
    const expand = (label: string, bits: number) => {
      const info = encoder.encode(`unregret/1/${label}`);
      return crypto.subtle.deriveBits({ name: 'HKDF', hash: 'SHA-256', salt: new Uint8Array(32), info }, master, bits);
    };
    const keys = await Promise.all(
      Object.entries(PURPOSES).map(async ([purpose, { algorithm, usages }]) => [
        purpose,
        await crypto.subtle.importKey('raw', await expand(purpose, 256), algorithm, false, [...usages]),
      ]),
    );
    const older = await Promise.all(oldSecrets.filter((old) => old !== secret).map((old) => Keyring.derive(old)));
    return new Keyring(base64url.encode(new Uint8Array(await expand('id', 48))), Object.fromEntries(keys), older);
  }

  /** The key for new signatures and encryption. */
  current(purpose: Purpose): CryptoKey {
    return this.keys[purpose];
  }

  /** The key derived from the secret with this id, if the service still has that secret. */
  find(purpose: Purpose, id: string | undefined): CryptoKey | undefined {
    return [this, ...this.older].find((keyring) => keyring.id === id)?.current(purpose);
  }

  /** A MAC over the fields, as `<key id>.<tag>`. */
  async sign(purpose: 'lease' | 'url' | 'voucher', fields: readonly string[]): Promise<string> {
    const tag = await crypto.subtle.sign('HMAC', this.current(purpose), encoder.encode(JSON.stringify(fields)));
    return `${this.id}.${base64url.encode(new Uint8Array(tag))}`;
  }

  async verify(purpose: 'lease' | 'url' | 'voucher', fields: readonly string[], mac: string): Promise<boolean> {
    const [, id, tag] = /^([\w-]+)\.([\w-]{43})$/.exec(mac) ?? [];
    const key = this.find(purpose, id);
    if (!key || !tag) return false;
    return crypto.subtle.verify('HMAC', key, base64url.decode(tag), encoder.encode(JSON.stringify(fields)));
  }
}
