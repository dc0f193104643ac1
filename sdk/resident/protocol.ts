import type { HookReply, HookRequest } from '../integrations/harnesses/harness.ts';
import type { Env } from '../system/doors/door.ts';

/** Each connection carries one request and its reply, each as JSON terminated by the end of its stream. */

export type Request =
  HookRequest | { type: 'upload' | 'flush'; env: Env; cwd: string } | { type: 'ping' } | { type: 'stop' };

export interface Envelope {
  build: string;
  request: Request;
  /** The request comes from shim.pl, which cannot parse JSON. */
  shim?: true;
}

export interface Reply {
  pid: number;
  /** The resident process is of another build. It did nothing, and is shutting down. */
  stale?: true;
  hook?: HookReply;
  flushed?: boolean;
}

/** For shim.pl: the status and the lengths of the two outputs on one line, and then the outputs. */
export function shimReply({ status, stdout, stderr }: HookReply): string {
  return `${status} ${Buffer.byteLength(stdout)} ${Buffer.byteLength(stderr)}\n${stdout}${stderr}`;
}
