import * as z from 'zod';
import { LaunchOrigin } from '../../protocol/servers/mcp.ts';
import { Password } from '../../protocol/servers/reference.ts';

export const MailServer = z.object({
  host: z.string().min(1),
  port: z.number().int().min(1).max(65535),
  /** `starttls` insists on the upgrade, and `offered` takes it if the server has it. */
  tls: z.enum(['implicit', 'starttls', 'offered', 'none']),
  insecure: z.boolean().optional(),
  cacert: z.string().optional(),
  user: z.string().optional(),
});
export type MailServer = z.infer<typeof MailServer>;

export const SyncClient = z.enum(['mbsync', 'offlineimap', 'imapfilter']);
export type SyncClient = z.infer<typeof SyncClient>;

/** Without a `file`, the user's own configuration. Without a `name`, each of its accounts. */
export const SyncAccount = z.object({ client: SyncClient, file: z.string().optional(), name: z.string().optional() });
export type SyncAccount = z.infer<typeof SyncAccount>;

/** An account as the call's client finds it. Only the driver opens a client's configuration, for it holds passwords. */
export const MailAccount = z.discriminatedUnion('client', [
  z.object({
    client: z.literal('curl'),
    server: MailServer,
    /** Here `login` may also hold `user:password`. */
    ...Password.omit({ beyond: true }).shape,
    /** The password is an OAuth bearer token. */
    bearer: z.boolean().optional(),
    /** A path, or `true` for the one in the home folder. */
    netrc: z.union([z.string(), z.literal(true)]).optional(),
  }),
  z.object({
    client: z.literal('himalaya'),
    /** The configuration files that the call itself chooses. Without them, the user's own. */
    files: z.array(z.string()).optional(),
    name: z.string().optional(),
  }),
  SyncAccount,
  z.object({ client: z.literal('emails-mcp'), file: z.string() }),
  z.object({
    client: z.literal('email-mcp'),
    name: z.string(),
    origin: LaunchOrigin,
    /** The server's variables, with `***` for each secret. */
    variables: z.record(z.string(), z.string()),
  }),
]);
export type MailAccount = z.infer<typeof MailAccount>;

/** As IMAP writes it: `1,4:7,9:*`. */
export const SEQUENCE_SET = /^(?:[1-9]\d{0,9}|\*)(?:[,:](?:[1-9]\d{0,9}|\*))*$/;

export const Selection = z.union([
  /** `marked`: those with the flag `\Deleted`. */
  z.literal(['all', 'marked']),
  z.object({ uids: z.string().regex(SEQUENCE_SET) }),
  /** Sequence numbers. They are `late` if earlier commands of the call may have shifted them. */
  z.object({ numbers: z.string().regex(SEQUENCE_SET), late: z.boolean().optional() }),
  z.object({ newest: z.number().int().positive() }),
]);
export type Selection = z.infer<typeof Selection>;

export function isLate(messages: Selection): boolean {
  return typeof messages === 'object' && 'late' in messages && messages.late === true;
}

/** A name as the client takes it, or a special use such as `\Trash`. Left out, it may be any folder. */
const folder = z.string().optional();

/** What one command does. `read` marks messages as seen, `add` stores new ones, and `name` creates or subscribes. */
export const MailEffect = z.union([
  z.object({ does: z.literal(['read', 'flag', 'remove']), folder, messages: Selection }),
  z.object({ does: z.literal(['copy', 'move']), folder, messages: Selection, to: folder }),
  z.object({ does: z.literal(['add', 'name', 'drop']), folder }),
  z.object({ does: z.literal('rename'), folder, to: folder }),
]);
export type MailEffect = z.infer<typeof MailEffect>;

export const MailTarget = z.object({ account: MailAccount, effects: z.array(MailEffect) });
export type MailTarget = z.infer<typeof MailTarget>;
