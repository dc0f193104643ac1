import type { Context } from './context.ts';
import { doubt, isLocal } from './context.ts';
import { zshOption } from './zsh/options.ts';

// The agent's shell has read profiles and earlier commands that the hook's environment knows nothing of. The client
// tells what it found of them in the `shell` fact, and a call that meets any of it is read both with and without.

const BASH_OPTIONS = new Set(['dotglob', 'nocaseglob', 'nullglob', 'nocasematch', 'xpg_echo']);
const UNFOLLOWED_IN_BASH = new Set(['cdable_vars', 'lastpipe', 'physical']);

/** The options with which the agent's shell may start. */
export function profileOptions(context: Context): ReadonlySet<string> {
  const options = new Set<string>();
  for (const name of context.inquiry.shell?.options ?? []) {
    const option = context.dialect === 'zsh' ? zshOption(name) : { name, on: true, followed: BASH_OPTIONS.has(name) };
    if (option.followed && option.on) options.add(option.name);
    else if ('changesMeaning' in option || (context.dialect !== 'zsh' && UNFOLLOWED_IN_BASH.has(name)))
      context.findings.guesses.add(`the shell's profile sets ${name}, which changes how commands are read`);
  }
  return options.size > 0 && context.reading.takes('profile') ? options : new Set();
}

/** A variable as the agent's shell may have it, given what the hook's environment has. */
export function inAgentsShell<Value>(name: string, value: Value | null, context: Context): Value | string | null {
  const { inquiry, findings, reading } = context;
  if (!inquiry.shell) return value;
  const found = entryOf(inquiry.shell.variables, name);
  if (found === null || (value === null && name !== 'CDPATH'))
    findings.guesses.add(`the agent's shell may have a value for $${name} that the hook cannot see`);
  return typeof found === 'string' && found !== value && reading.takes('profile') ? found : value;
}

/** The text of the alias that a command's name stands for in this reading, if any. */
export function aliasOf(name: string, context: Context): string | undefined {
  const { inquiry, origin, door, reading } = context;
  const found = origin === 'call' && isLocal(door) ? entryOf(inquiry.shell?.commands, name) : undefined;
  if (found === null) doubt(context, `${name} may be a function from the shell's profile`);
  return typeof found === 'string' && reading.takes('profile') ? found : undefined;
}

function entryOf(entries: Record<string, string | null> | undefined, name: string): string | null | undefined {
  return entries && Object.hasOwn(entries, name) ? entries[name] : undefined;
}
