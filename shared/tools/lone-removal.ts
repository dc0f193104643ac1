import { parseScript } from '../shell/syntax.ts';
import { SHELL } from './rulebook.ts';

/**
 * For a line that is only one plain `rm`: a read-only command that prints its arguments as the shell will expand them,
 * each ended by a zero byte. Only the shell's own expansion can be trusted for files that are about to be moved.
 */
export function argumentsOfLoneRemoval(command: string): string | undefined {
  const { script, problem } = parseScript(command);
  const [statement, another] = script?.commands ?? [];
  if (problem || another || statement?.background || statement?.command.type !== 'Command') return undefined;
  const { name, prefix, redirects, end } = statement.command;
  if (name?.text !== 'rm' || prefix.length > 0 || redirects.length > 0) return undefined;
  const printer = String.raw`printf '%s\0'${command.slice(name.end, end)}`;
  return SHELL.canProduce(printer) ? printer : undefined;
}
