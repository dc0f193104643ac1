import type { HookReply, HookRequest } from '../integrations/harnesses/harness.ts';
import type { Env } from '../system/doors/door.ts';

/** One connection carries one request and its reply, each as JSON up to the end of its side. */

export type Request =
  HookRequest | { type: 'upload' | 'flush'; env: Env; cwd: string } | { type: 'ping' } | { type: 'stop' };

export interface Envelope {
  build: string;
  request: Request;
  /** It comes from shim.pl, which reads no JSON. */
  shim?: true;
}

export interface Reply {
  pid: number;
  /** It is of another build, did nothing, and is making way. */
  stale?: true;
  hook?: HookReply;
  flushed?: boolean;
}

/** For shim.pl: the status and the lengths of the two outputs on one line, and then the outputs. */
export function shimReply({ status, stdout, stderr }: HookReply): string {
  return `${status} ${Buffer.byteLength(stdout)} ${Buffer.byteLength(stderr)}\n${stdout}${stderr}`;
}
