import fs from 'node:fs';
import path from 'node:path';
import { backupId } from '../../../shared/protocol/ids.ts';
import { ifPresent } from '../../system/own-files.ts';

/** A clock that was further ahead than this is not followed, or ids would stay in the future for as long. */
const LONGEST_JUMP_MILLISECONDS = 2 * 86_400_000;
const LONGEST_BURST_MILLISECONDS = 1000;

/** When a call was backed up, and its id. */
export interface Moment {
  started: number;
  id: string;
}

let lastStarted = 0;

/**
 * Undo goes by the order of ids, so each sorts after the last one of this account, whichever process made that, and
 * even if the clock has been put back since. The last one's time is the time of an empty file.
 */
export function nextMoment(accountFolder: string): Moment {
  lastStarted = following(lastStarted, Date.now(), LONGEST_BURST_MILLISECONDS);
  const file = path.join(accountFolder, 'last-backup');
  const last = ifPresent(() => fs.statSync(file).mtimeMs);
  const time = following(Math.round(last ?? 0), lastStarted, LONGEST_JUMP_MILLISECONDS);
  try {
    if (last === undefined) fs.writeFileSync(file, '', { mode: 0o600 });
    fs.utimesSync(file, time / 1000, time / 1000);
  } catch {
    // Then the next id goes by the clock alone.
  }
  return { started: lastStarted, id: backupId(time) };
}

function following(last: number, now: number, longest: number): number {
  return last >= now && last - now < longest ? last + 1 : now;
}
