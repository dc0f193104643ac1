import type { Password, Reference } from '../../protocol/servers/reference.ts';
import { commandLine, quote } from '../../shell/quote.ts';

/** For sed: takes the quotes, the escapes and a comment off a value of a dotenv file. */
const UNQUOTE = [
  String.raw`s/^'([^']*)'.*/\1/`,
  't',
  '/^"/!s/(^|[[:space:]]+)#.*|[[:space:]]+$//',
  '/^"/!b',
  String.raw`s/^"(([^"\\]|\\.)*)".*/\1/`,
  String.raw`s/\\(["\\])/\1/g`,
];

/** Prints a URL's password, decoded, or a line that is no URL as it is. */
const PASSWORD = String.raw`LC_ALL=C awk '{ if (sub(/^[a-z0-9+]+:\/\/[^:\/@]*:/, "")) { sub(/@[^@]*$/, ""); while (match($0, /%[0-9A-Fa-f][0-9A-Fa-f]/)) { h = "0123456789abcdef"; printf "%s%c", substr($0, 1, RSTART - 1), index(h, tolower(substr($0, RSTART + 1, 1))) * 16 + index(h, tolower(substr($0, RSTART + 2, 1))) - 17; $0 = substr($0, RSTART + 3) } } print }'`;

/** A shell word that resolves a reference when the script runs. A file is only read, never sourced. */
export function referenceWord(reference: Reference): string {
  if ('variable' in reference && reference.file === undefined) return `"\${${reference.variable}:?}"`;
  // The first sed drops a byte-order mark.
  const lines = `tr -d '\\r' <${quote(reference.file ?? '')} | LC_ALL=C sed "1s/^$(printf '\\357\\273\\277')//"`;
  if ('variable' in reference) {
    const assigned = `s/^[[:blank:]]*(export[[:blank:]]+)?${reference.variable}[[:blank:]]*=[[:blank:]]*//p`;
    const unquote = commandLine(['sed', '-E', ...UNQUOTE.flatMap((step) => ['-e', step])]);
    return `"$(${lines} | sed -En ${quote(assigned)} | tail -n 1 | ${unquote})"`;
  }
  if (reference.after === undefined) return `"$(${lines})"`;
  const start = reference.after.replace(/[\\/.*[\]^$]/g, '\\$&');
  return `"$(${lines} | sed -n ${quote(`s/^[[:space:]]*${start}\\(.*[^"'[:space:]]\\).*/\\1/p`)} | head -n 1)"`;
}

/** A shell word that expands to a connection's password, if it has one. */
export function passwordWord({ password, login, beyond }: Password): string | undefined {
  const source = beyond?.password ? { variable: beyond.password } : login;
  return source ? `"$(printf '%s\\n' ${referenceWord(source)} | ${PASSWORD})"` : password && quote(password);
}
