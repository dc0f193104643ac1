import * as z from 'zod';
import { BackupId, Member, RandomId, Time } from '../ids.ts';
import { Coverage, GapCode } from '../planning/gap.ts';
import { ModelUse } from '../planning/model.ts';
import { Kind, Tier } from '../planning/step.ts';
import { Lease } from './pack.ts';

export const MAX_PACKS_A_BACKUP = 20_000;
export const MAX_SEALED_CHARACTERS = 32_768;

export const Tag = z.string().min(1).max(200);
export const Count = z.int().min(0);
const Sealed = z.base64().max(MAX_SEALED_CHARACTERS).meta({ description: 'Encrypted under the vault key.' });
const Relied = z.array(Lease).max(MAX_PACKS_A_BACKUP).meta({ description: 'A live lease for each pack that it uses.' });

/** All that the service knows of a backup. No path, content or command text belongs here. */
export const BackupFields = z.object({
  version: z.literal(1),
  id: BackupId,
  vault: RandomId,
  capturedAt: Time,
  harness: Tag.optional(),
  project: Tag.optional(),
  session: Tag.optional(),
  turn: BackupId.optional().meta({ description: 'The id of the prompt that the call followed.' }),
  tiers: z.array(Tier).max(4),
  kinds: z.array(Kind).max(32),
  coverage: Coverage,
  gaps: z.array(GapCode).max(32),
  items: Count,
  bytes: Count,
  stopped: z.boolean().optional().meta({ description: 'A gap made the hook deny the call, or ask about it.' }),
  undo: z.boolean().optional().meta({ description: 'It holds the state that an undo or a restore replaced.' }),
  model: ModelUse.optional().meta({ description: 'For a call that is opaque, or that a model judged.' }),
  sealed: Sealed,
});
export type BackupFields = z.infer<typeof BackupFields>;

export const AfterFields = z.object({
  version: z.literal(1),
  capturedAt: Time,
  changed: Count.meta({ description: 'How many items differ from before.' }),
  lost: Count.optional().meta({ description: 'How many of them were not saved.' }),
  partial: z.boolean().optional().meta({ description: 'More may differ: the call went on, or not all was read.' }),
  ranAnyway: z.boolean().optional().meta({ description: 'The call was `stopped`, and a person let it run.' }),
  sealed: Sealed,
});
export type AfterFields = z.infer<typeof AfterFields>;

type Recorded = BackupFields & { after?: AfterFields };

/** What is shown of how a call ended. A call that ran after a stop is not `stopped`. */
export function outcomeOf({ after, stopped }: Pick<Recorded, 'after' | 'stopped'>): {
  changed?: number;
  lost?: number;
  stopped?: boolean;
} {
  const changed = after?.partial && after.changed === 0 ? undefined : after?.changed;
  return { changed, lost: after?.lost, stopped: after?.ranAnyway ? undefined : stopped };
}

// A retry may carry renewed leases: it is the same write when every other field is the same.
export const NewBackup = BackupFields.extend({ leases: Relied }).meta({ id: 'NewBackup' });
export type NewBackup = z.infer<typeof NewBackup>;

export const NewAfter = AfterFields.extend({ leases: Relied }).meta({ id: 'NewAfter' });
export type NewAfter = z.infer<typeof NewAfter>;

export const Backup = BackupFields.extend({
  member: Member,
  committedAt: Time,
  after: AfterFields.optional(),
  expiresAt: Time.optional().meta({ description: 'As retention stands. Absent while it is pinned or held.' }),
  lockedUntil: Time.optional().meta({ description: 'Until then the minimum forbids a purge.' }),
  pinned: z.boolean().optional(),
  held: z.boolean().optional().meta({ description: 'A legal hold covers it.' }),
}).meta({ id: 'Backup' });
export type Backup = z.infer<typeof Backup>;

export const BackupWithPacks = Backup.extend({
  packs: z.array(RandomId).meta({ description: 'Those of the backup and of its after record.' }),
}).meta({ id: 'BackupWithPacks' });
export type BackupWithPacks = z.infer<typeof BackupWithPacks>;
