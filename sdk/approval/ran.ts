import type { ToolCall } from '../../shared/protocol/call.ts';
import { ownFolder } from '../account/home.ts';
import { keyOf } from '../capture/calls.ts';
import type { Env } from '../doors/door.ts';
import { Ledger } from './ledger.ts';

/** A call that ran was allowed, so later captures may send the same credentials to the same hosts. */
export async function noteRun(call: ToolCall, env: Env): Promise<void> {
  new Ledger(ownFolder(env)).grant(keyOf(call));
}
