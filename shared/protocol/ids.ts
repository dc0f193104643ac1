import * as z from 'zod';

/** Lower-case base 32 without i, l, o and u. */
const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';
const TIME_DIGITS = 9;

const id = (length: number): z.ZodString =>
  z.string().regex(new RegExp(`^[${ALPHABET}]{${length}}$`), `must be ${length} characters of lower-case base 32`);

/** Organisations, tokens, vaults and packs. */
export const RandomId = id(26);
/** Sorts by the time of capture, on the client's clock. */
export const BackupId = id(16);

export const Member = z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N}@._+:/-]{0,127}$/u, 'must be a name or an address');
export const Time = z.iso.datetime();

export function randomId(length = 26): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(length)), (byte) => ALPHABET[byte % 32]).join('');
}

export function backupId(milliseconds: number): string {
  return backupIdPrefix(milliseconds) + randomId(16 - TIME_DIGITS);
}

/** Sorts after the ids of all earlier backups, and before the others. */
export function backupIdPrefix(milliseconds: number): string {
  const time = Math.min(Math.max(milliseconds, 0), 32 ** TIME_DIGITS - 1);
  const digits = Array.from(time.toString(32).padStart(TIME_DIGITS, '0'));
  return digits.map((digit) => ALPHABET[Number.parseInt(digit, 32)]).join('');
}

/** Whether `given` is this id, or at least four characters from its start or its end. */
export function isShortFor(given: string, id: string): boolean {
  return given === id || (given.length >= 4 && (id.startsWith(given) || id.endsWith(given)));
}

/** When a backup was captured, in milliseconds. */
export function backupTime(id: string): number {
  return Array.from(id.slice(0, TIME_DIGITS)).reduce((time, digit) => time * 32 + ALPHABET.indexOf(digit), 0);
}
