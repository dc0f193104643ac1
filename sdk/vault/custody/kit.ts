import { createECDH, hkdfSync, randomBytes } from 'node:crypto';
import type { JWK } from 'jose';
import { type Consent, signConsent } from '../../../shared/format/consent.ts';
import { keyIdOf, recipientOf, unwrapVaultKey } from '../../../shared/format/envelope.ts';
import { Point, type PublicKey } from '../../../shared/protocol/access/org-key.ts';

export const SEED_BYTES = 32;
const P256_ORDER = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n;

/** One key of an organisation under customer custody. Both of its key pairs come from one seed. */
export class KitKey {
  readonly #unwrapping: JWK;
  readonly #signing: JWK;
  readonly #seed: Uint8Array;

  private constructor(
    readonly id: string,
    secrets: { seed: Uint8Array; unwrapping: JWK; signing: JWK },
  ) {
    this.#seed = secrets.seed;
    this.#unwrapping = secrets.unwrapping;
    this.#signing = secrets.signing;
  }

  static async from(seed: Uint8Array = randomBytes(SEED_BYTES)): Promise<KitKey> {
    const [unwrapping, signing] = [derivePair(seed, 'unwrap'), derivePair(seed, 'sign')];
    return new KitKey(await keyIdOf(Point.parse(unwrapping), Point.parse(signing)), { seed, unwrapping, signing });
  }

  /** The public part, which is all that the service ever receives. */
  get publicHalf(): { publicKey: PublicKey; signer: Point } {
    return { publicKey: { ...Point.parse(this.#unwrapping), kid: this.id }, signer: Point.parse(this.#signing) };
  }

  get seed(): Uint8Array {
    return this.#seed;
  }

  open(envelope: string): Promise<Uint8Array | undefined> {
    return unwrapVaultKey(envelope, this.#unwrapping);
  }

  sign(consent: Consent): Promise<string> {
    return signConsent(consent, this.#signing);
  }
}

/** A recovery kit: its own key, and those of the kits that it replaced, so that the newest is the only one to keep. */
export class Kit {
  constructor(
    readonly file: string,
    readonly keys: readonly KitKey[],
  ) {}

  key(id: string | undefined): KitKey | undefined {
    return this.keys.find((key) => key.id === id);
  }

  keyFor(envelope: string): KitKey | undefined {
    return this.key(recipientOf(envelope));
  }

  async open(envelope: string): Promise<Uint8Array | undefined> {
    return this.keyFor(envelope)?.open(envelope);
  }
}

/** Derives 64 bits more than the curve order has, so that the modulo bias is negligible. */
function derivePair(seed: Uint8Array, purpose: string): JWK {
  const bits = Buffer.from(hkdfSync('sha256', seed, '', `unregret/1/kit/${purpose}`, 40));
  const scalar = (BigInt(`0x${bits.toString('hex')}`) % (P256_ORDER - 1n)) + 1n;
  const d = Buffer.from(scalar.toString(16).padStart(64, '0'), 'hex');
  const curve = createECDH('prime256v1');
  curve.setPrivateKey(d);
  const point = curve.getPublicKey();
  const encode = (bytes: Buffer): string => bytes.toString('base64url');
  return { kty: 'EC', crv: 'P-256', x: encode(point.subarray(1, 33)), y: encode(point.subarray(33)), d: encode(d) };
}
