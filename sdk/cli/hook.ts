import fs from 'node:fs';
import type { HookReply, HookRequest } from '../integrations/harnesses/harness.ts';
import { askOrStart } from '../resident/connect.ts';
import { ownFolder } from '../system/home.ts';
import { type Invocation, readStandardInput } from './invocation.ts';

/** Passes one event to the resident process. Falls back to protecting the call in this process. */
export async function hook(harness: string, invocation: Invocation): Promise<number> {
  const { self, env, cwd } = invocation;
  const event = new TextDecoder().decode(await readStandardInput());
  const request: HookRequest = { type: 'hook', harness, event, env, cwd };
  const resident = fs.existsSync(ownFolder(env)) ? await askOrStart(self, env, request) : undefined;
  const { stdout, stderr, status } = resident?.hook ?? (await answerHere(request, invocation));
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  return status;
}

async function answerHere(request: HookRequest, invocation: Invocation): Promise<HookReply> {
  const [{ Hooks }, { Session }] = await Promise.all([
    import('../integrations/harnesses/hooks.ts'),
    import('./session.ts'),
  ]);
  const session = new Session(invocation);
  const reply = await new Hooks(session.engine, invocation.self).handle(request);
  await session.end();
  return reply;
}
