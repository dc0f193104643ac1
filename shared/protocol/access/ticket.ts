import * as z from 'zod';
import { Member, RandomId, Time } from '../ids.ts';
import { IssuedToken, Role } from './token.ts';

const Code = z.string().regex(/^[0-9a-z]{26}-[0-9a-z]{32}$/, 'must be a ticket, as in the link of `unregret console`');

/** Carries a sign-in to a browser. It is single-use, so a copy in the browser's history is harmless. */
export const Ticket = z.object({ ticket: Code, expiresAt: Time }).meta({ id: 'Ticket' });
export type Ticket = z.infer<typeof Ticket>;

export const Redemption = z.strictObject({ ticket: Code });

/** A short-lived form of the token that made the ticket. It has that token's id, and is revoked with it. */
export const Visit = IssuedToken.extend({
  org: RandomId,
  orgName: z.string(),
  member: Member,
  role: Role,
  machine: z.boolean().meta({ description: 'This is local mode, and `/v1/machine` previews and runs undo.' }),
}).meta({ id: 'Visit' });
export type Visit = z.infer<typeof Visit>;
