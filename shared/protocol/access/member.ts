import * as z from 'zod';
import { Member, RandomId, Time } from '../ids.ts';

const Label = z.string().regex(/^[\w.+-]{1,64}$/, 'must be a short name');

/** An installation's status report. The installation is identified by its vault. */
export const ClientReport = z
  .strictObject({
    vault: RandomId,
    version: Label,
    lastHook: z.strictObject({ harness: Label, at: Time }).optional(),
    pending: z
      .strictObject({ backups: z.int().min(0), bytes: z.int().min(0) })
      .meta({ description: 'What is captured and not yet uploaded.' }),
  })
  .meta({ id: 'ClientReport' });
export type ClientReport = z.infer<typeof ClientReport>;

export const MemberClient = z
  .object({ member: Member, ...ClientReport.shape, reportedAt: Time })
  .meta({ id: 'MemberClient' });
export type MemberClient = z.infer<typeof MemberClient>;
