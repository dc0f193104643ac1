import { matcher } from '../pattern.ts';

const LOOPBACK = /^(?:(?:.*\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|::1)$/;

/** Normalises a host: lower case, no final dot, no brackets around an IPv6 address. */
function plain(host: string): string {
  return host.toLowerCase().replace(/\.$|^\[([\da-f.]*:[\da-f:.]*)\]$/, '$1');
}

export function isNeverHost(patterns: readonly string[], host: string): boolean {
  return patterns.some((pattern) => matcher(plain(pattern))(plain(host)));
}

/** Whether a connection to this host stays on the machine that makes it. */
export function isLoopback(host: string): boolean {
  return LOOPBACK.test(plain(host));
}
