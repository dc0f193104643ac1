import type { SyncAccount } from '../../../../shared/kinds/mail/target.ts';
import type { Door } from '../../../system/doors/door.ts';
import { GapError } from '../../../system/gap-error.ts';
import { textAt } from '../../common/config-files.ts';
import { type Login, printedSecret } from './login.ts';
import { SYNC_SETTINGS, type Written } from './sync-settings.ts';

/** `found` is the file from an earlier lookup, since an undo may run in another environment. */
export async function syncLogin(account: SyncAccount, door: Door, found?: string[]): Promise<Login> {
  const { file, accounts } = await configuration(account, door, found?.[0]);
  const written = accounts.find(({ name }) => name === account.name);
  if (!written) throw new Error(`${file} has no IMAP account ${account.name}`);
  const { name, host, user, tls, port = tls === 'implicit' ? 993 : 143, cacert } = written;
  if (!host || !user) throw new GapError('unsupported', `account ${name} in ${file} has no plain host and user`);
  const secret = (): Promise<string | undefined> => passwordOf(written, door, account.file === undefined);
  return { server: { host, port, user, tls, ...(cacert && { cacert }) }, files: [file], secret };
}

/** Each IMAP account of the program's configuration. */
export async function syncAccounts(account: SyncAccount, door: Door): Promise<SyncAccount[]> {
  const { file, accounts } = await configuration(account, door);
  if (accounts.length === 0) throw new GapError('unsupported', `${file} spells out no IMAP account`);
  return accounts.map(({ name }) => ({ ...account, name }));
}

async function configuration(
  { client, file: chosen }: SyncAccount,
  door: Door,
  found?: string,
): Promise<{ file: string; accounts: Written[] }> {
  const { places, accounts } = SYNC_SETTINGS[client];
  const find = `CONFIG=\${XDG_CONFIG_HOME:-$HOME/.config}
for file in ${places}; do [ ! -f "$file" ] || exec printf %s "$file"; done`;
  const file = found ?? chosen ?? String((await door.run(['sh', '-c', find])).stdout);
  const text = await textAt(door, file);
  if (text === undefined) throw new Error(file ? `there is no file ${file}` : `${client} has no configuration file`);
  return { file, accounts: accounts(text) };
}

async function passwordOf(written: Written, door: Door, own: boolean): Promise<string | undefined> {
  const { password, passwordCommand, passwordFile } = written;
  if (passwordCommand) return printedSecret(passwordCommand, door, own);
  return password ?? (passwordFile && (await textAt(door, passwordFile))?.split('\n')[0]?.trim());
}
