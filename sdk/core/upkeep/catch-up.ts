import { messageOf } from '../../system/errors.ts';
import { strayBackups } from '../../vault/strays.ts';
import type { Account } from '../account/account.ts';
import { flushAccount } from './background.ts';
import { tendCache } from './cache.ts';
import { reportPresence } from './presence.ts';

/** Does now all that is otherwise done in the background. Throws if any backup on this machine is left waiting. */
export async function catchUp(account: Account): Promise<void> {
  try {
    await flushAccount(account, 'upload');
  } catch (cause) {
    const safe = `The backups are safe in ${account.vault.spool.folder}, and are uploaded as soon as that works.`;
    throw new Error(`${messageOf(cause)}\n${safe}`, { cause });
  } finally {
    await reportPresence(account);
  }
  await tendCache(account);
  await account.service.sweep?.();
  const strays = strayBackups(account.vault);
  if (strays) throw new Error(`The backups of ${account.service.member} are uploaded. ${strays}`);
}
