import { isLiteral } from './arg.ts';
import { newContext, OverBudget } from './context.ts';
import type { Inquiry } from './inquiry.ts';
import { collapse } from './paths.ts';
import type { Rulebook } from './rules/rule.ts';
import { runText } from './run/shells.ts';
import { newState, possible } from './state.ts';

/** The folders in which a command may leave the shell that runs it, as far as the facts tell. `null` is one that they do not. */
export function endFolders(rulebook: Rulebook, command: string, cwd: string, inquiry: Inquiry): (string | null)[] {
  const context = newContext(rulebook, inquiry, command.length);
  try {
    const outcome = runText(command, newState(collapse(cwd)), context);
    return possible(outcome.take(...outcome.exits), context).map((end) => (isLiteral(end.cwd) ? end.cwd : null));
  } catch (error) {
    if (error instanceof OverBudget || error instanceof RangeError) return [null];
    throw error;
  }
}
