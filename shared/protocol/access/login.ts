import * as z from 'zod';
import { Member, RandomId } from '../ids.ts';
import { IssuedToken, Role } from './token.ts';
import { Issuer } from './trust.ts';

export const OrgChoice = RandomId.optional().meta({ description: 'May be left out if the service has only one.' });

/** Where an organisation's people sign in. */
export const Provider = z
  .object({ org: RandomId, issuer: Issuer, clientId: z.string(), scope: z.string() })
  .meta({ id: 'Provider' });
export type Provider = z.infer<typeof Provider>;

export const NewLogin = z
  .strictObject({
    org: OrgChoice,
    idToken: z.string().min(1).max(32_768).meta({ description: "A JWT from a trust rule's issuer." }),
    renews: RandomId.optional().meta({ description: 'The id of the token from an earlier sign-in, to keep it.' }),
  })
  .meta({ id: 'NewLogin' });
export type NewLogin = z.infer<typeof NewLogin>;

export const Login = IssuedToken.extend({
  org: RandomId,
  member: Member,
  role: Role,
  seconds: z.int().meta({ description: "How long the token lasts, for a client whose clock is not the service's." }),
}).meta({ id: 'Login' });
export type Login = z.infer<typeof Login>;
