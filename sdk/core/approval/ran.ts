import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Env } from '../../system/doors/door.ts';
import { ownFolder } from '../../system/home.ts';
import { keyOf } from '../capture/calls.ts';
import { Ledger } from './ledger.ts';
import { LOGINS } from './logins.ts';

/** A call that ran was allowed, so later captures may send the same credentials to the same hosts. */
export async function noteRun(call: ToolCall, env: Env): Promise<void> {
  const ledger = new Ledger(ownFolder(env));
  ledger.grant(keyOf(call));
  const command = call.tool === 'shell' ? String(call.input.command) : '';
  // Fast path: most commands start no client.
  if (!command.split(/[^\w-]+/).some((word) => LOGINS.some(({ programs }) => programs.test(word)))) return;
  const { contactsOf } = await import('./contacts.ts');
  for (const { host, words } of await contactsOf(command, call.cwd, env)) ledger.allow(host, words);
}
