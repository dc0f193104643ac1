import fs from 'node:fs';
import path from 'node:path';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import { type Completion, LONGEST_COMPLETION, type ModelPrompt } from '../../../shared/protocol/planning/plan.ts';
import type { Env } from '../../system/doors/door.ts';
import { openDoor } from '../../system/doors/open.ts';
import { makePrivateFolder } from '../../system/own-files.ts';
import type { Context } from '../context.ts';
import { HEADLESS, type Headless } from './headless.ts';

/** Set in a harness that unregret started. An organisation's managed hooks may fire there, and must start no other. */
const MARK = 'UNREGRET_HEADLESS';
/** The variables that tie a harness to the session that started it, or its programs to a watch. */
const OF_THE_SESSION =
  /^(?:CLAUDECODE|CLAUDE_CODE_(?:SESSION_ID|SSE_PORT)|CLAUDE_ENV_FILE|UNREGRET_(?:TOKEN|WATCH\w*))$/;

/** Whether a hook comes from a harness that unregret started to ask its model. */
export function isHeadless(env: Env): boolean {
  return env[MARK] !== undefined;
}

/** The headless mode of the harness that made a call, if the person lets Tier 4 use it. */
export function harnessToAsk(
  { settings, env }: Context,
  { harness = '' }: Pick<ToolCall, 'harness'>,
): Headless | undefined {
  return settings.ownModel && !isHeadless(env) && Object.hasOwn(HEADLESS, harness) ? HEADLESS[harness] : undefined;
}

/** Whether a call of this harness can get Tier 4, from the service's model or the agent's own. */
export function hasModel(context: Context, call: Pick<ToolCall, 'harness'>): boolean {
  return context.account.guidance.current?.model === true || harnessToAsk(context, call) !== undefined;
}

/** Puts one prompt to the agent's own model. Any failure gives a completion with no text. */
export async function askOwnModel(
  context: Context,
  call: ToolCall,
  { instructions, input, seconds }: ModelPrompt,
  deadline: AbortSignal,
): Promise<Completion> {
  const ask = harnessToAsk(context, call);
  if (!ask) return {};
  const kept = Object.entries(context.env).filter(([name]) => !OF_THE_SESSION.test(name));
  const signal = AbortSignal.any([deadline, AbortSignal.timeout(Math.ceil(seconds * 1000))]);
  let folder: string | undefined;
  try {
    // An empty folder outside the project, whose settings and instructions the agent can write.
    const parent = path.join(context.account.ownFolder, 'headless');
    makePrivateFolder(parent);
    folder = fs.mkdtempSync(path.join(parent, 'run-'));
    const env = { ...Object.fromEntries(kept), PWD: folder, [MARK]: '1' };
    const { text, tokens } = await ask(openDoor({ env, cwd: folder, signal }), { instructions, input: inert(input) });
    return text.length > LONGEST_COMPLETION ? { tokens } : { text, tokens };
  } catch {
    return {};
  } finally {
    if (folder) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/**
 * A harness reads `@path` in a prompt as a file to attach, `$name` as a skill, and a leading `/` or `!` as a command. The
 * call is given as JSON, in which these escapes mean the same characters.
 */
function inert(input: string): string {
  return input.replace(/@|\$(?!\{)|^\s*[/!]/g, (found) => `\\u00${found.trim().charCodeAt(0).toString(16)}`);
}
