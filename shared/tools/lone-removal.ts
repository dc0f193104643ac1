import { parseScript } from '../shell/syntax.ts';
import { isProducer } from './analyse.ts';

/**
 * For a line that is one plain `rm` and nothing else: a read-only command that prints its arguments as the shell will
 * expand them, each ended by a zero byte. Only the shell itself can be trusted with what is about to be moved.
 */
export function argumentsOfLoneRemoval(command: string): string | undefined {
  const { script, problem } = parseScript(command);
  const [statement, another] = script?.commands ?? [];
  if (problem || another || statement?.background || statement?.command.type !== 'Command') return undefined;
  const { name, prefix, redirects, end } = statement.command;
  if (name?.text !== 'rm' || prefix.length > 0 || redirects.length > 0) return undefined;
  const printer = String.raw`printf '%s\0'${command.slice(name.end, end)}`;
  return isProducer(printer) ? printer : undefined;
}
