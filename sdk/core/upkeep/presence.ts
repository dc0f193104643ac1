import path from 'node:path';
import type { ClientReport } from '../../../shared/protocol/access/member.ts';
import { heartbeats } from '../../system/heartbeat.ts';
import { readDisposable, writeWhole } from '../../system/own-files.ts';
import { build } from '../../system/version.ts';
import type { Account } from '../account/account.ts';

const EVERY_MILLISECONDS = 60_000;
const IMPATIENT = { timeout: 2000, retries: 0 };

/** The last report that reached the service. */
interface Told {
  at: number;
  behind: boolean;
  hooked: boolean;
}

/**
 * Reports this installation's status to the service, for `unregret members`: once a minute, and at once when a backlog
 * begins or ends, or the first hook has fired. Never throws, and no call waits for it.
 */
export async function reportPresence({ folder, ownFolder, vault, service }: Account): Promise<void> {
  const file = path.join(folder, 'reported.json');
  try {
    const told = readDisposable<Told>(file);
    const backups = new Set(vault.spool.pending().map(({ id }) => id)).size;
    const lastHook = latestHook(ownFolder);
    const now: Told = { at: Date.now(), behind: backups > 0, hooked: lastHook !== undefined };
    const same = told?.behind === now.behind && told.hooked === now.hooked;
    if (same && Math.abs(now.at - told.at) < EVERY_MILLISECONDS) return;

    vault.refresh();
    const pending = { backups, bytes: vault.spool.size };
    const report = { vault: vault.id, version: build.version, lastHook, pending };
    await service.client.members.report(report, IMPATIENT);
    writeWhole(file, JSON.stringify(now), { durable: false });
  } catch {
    // Ignore the failure: the upload hits the same error, and `doctor` reports that.
  }
}

function latestHook(ownFolder: string): ClientReport['lastHook'] {
  const fired = Object.entries(heartbeats(ownFolder)).flatMap(([harness, at]) => (at ? [{ harness, at }] : []));
  return fired.sort((a, b) => a.at.localeCompare(b.at)).at(-1);
}
