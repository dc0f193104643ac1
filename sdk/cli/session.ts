import { setTimeout as sleep } from 'node:timers/promises';
import type { Account } from '../core/account/account.ts';
import type { Caller, Context } from '../core/context.ts';
import { Engine } from '../core/protect/engine.ts';
import { flushAccount, uploadWarning } from '../core/upkeep/background.ts';
import { isUpkeepOverdue } from '../core/upkeep/cache.ts';
import { askOrStart } from '../resident/connect.ts';
import type { Invocation } from './invocation.ts';

/** How long a command waits for its upload. A longer upload is left to the resident process. */
const UPLOAD_MILLISECONDS = 2000;

/** A command that reads backups can work from what is on the machine, so it does not wait for a service that is down. */
class CommandEngine extends Engine {
  override async context(caller: Caller): Promise<Context> {
    const context = await super.context(caller);
    const { outage } = context.account.service;
    if (outage && caller.recovering) outage.enabled = true;
    return context;
  }
}

/** A command's own use of the guard, without the resident process. */
export class Session {
  readonly engine: Engine = new CommandEngine();

  constructor(private readonly invocation: Invocation) {}

  context(): Promise<Context> {
    const { env, cwd } = this.invocation;
    return this.engine.context({ env, cwd });
  }

  async end(warn?: (message: string) => void): Promise<void> {
    const { self, env, cwd } = this.invocation;
    await this.engine.watches.close();
    for (const account of await this.engine.accounts()) {
      if (account.vault.spool.ready().length === 0 && !account.vault.spool.holding) continue;
      // Someone who only uses `run` has no resident process, which is what carries out expiry on this machine.
      if (!account.vault.spool.holding && (await uploadsQuickly(account)) && !isUpkeepOverdue(account)) continue;
      const warning = warn && uploadWarning(account);
      if (warning) warn(warning);
      await askOrStart(self, env, { type: 'upload', env, cwd });
      return;
    }
    await this.engine.close();
  }
}

function uploadsQuickly(account: Account): Promise<boolean> {
  const uploaded = flushAccount(account).then(
    () => true,
    () => false,
  );
  return Promise.race([uploaded, sleep(UPLOAD_MILLISECONDS, false)]);
}
