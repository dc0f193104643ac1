import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import type { Protection } from '../core/protect/before.ts';
import type { Aftermath } from '../core/protect/engine.ts';
import type { HookReply, HookRequest } from '../integrations/harnesses/harness.ts';
import type { Env } from '../system/doors/door.ts';
import type { Launch } from '../system/watch/environment.ts';

/** Each connection carries one request and its reply, each as JSON terminated by the end of its stream. */

/** About a shell call that the sender makes itself. */
export interface CallRequest {
  type: 'before' | 'after' | 'refused';
  env: Env;
  cwd: string;
  call: ToolCall;
}

export type Request =
  HookRequest | CallRequest | { type: 'upload' | 'flush'; env: Env; cwd: string } | { type: 'ping' } | { type: 'stop' };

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
  /** For a `CallRequest`. Each is absent if the work failed, so that the sender tries it and gets the error. */
  protection?: Protection;
  launch?: Launch;
  aftermath?: Aftermath;
}

/** For shim.pl: the status and the lengths of the two outputs on one line, and then the outputs. */
export function shimReply({ status, stdout, stderr }: HookReply): string {
  return `${status} ${Buffer.byteLength(stdout)} ${Buffer.byteLength(stderr)}\n${stdout}${stderr}`;
}
