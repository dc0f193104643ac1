import * as z from 'zod';
import { BackupId, Member, RandomId, Time } from '../ids.ts';
import { PageQuery } from '../paging.ts';
import { Role } from './token.ts';

export const AuditAction = z.enum([
  'org.create',
  'policy.set',
  'token.create',
  'token.revoke',
  'trust.set',
  'login.person',
  'login.job',
  'login.renew',
  'login.console',
  'key.release',
  'key.rotate',
  'key.custody',
  'key.secret',
  'pack.download',
  'backup.download',
  'backup.browse',
  'backup.open',
  'backup.undo',
  'purge.backup',
  'purge.member',
  'pin.set',
  'pin.clear',
  'hold.set',
  'hold.clear',
  'model.set',
  'model.remove',
  'playbook.set',
  'playbook.remove',
  'rule.add',
  'rule.learn',
  'rule.approve',
  'rule.reject',
  'rule.remove',
]);
export type AuditAction = z.infer<typeof AuditAction>;

/** An id, a hash or a setting's name. Slashes and spaces are not allowed, so it cannot hold a path or a command. */
const Word = z.string().regex(/^[\w.-]{1,128}$/);

/** The object of an audited action. No field takes free text. */
export const AuditDetails = z
  .strictObject({
    member: Member,
    role: Role,
    token: RandomId,
    backup: BackupId,
    vault: RandomId,
    pack: RandomId,
    hold: Word,
    rule: Word,
    key: Word,
    custody: Word,
    settings: z.array(Word).max(100).meta({ description: 'The names of the settings that changed.' }),
    tag: Word.meta({ description: "The new policy's ETag, without its quotes." }),
    count: z.int(),
    until: Time,
  })
  .partial();
export type AuditDetails = z.infer<typeof AuditDetails>;

export const AuditEvent = z
  .object({
    id: z.string().meta({ description: 'Sorts by time.' }),
    time: Time,
    action: AuditAction,
    by: Member.meta({ description: 'A member, or `(operator)` or `(service)`.' }).or(
      z.enum(['(operator)', '(service)']),
    ),
    token: RandomId.optional().meta({ description: 'The id of the token that was used.' }),
    details: AuditDetails,
  })
  .meta({ id: 'AuditEvent' });
export type AuditEvent = z.infer<typeof AuditEvent>;

export const AuditQuery = PageQuery.extend({
  action: z
    .enum([...new Set(AuditAction.options.flatMap((action) => [action.replace(/\..*/, ''), action]))])
    .optional()
    .meta({ description: 'An action, or the part before its dot for the whole family.' }),
  member: Member.optional().meta({ description: 'What this member did, and what was done to them.' }),
  about: Word.optional().meta({ description: 'The id of a token, backup, vault, pack, hold, rule or key.' }),
  since: z.iso.datetime({ offset: true }).optional(),
  until: z.iso.datetime({ offset: true }).optional(),
});
export type AuditQuery = z.infer<typeof AuditQuery>;
