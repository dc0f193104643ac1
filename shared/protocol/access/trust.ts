import * as z from 'zod';
import { Member } from '../ids.ts';
import { Role } from './token.ts';

export const DEFAULT_SCOPE = 'openid email profile offline_access';
export const DEFAULT_HOURS = { person: 1, job: 6 };

const Text = z.string().min(1).max(512);

/** Plain HTTP would let the network choose who signs in, so it is only for a provider on the same machine. */
export function isSecureUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, hostname, username, password } = new URL(text);
  const loopback = /^(localhost|\[::1\]|127(\.\d+){3})$/.test(hostname);
  return !username && !password && (protocol === 'https:' || (protocol === 'http:' && loopback));
}

export const Issuer = Text.refine(
  (text) => isSecureUrl(text) && !/[?#\s]/.test(text),
  'must be an https URL with no user, query or fragment',
);

/** Maps the holder of an OIDC token to a member and a role. */
export const TrustRule = z
  .strictObject({
    signIn: z.enum(['person', 'job']),
    issuer: Issuer,
    audience: Text.meta({ description: 'For people, the id of a public client that may use the device flow.' }),
    claims: z
      .record(Text, Text)
      .refine((claims) => Object.keys(claims).length <= 20, 'may name at most 20 claims')
      .refine(
        (claims) => Object.values(claims).some((pattern) => /[^*]/.test(pattern)),
        "must narrow at least one claim, or all of the provider's users could sign in",
      )
      .meta({ description: 'Each claim must match its pattern, in which `*` stands for any text.' }),
    member: Text.refine(
      (template) => Member.safeParse(template.replaceAll(/\{[^{}]+\}/g, 'x')).success,
      'must be a name, in which {CLAIM} stands for a claim',
    ),
    role: Role,
    hours: z.int().min(1).max(24).optional().meta({ description: 'How long a token lasts. 1 for people, 6 for jobs.' }),
    scope: Text.optional().meta({ description: `What a person's client asks for. \`${DEFAULT_SCOPE}\` if left out.` }),
  })
  .refine(({ signIn, role }) => signIn === 'job' || role !== 'writer', {
    path: ['role'],
    error: 'must be agent or admin for a person',
  })
  .meta({ id: 'TrustRule' });
export type TrustRule = z.infer<typeof TrustRule>;

export const Trust = z
  .strictObject({
    revision: z.int().min(0).meta({ description: 'A change names the revision that it replaces. The first is 0.' }),
    rules: z
      .array(TrustRule)
      .max(100)
      .refine((rules) => {
        const forPeople = rules.filter(({ signIn }) => signIn === 'person');
        return new Set(forPeople.map(({ issuer, audience }) => `${issuer} ${audience}`)).size <= 1;
      }, 'all rules for people must have the same issuer and audience')
      .meta({ description: 'The first that matches decides.' }),
    blocked: z.array(Member).max(1000).meta({ description: 'Members who may not sign in, whatever the rules say.' }),
  })
  .meta({ id: 'Trust' });
export type Trust = z.infer<typeof Trust>;

/** Case-insensitive, so that a block applies however the address was typed. */
export function isBlocked({ blocked }: Trust, member: string): boolean {
  return blocked.some((name) => name.toLowerCase() === member.toLowerCase());
}
