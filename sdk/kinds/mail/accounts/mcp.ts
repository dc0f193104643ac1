import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import type { MailAccount } from '../../../../shared/kinds/mail/target.ts';
import type { Door } from '../../../system/doors/door.ts';
import { GapError } from '../../../system/gap-error.ts';
import { documentAt } from '../../common/config-files.ts';
import { configuredLaunches } from '../../common/mcp/configured.ts';
import { remedyFor } from '../../common/references.ts';
import type { Login } from './login.ts';

const EmailsAccount = z.object({
  email: z.string(),
  password: z.string(),
  imap_server: z.string().default('localhost'),
  imap_port: z.coerce.number().default(993),
  use_ssl: z.coerce.boolean().default(true),
});

/** The server uses only the first account of its file. */
export async function emailsMcpLogin({ file }: { file: string }, door: Door): Promise<Login> {
  const { data } = EmailsAccount.safeParse([await documentAt(door, file, JSON.parse)].flat()[0]);
  if (!data) throw new Error(`${file} has no account with an email and a password`);
  const { imap_server: host, imap_port: port, email: user, use_ssl: secure } = data;
  return { server: { host, port, user, tls: secure ? 'implicit' : 'none' }, secret: async () => data.password };
}

const EmailAccount = z.object({
  name: z.string(),
  email: z.string(),
  username: z.string().optional(),
  password: z.string().optional(),
  oauth2: z.unknown().optional(),
  imap: z.object({
    host: z.string(),
    port: z.coerce.number().default(993),
    tls: z.boolean().default(true),
    verify_ssl: z.boolean().default(true),
  }),
});

/** The server takes its one account from variables if they are complete, and otherwise its accounts from a file. */
export async function emailMcpLogin(
  { name, origin, variables }: Extract<MailAccount, { client: 'email-mcp' }>,
  door: Door,
): Promise<Login> {
  const given = (suffix: string): string | undefined => variables[`MCP_EMAIL_${suffix}`];
  const byVariables = ['ADDRESS', 'IMAP_HOST', 'SMTP_HOST'].every(given) && ['PASSWORD', 'OAUTH2_PROVIDER'].some(given);
  const file = `${variables.XDG_CONFIG_HOME ?? '~/.config'}/email-mcp/config.toml`;
  const written: unknown = byVariables
    ? {
        name: given('ACCOUNT_NAME') ?? 'default',
        email: given('ADDRESS'),
        username: given('USERNAME'),
        oauth2: given('OAUTH2_PROVIDER'),
        imap: {
          host: given('IMAP_HOST'),
          port: given('IMAP_PORT'),
          tls: given('IMAP_TLS') !== 'false',
          verify_ssl: given('IMAP_VERIFY_SSL') !== 'false',
        },
      }
    : Object(await documentAt(door, file, parseToml)).accounts;
  const accounts = [written].flat().map((one) => EmailAccount.safeParse(one).data);
  const account = accounts.find((one) => one?.name === name);
  if (!account) throw new Error(`${byVariables ? origin.server : file} has no account ${name}`);
  if (account.oauth2) throw new GapError('unsupported', 'an account that signs in with OAuth cannot be read');

  const { host, port, tls, verify_ssl: verify } = account.imap;
  const user = account.username ?? account.email;
  async function inEnvironment(): Promise<string> {
    // Ignore settings that now describe another account, since their password is that account's.
    const launches = (await configuredLaunches(origin, door.env)).filter(({ env }) =>
      ['ADDRESS', 'IMAP_HOST'].every((suffix) => env[`MCP_EMAIL_${suffix}`] === given(suffix)),
    );
    const password = launches[0]?.env.MCP_EMAIL_PASSWORD ?? door.env.MCP_EMAIL_PASSWORD;
    if (password) return password;
    throw new Error(`the password cannot be found: ${remedyFor({ variable: 'MCP_EMAIL_PASSWORD' })}`);
  }
  return {
    server: { host, port, user, tls: tls ? 'implicit' : 'offered', ...(!verify && { insecure: true }) },
    secret: byVariables ? inEnvironment : async () => account.password,
  };
}
