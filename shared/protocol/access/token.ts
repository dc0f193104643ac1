import * as z from 'zod';
import { Member, RandomId, Time } from '../ids.ts';
import { PageQuery } from '../paging.ts';

export const DEFAULT_TOKEN_DAYS = 365;
export const MAX_TOKEN_DAYS = 3650;

/**
 * Each role may do all that those before it may. A `writer` plans and creates its member's backups, an `agent` also
 * reads them, and an `admin` also governs the organisation.
 */
export const Role = z.enum(['writer', 'agent', 'admin']);
export type Role = z.infer<typeof Role>;

export const NewToken = z
  .strictObject({
    role: Role,
    member: Member,
    days: z
      .int()
      .min(1)
      .max(MAX_TOKEN_DAYS)
      .optional()
      .meta({ description: `How long it works. ${DEFAULT_TOKEN_DAYS} if left out.` }),
  })
  .meta({ id: 'NewToken' });
export type NewToken = z.infer<typeof NewToken>;

export const IssuedToken = z
  .object({ id: RandomId, token: z.string().meta({ description: 'A JWT, shown only this once.' }), expiresAt: Time })
  .meta({ id: 'IssuedToken' });
export type IssuedToken = z.infer<typeof IssuedToken>;

/** A token's metadata, without the token itself. */
export const Token = z
  .object({
    id: RandomId,
    member: Member,
    role: Role,
    signIn: z.enum(['person', 'job']).optional().meta({ description: 'Absent for a token that an admin issued.' }),
    createdAt: Time,
    expiresAt: Time,
    revokedAt: Time.optional(),
  })
  .meta({ id: 'Token' });
export type Token = z.infer<typeof Token>;

const DAY = 86_400_000;
/** For how long after its token expired a sign-in is still known, and so can be renewed under its id, or revoked. */
export const SIGN_IN_KEPT = { person: 90 * DAY, job: DAY };

/** Whether a token still gives access. A person's expired sign-in does while it can still be renewed. */
export function isUsable({ revokedAt, expiresAt, signIn }: Token, now: number): boolean {
  return !revokedAt && now < Date.parse(expiresAt) + (signIn === 'person' ? SIGN_IN_KEPT.person : 0);
}

const Flag = z.enum(['true', 'false']).optional();

export const ForceQuery = z.object({
  force: Flag.meta({ description: '`true` goes ahead even if no admin is left.' }),
});

export const TokenQuery = PageQuery.extend({
  member: Member.optional(),
  all: Flag.meta({ description: '`true` also lists those that are revoked, or expired for good.' }),
});
export type TokenQuery = z.infer<typeof TokenQuery>;

/** What a token says. `sub` is the member and `jti` the token's id. A client may read it without the service. */
export const Claims = z.object({ org: RandomId, sub: Member, role: Role, jti: RandomId, exp: z.int() });
export type Claims = z.infer<typeof Claims>;
