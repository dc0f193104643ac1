import fs from 'node:fs';
import path from 'node:path';
import { backupId } from '../../../shared/protocol/ids.ts';
import { ifPresent } from '../../system/own-files.ts';

/** Ignore a last id that is further in the future than this, or new ids would stay in the future for as long. */
const LONGEST_JUMP_MILLISECONDS = 2 * 86_400_000;
const LONGEST_BURST_MILLISECONDS = 1000;

/** When a call was backed up, and its id. */
export interface Moment {
  started: number;
  id: string;
  /** The turn that the call's session was in. */
  turn?: string;
}

let lastStarted = 0;

/**
 * Undo orders backups by id, so each id sorts after the account's last one, across processes and even if the clock was
 * set back. The last id's time is stored as the mtime of an empty file.
 */
export function nextMoment(accountFolder: string, turn?: string): Moment {
  lastStarted = following(lastStarted, Date.now(), LONGEST_BURST_MILLISECONDS);
  const file = path.join(accountFolder, 'last-backup');
  const last = ifPresent(() => fs.statSync(file).mtimeMs);
  const time = following(Math.round(last ?? 0), lastStarted, LONGEST_JUMP_MILLISECONDS);
  try {
    if (last === undefined) fs.writeFileSync(file, '', { mode: 0o600 });
    fs.utimesSync(file, time / 1000, time / 1000);
  } catch {
    // If the time can't be stored, the next id falls back to the clock alone.
  }
  return { started: lastStarted, id: backupId(time), turn };
}

function following(last: number, now: number, longest: number): number {
  return last >= now && last - now < longest ? last + 1 : now;
}
