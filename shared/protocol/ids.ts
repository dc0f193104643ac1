import * as z from 'zod';
import { ALPHABET, TIME_DIGITS } from '../format/new-ids.ts';

export { backupId, backupIdPrefix, randomId } from '../format/new-ids.ts';

const id = (length: number): z.ZodString =>
  z.string().regex(new RegExp(`^[${ALPHABET}]{${length}}$`), `must be ${length} characters of lower-case base 32`);

/** Organisations, tokens, vaults and packs. */
export const RandomId = id(26);
/** Sorts by the time of capture, on the client's clock. */
export const BackupId = id(16);

export const Member = z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N}@._+:/-]{0,127}$/u, 'must be a name or an address');
export const Time = z.iso.datetime();

/** Whether `given` is this id, or at least four characters from its start or its end. */
export function isShortFor(given: string, id: string): boolean {
  return given === id || (given.length >= 4 && (id.startsWith(given) || id.endsWith(given)));
}

/** When a backup was captured, in milliseconds. */
export function backupTime(id: string): number {
  return Array.from(id.slice(0, TIME_DIGITS)).reduce((time, digit) => time * 32 + ALPHABET.indexOf(digit), 0);
}
