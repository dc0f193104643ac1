import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { withLock } from '../../system/lock.ts';
import { system } from '../../system/os/index.ts';
import { ifPresent, readDisposable } from '../../system/own-files.ts';
import { hasEnded } from '../../system/processes.ts';
import type { Account } from '../account/account.ts';
import { Calls } from '../capture/calls.ts';
import { amend } from './amend.ts';
import { Journal, OWNER, type Owner } from './journal.ts';
import { SILENCE_MILLISECONDS } from './server.ts';

/** A journal's folder is made just before its owner is written there. */
const OWNERLESS_MILLISECONDS = 5000;
/** A live owner moves or ends a journal well within this time. Past it, the owner's id may be another process's. */
const STALE_MILLISECONDS = 3_600_000;

export const INTERRUPTED: Gap = {
  code: 'unwatched',
  message: 'the watch stopped before the call did, so what the call changed after that was not saved',
  blocking: false,
};

/** How far to bring running calls: into their backups, or also out to the service. */
export type Need = 'read' | 'upload';

/**
 * Finishes the journals whose process is gone. With a `need`, the others' processes are asked to catch up,
 * and with `check` only whether they still listen.
 */
export async function settleWatched(account: Account, need?: Need | 'check'): Promise<void> {
  const asked = new Map<string, boolean>();
  for (const id of account.vault.spool.watched()) {
    const folder = account.vault.spool.watchedFolder(id);
    const age = Date.now() - (ifPresent(() => fs.statSync(folder).ctimeMs) ?? Date.now());
    const owner = readDisposable<Owner>(path.join(folder, OWNER));
    if (owner === undefined) {
      if (age < OWNERLESS_MILLISECONDS) continue;
    } else {
      if (!need && !hasEnded(owner.pid) && age < STALE_MILLISECONDS) continue;
      if (!asked.has(owner.socket)) asked.set(owner.socket, await ask(owner.socket, need));
      if (asked.get(owner.socket)) continue;
    }
    await withLock(path.join(account.folder, 'watched.lock'), () => recover(account, id));
  }
}

async function recover({ vault }: Account, id: string): Promise<void> {
  if (!fs.existsSync(vault.spool.watchedFolder(id))) return;
  const journal = new Journal(vault.spool, id);
  try {
    const open = await amend(vault, journal, { gaps: [INTERRUPTED] });
    if (open) new Calls(vault).open(open);
  } catch (error) {
    journal.disown();
    throw error;
  }
  journal.remove();
}

/** Resolves to whether a process listens there, once it has done as asked or has fallen silent. */
async function ask(file: string, need: Need | 'check' | undefined): Promise<boolean> {
  const socket = net.connect(system.addressOf(file));
  try {
    await once(socket, 'connect');
  } catch {
    return false;
  }
  socket.setTimeout(SILENCE_MILLISECONDS, () => socket.destroy());
  socket.resume().write(`${JSON.stringify({ catchUp: need ?? 'check' })}\n`);
  await once(socket, 'close').catch(() => {});
  return true;
}
