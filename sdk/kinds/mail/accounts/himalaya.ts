import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import type { MailAccount } from '../../../../shared/kinds/mail/target.ts';
import type { Door } from '../../../system/doors/door.ts';
import { GapError } from '../../../system/gap-error.ts';
import { documentAt } from '../../common/config-files.ts';
import { isObject } from '../../common/json.ts';
import { type Login, printedSecret } from './login.ts';

const FIND_OWN = `[ -z "$HIMALAYA_CONFIG" ] || exec printf %s "$HIMALAYA_CONFIG"
[ "$(uname)" != Darwin ] || XDG_CONFIG_HOME="$HOME/Library/Application Support"
for file in "$XDG_CONFIG_HOME/himalaya/config.toml" "$HOME/.config/himalaya/config.toml" "$HOME/.himalayarc"; do
  [ ! -f "$file" ] || exec printf %s "$file"
done`;

const TLS = { tls: 'implicit', 'start-tls': 'starttls', none: 'none' } as const;

const Command = z.union([z.string(), z.array(z.string())]).optional();
const Secret = z.object({ raw: z.string().optional(), cmd: Command, command: Command });
const Account = z.object({
  folder: z.object({ aliases: z.record(z.string(), z.string()).optional() }).optional(),
  backend: z.object({
    type: z.literal('imap'),
    host: z.string(),
    port: z.number(),
    login: z.string(),
    encryption: z.object({ type: z.enum(['tls', 'start-tls', 'none']) }).optional(),
    auth: Secret.extend({ type: z.string(), 'access-token': Secret.optional() }),
  }),
});

/** `found` are the files from an earlier lookup, since an undo may run in another environment. */
export async function himalayaLogin(
  { files: chosen, name }: Extract<MailAccount, { client: 'himalaya' }>,
  door: Door,
  found?: string[],
): Promise<Login> {
  const files = found ?? chosen ?? (await ownFiles(door));
  const documents = await Promise.all(files.map((file) => documentAt(door, file, parseToml)));
  const accounts = Object.entries<{ default?: unknown }>(Object(Object(documents.reduce(merged)).accounts));
  const [title, written] =
    accounts.find(([key, account]) => (name && name !== 'default' ? key === name : account.default === true)) ?? [];
  if (!written) throw new Error(`${files.join(', ')} has no ${name ? `account ${name}` : 'default account'}`);
  const parsed = Account.safeParse(written);
  if (!parsed.success) {
    const setting = parsed.error.issues[0]?.path.join('.');
    throw new GapError('unsupported', `only IMAP accounts can be saved, and ${setting} of ${title} is not that of one`);
  }

  const { host, port, login, encryption, auth } = parsed.data.backend;
  const aliases = new Map(Object.entries(parsed.data.folder?.aliases ?? {}).map(([a, b]) => [a.toLowerCase(), b]));
  const bearer = auth.type === 'oauth2';
  return {
    server: { host, port, tls: TLS[encryption?.type ?? 'tls'], user: login },
    bearer,
    files,
    secret: () => reveal((bearer ? auth['access-token'] : auth) ?? {}, door, chosen === undefined),
    alias: (folder) => aliases.get(folder.trim().toLowerCase()),
  };
}

async function ownFiles(door: Door): Promise<string[]> {
  const found = String((await door.run(['sh', '-c', FIND_OWN])).stdout);
  if (found === '') throw new Error('himalaya has no configuration file');
  return found.split(':').map((file) => (/^[/~]/.test(file) || door.hops.length > 0 ? file : `${door.cwd}/${file}`));
}

function merged(first: unknown, second: unknown): unknown {
  if (!isObject(first) || !isObject(second)) return second ?? first;
  return Object.fromEntries(Object.keys({ ...first, ...second }).map((key) => [key, merged(first[key], second[key])]));
}

async function reveal({ raw, cmd, command = cmd }: z.infer<typeof Secret>, door: Door, own: boolean): Promise<string> {
  if (raw !== undefined) return raw;
  if (command === undefined) throw new GapError('unsupported', 'a password in the keyring cannot be read');
  return printedSecret([command].flat().join(' | '), door, own);
}
