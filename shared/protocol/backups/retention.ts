import * as z from 'zod';
import { BackupId, Member, RandomId, Time } from '../ids.ts';
import { pageOf } from '../paging.ts';
import { type Backup, Count, Tag } from './backup.ts';

export const MAX_HOLDS = 200;

/** What a hold covers. The whole organisation must be requested explicitly, so that a mistake cannot select it. */
export const HoldScope = z.union(
  [
    z.strictObject({ backup: BackupId }),
    z.strictObject({ member: Member }),
    z.strictObject({ project: Tag }),
    z.strictObject({ org: z.literal(true) }),
  ],
  'must be one of {"backup": ID}, {"member": NAME}, {"project": NAME} and {"org": true}',
);
export type HoldScope = z.infer<typeof HoldScope>;

const Reason = z.string().max(200).optional().meta({ description: 'Such as a case number. Stored in the clear.' });

export const NewHold = z.strictObject({ scope: HoldScope, reason: Reason }).meta({ id: 'NewHold' });
export type NewHold = z.infer<typeof NewHold>;

export const Hold = z
  .object({
    id: RandomId,
    scope: HoldScope,
    reason: Reason,
    placedAt: Time,
    placedBy: Member,
    endsAt: Time.optional().meta({ description: 'It is released, and keeps backups from expiring only until then.' }),
  })
  .meta({ id: 'Hold' });
export type Hold = z.infer<typeof Hold>;

export const Shortened = z.object({
  id: BackupId,
  member: Member,
  project: Tag.optional(),
  bytes: Count,
  expiresAt: Time,
  wouldExpireAt: Time,
});
export type Shortened = z.infer<typeof Shortened>;

/** A page of the backups that a policy would make expire sooner. */
export const PolicyPreview = pageOf(Shortened)
  .and(z.object({ effectiveAt: Time.optional().meta({ description: 'Absent if the policy shortens nothing.' }) }))
  .meta({ id: 'PolicyPreview' });
export type PolicyPreview = z.infer<typeof PolicyPreview>;

export const Kept = z.object({ id: BackupId, reason: z.enum(['held', 'locked', 'pinned']) });
export type Kept = z.infer<typeof Kept>;

/** What forbids a purge, if anything. */
export function keptBy({
  held,
  lockedUntil,
  pinned,
}: Pick<Backup, 'held' | 'lockedUntil' | 'pinned'>): Kept['reason'] | undefined {
  return held ? 'held' : lockedUntil ? 'locked' : pinned ? 'pinned' : undefined;
}

export const Purged = z
  .object({
    vaults: z.array(RandomId),
    backups: z.array(BackupId),
    kept: z.array(Kept),
    cursor: z.string().optional().meta({ description: 'Repeat the request with this until there is none.' }),
  })
  .meta({ id: 'Purged' });
export type Purged = z.infer<typeof Purged>;

/** What a client has to know of purges in its vault. */
export const VaultStatus = z
  .object({
    purged: z.boolean().meta({ description: 'It takes no more writes. Start a new one.' }),
    purges: Count.meta({ description: 'Grows when a backup in it is purged. Then forget all chunk hashes.' }),
  })
  .meta({ id: 'VaultStatus' });
export type VaultStatus = z.infer<typeof VaultStatus>;
