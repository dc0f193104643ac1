import * as z from 'zod';
import { RandomId, Time } from '../ids.ts';

export const MAX_PACK_BYTES = 24 << 20;
/** Small enough that one request stays within a Worker's subrequest limit. */
export const MAX_LEASES_A_REQUEST = 10;
export const LEASE_MILLISECONDS = 7 * 86_400_000;

export const NewPack = z
  .object({
    id: RandomId,
    vault: RandomId,
    size: z.int().min(1).max(MAX_PACK_BYTES),
    sha256: z.base64().length(44),
    indexSize: z
      .int()
      .min(1)
      .max(MAX_PACK_BYTES)
      .meta({ description: 'The encrypted index is the last so many bytes.' }),
  })
  .meta({ id: 'NewPack' });
export type NewPack = z.infer<typeof NewPack>;

/** PUT the pack to `url` with these headers. 412 means that an earlier attempt already stored it. */
export const Upload = z.object({ url: z.url(), headers: z.record(z.string(), z.string()) }).meta({ id: 'Upload' });
export type Upload = z.infer<typeof Upload>;

export const Pack = NewPack.meta({ id: 'Pack' });
export type Pack = z.infer<typeof Pack>;

/** GET `url`, with a Range header for a part. */
export const Download = Pack.extend({ url: z.url() }).meta({ id: 'Download' });
export type Download = z.infer<typeof Download>;

/** The service's promise to keep an uploaded pack until a time. `proof` lets a commit check it without a read. */
export const Lease = z.object({ pack: RandomId, until: Time, proof: z.string().max(128) }).meta({ id: 'Lease' });
export type Lease = z.infer<typeof Lease>;

export const LeaseRequest = z
  .object({ vault: RandomId, packs: z.array(RandomId).min(1).max(MAX_LEASES_A_REQUEST) })
  .meta({ id: 'LeaseRequest' });
export type LeaseRequest = z.infer<typeof LeaseRequest>;

export const Leases = z
  .object({
    leases: z.array(Lease),
    lost: z.array(RandomId).meta({ description: 'Never uploaded, marked by a sweep, or gone.' }),
  })
  .meta({ id: 'Leases' });
export type Leases = z.infer<typeof Leases>;
