import * as z from 'zod';
import { Member, RandomId, Time } from '../ids.ts';
import { Custody, OrgKey, PublicKey } from './org-key.ts';
import { Role } from './token.ts';

const Name = z.string().trim().min(1).max(200);

export const NewOrg = z.strictObject({ name: Name }).meta({ id: 'NewOrg' });
export type NewOrg = z.infer<typeof NewOrg>;

export const CreatedOrg = z
  .object({
    id: RandomId,
    name: Name,
    adminToken: z.string().meta({ description: 'For the member `admin`, shown only this once.' }),
  })
  .meta({ id: 'CreatedOrg' });
export type CreatedOrg = z.infer<typeof CreatedOrg>;

export const ListedOrg = z.object({ id: RandomId, name: Name, createdAt: Time }).meta({ id: 'ListedOrg' });
export type ListedOrg = z.infer<typeof ListedOrg>;

/** An organisation, and the caller's place in it. */
export const Org = z
  .object({
    id: RandomId,
    name: Name,
    custody: Custody,
    publicKey: PublicKey,
    keys: z.array(OrgKey).min(1).meta({ description: 'The current key, then earlier ones, newest first.' }),
    settled: z.boolean().meta({ description: 'False from a change of key until the service has dropped the old one.' }),
    member: Member,
    role: Role,
  })
  .meta({ id: 'Org' });
export type Org = z.infer<typeof Org>;
