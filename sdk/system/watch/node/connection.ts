import type { SocketAddress } from '../../../../shared/protocol/planning/effect.ts';
import type { Members } from './hooks.ts';

/** Node's native side of a socket. That of a TLS socket has the plain one as its `_parent`. */
export interface Handle extends Members {
  fd: number;
  _parent?: Handle;
  getsockname(into: object): number;
}

/** A connection that the program has opened. */
export interface Connection {
  handle: Handle;
  /** By the name that the program gave. */
  address: SocketAddress;
  /** By number, as the kernel sees it. */
  resolved: SocketAddress;
}

/** Gets each write before it is sent, with the `TLSSocket` if it goes through one. */
export type Conversation = (pieces: Buffer[], tls: Members | undefined) => void;

/** The start of a write, as text with one character for each byte. */
export function startOf(pieces: Buffer[], most: number): string {
  const size = pieces.reduce((sum, { length }) => sum + length, 0);
  return Buffer.concat(pieces, Math.min(size, most)).toString('latin1');
}

export function utf8(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}
