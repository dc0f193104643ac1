/** Lower-case base 32 without i, l, o and u. */
export const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';
export const TIME_DIGITS = 9;

export function idOf(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => ALPHABET[byte % 32]).join('');
}

export function randomId(length = 26): string {
  return idOf(crypto.getRandomValues(new Uint8Array(length)));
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
