import * as z from 'zod';
import { Reference } from '../../protocol/servers/reference.ts';

/** A piece of a credential: text that the call itself spells, or the place where it is found again. */
export const SecretPart = z.union([
  z.string(),
  Reference,
  /** What `gh auth token` prints for this host. */
  z.object({ gh: z.string() }),
]);
export type SecretPart = z.infer<typeof SecretPart>;

export const HttpCredential = z.object({
  /** A `login` is `user:password`. A `header` and a `query` parameter have a `name`. */
  as: z.enum(['header', 'query', 'login', 'proxy-login']),
  name: z.string().optional(),
  value: z.array(SecretPart),
  /** Omit the credential if one of its parts cannot be found, instead of failing. */
  optional: z.boolean().optional(),
});
export type HttpCredential = z.infer<typeof HttpCredential>;

/** The options of curl that choose an endpoint or an identity, by their long names. `cookie` names a file. */
export const TransportOption = z.enum([
  'insecure',
  'cacert',
  'capath',
  'cert',
  'key',
  'proxy',
  'noproxy',
  'resolve',
  'connect-to',
  'unix-socket',
  'netrc',
  'netrc-optional',
  'netrc-file',
  'cookie',
  'basic',
  'digest',
  'anyauth',
  'ntlm',
  'negotiate',
  'aws-sigv4',
]);
export type TransportOption = z.infer<typeof TransportOption>;

/** How the call reaches its server. All of it is sent to the target's own origin, and to no other. */
export const HttpAccess = z.object({
  /** `Name: value`, for headers that hold no secret. */
  headers: z.array(z.string()).optional(),
  credentials: z.array(HttpCredential).optional(),
  transport: z.array(z.object({ option: TransportOption, value: z.string().optional() })).optional(),
});
export type HttpAccess = z.infer<typeof HttpAccess>;

/**
 * A request that changes one resource of an API. The driver tells the service by the address.
 *
 * @example
 * { method: 'DELETE', url: 'https://git.example.com/api/v1/repos/ada/app/issues/7',
 *   access: { credentials: [{ as: 'header', name: 'Authorization', value: ['token ', { variable: 'GITEA_TOKEN' }] }] } }
 */
export const HttpTarget = z.object({
  /** `DELETE` also saves what goes with the resource. A POST that edits one is a `PATCH`. */
  method: z.enum(['PUT', 'PATCH', 'DELETE']),
  /** The resource's URL, without credentials. */
  url: z.string().regex(/^https?:\/\//),
  /** `url` is a collection, with its final slash, and the request may change any member of it. */
  anyMember: z.boolean().optional(),
  /** Whether the request makes a repository private. */
  hides: z.enum(['surely', 'maybe']).optional(),
  access: HttpAccess,
});
export type HttpTarget = z.infer<typeof HttpTarget>;
