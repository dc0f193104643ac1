import { type MailAccount, SyncAccount } from '../../../../shared/kinds/mail/target.ts';
import type { Door } from '../../../system/doors/door.ts';
import { curlLogin } from './curl.ts';
import { himalayaLogin } from './himalaya.ts';
import type { Login } from './login.ts';
import { emailMcpLogin, emailsMcpLogin } from './mcp.ts';
import { syncAccounts, syncLogin } from './sync.ts';

/** A mail sync program works on all its accounts. Any other client uses one. */
export async function accountsOf(account: MailAccount, door: Door): Promise<MailAccount[]> {
  const { data } = SyncAccount.safeParse(account);
  return data && data.name === undefined ? syncAccounts(data, door) : [account];
}

/** Whether the call, and not the user's own settings, says where an account's login goes. */
export function isChosen(account: MailAccount): boolean {
  if (account.client === 'himalaya') return account.files !== undefined;
  return account.client === 'curl' || SyncAccount.safeParse(account).data?.file !== undefined;
}

/** Finds an account as its client does. `files` are those that an earlier `Login` found. */
export function loginOf(account: MailAccount, door: Door, files?: string[]): Promise<Login> {
  switch (account.client) {
    case 'curl':
      return curlLogin(account, door);
    case 'himalaya':
      return himalayaLogin(account, door, files);
    case 'mbsync':
    case 'offlineimap':
    case 'imapfilter':
      return syncLogin(account, door, files);
    case 'emails-mcp':
      return emailsMcpLogin(account, door);
    case 'email-mcp':
      return emailMcpLogin(account, door);
  }
}
