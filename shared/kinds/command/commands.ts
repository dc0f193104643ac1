import { VARIABLE } from '../../protocol/planning/words.ts';
import { quote } from '../../shell/quote.ts';
import { hardened } from '../../tools/read-only/reach.ts';
import { failing } from '../common/script-commands.ts';
import type { KindCommands } from '../kind.ts';
import type { CommandTarget } from './target.ts';

export const command: KindCommands<CommandTarget> = {
  kind: 'command',
  guard: ({ command }, { paths }) =>
    paths.length > 0 && command[0] !== 'curl'
      ? failing('what its command reads cannot be checked against neverCapture.paths')
      : undefined,
  gone: 'returned error: (404|410)|No such file or directory',
  command: (target) => shellForm(hardened(target.command)),
  restore: ({ restore }) => (restore ? shellForm(restore) : "echo 'This has to be put back by hand.' >&2; exit 1"),
};

/** A line of shell that runs these words, in which only `${NAME}` and a leading `~` stay live. */
export function shellForm(argv: readonly string[]): string {
  const spell = (word: string): string => {
    const rest = word.replace(/^~(?=\/|$)/, '');
    const pieces = rest.split(VARIABLE).map((piece, at) => (at % 2 === 1 ? `"\${${piece}}"` : piece && quote(piece)));
    return (rest === word ? '' : '"$HOME"') + pieces.join('') || "''";
  };
  return argv.map(spell).join(' ');
}
