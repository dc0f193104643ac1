import * as z from 'zod';
import { RandomId } from '../ids.ts';

export const MAX_REWRAPS_A_REQUEST = 10;

export const Custody = z.enum(['managed', 'customer']);
export type Custody = z.infer<typeof Custody>;

export const KeyId = z.string().regex(/^[0-9a-f]{32}$/, 'must be 32 hexadecimal digits');
export const WrappedKey = z.string().max(4096).meta({
  description: "The 32-byte vault key as a compact JWE (ECDH-ES+A256KW, A256GCM) with the organisation key's `kid`.",
});

const Coordinate = z.string().regex(/^[\w-]{43}$/, 'must be 32 bytes in base64url');
const Signature = z.string().regex(/^[\w-]{86}$/, 'must be 64 bytes in base64url');

export const Point = z.object({ kty: z.literal('EC'), crv: z.literal('P-256'), x: Coordinate, y: Coordinate });
export type Point = z.infer<typeof Point>;

export const PublicKey = Point.extend({ kid: KeyId }).meta({
  id: 'PublicKey',
  description: 'The JWK to which vault keys are wrapped.',
});
export type PublicKey = z.infer<typeof PublicKey>;

/** The public half of one of an organisation's keys. It is a recovery kit's exactly when it has a signer. */
export const OrgKey = z
  .object({
    publicKey: PublicKey,
    signer: Point.optional().meta({ description: 'Checks what the recovery kit signs. `kid` covers it.' }),
    handover: z
      .object({ to: KeyId.or(z.literal('managed')), signature: Signature })
      .optional()
      .meta({ description: "The kit's consent to what came after it." }),
  })
  .meta({ id: 'OrgKey' });
export type OrgKey = z.infer<typeof OrgKey>;

export const KeyChange = z
  .strictObject({
    from: KeyId.meta({ description: 'The current key. If it is another, nothing is changed.' }),
    to: z
      .object({ publicKey: PublicKey, signer: Point })
      .optional()
      .meta({ description: "A recovery kit's public half. Without one, the service makes a key and holds it." }),
    signature: Signature.optional().meta({
      description: "Under customer custody: the current kit's, on the handover.",
    }),
  })
  .meta({ id: 'KeyChange' });
export type KeyChange = z.infer<typeof KeyChange>;

export const Settled = z
  .object({
    settled: z.boolean().meta({ description: 'The service holds no earlier key. Until then, ask again.' }),
  })
  .meta({ id: 'Settled' });
export type Settled = z.infer<typeof Settled>;

export const Rewrap = z.object({
  id: RandomId,
  wrappedKey: WrappedKey,
  signature: Signature.meta({ description: 'By the kit to which the vault is wrapped now.' }),
});
export type Rewrap = z.infer<typeof Rewrap>;

export const Rewraps = z.object({ vaults: z.array(Rewrap).min(1).max(MAX_REWRAPS_A_REQUEST) }).meta({ id: 'Rewraps' });
