import fs from 'node:fs';
import path from 'node:path';
import type { VaultStatus } from '../../../shared/protocol/backups/retention.ts';
import { ServiceError } from '../../client/index.ts';
import { ifPresent, writeWhole } from '../../system/own-files.ts';
import { isPurged } from '../../vault/packs/succession.ts';
import type { Account } from '../account/account.ts';
import { Prompts } from '../history/prompts.ts';
import { PutBack } from '../history/put-back.ts';

const OVERDUE_MILLISECONDS = 86_400_000;

/** Drops expired and purged data from this machine. If the service does not answer, the next run asks again. */
export async function tendCache(account: Account): Promise<void> {
  const { vault, policy } = account;
  vault.refresh();
  const { days, kinds, projects } = policy.current.retention;
  vault.stamps.expire(Math.min(days, ...Object.values(kinds), ...Object.values(projects)));
  writeWhole(markFile(account), '', { durable: false });

  const status = await statusOf(account);
  if (status?.purged) return vault.retire();
  const isPurgeNew = status !== undefined && vault.stamps.notePurges(status.purges);
  new PutBack(account).sweep({ all: isPurgeNew });
  // The flush also deletes local leftovers of a vault that was purged earlier.
  await vault.flush().catch(() => {});
  await new Prompts(account).sweep(status?.purges ?? 0).catch(() => {});
}

export function isUpkeepOverdue(account: Account): boolean {
  const modified = (file: string): number | undefined => ifPresent(() => fs.statSync(file).mtimeMs);
  const last = modified(markFile(account)) ?? modified(account.vault.keyFile) ?? Date.now();
  return Date.now() - last > OVERDUE_MILLISECONDS;
}

async function statusOf({ vault }: Account): Promise<VaultStatus | undefined> {
  try {
    return await vault.client.vaults.status(vault.id, { retries: 0, timeout: 5000 });
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    return isPurged(error) ? { purged: true, purges: 0 } : undefined;
  }
}

function markFile({ folder }: Account): string {
  return path.join(folder, 'upkeep');
}
