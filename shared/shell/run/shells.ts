import type { ParsedScript, ProcessSubstitutionPart } from 'unbash';
import { isLiteral } from '../arg.ts';
import { type Context, deeper, doubt, perhaps } from '../context.ts';
import { mentionIn } from '../mentions.ts';
import { merge, possible, type State } from '../state.ts';
import { EMPTY, type Stream, streamOfPrinted, unknownStream, type Value } from '../stream.ts';
import { parseScript } from '../syntax.ts';
import { parseZsh } from '../zsh/syntax.ts';
import { Outcome } from './outcome.ts';

/** All that a parent shell learns of a child. */
export interface Finished {
  output: Stream;
  succeeded: boolean | undefined;
}

/** Follows text in the current shell, as `eval` and `source` do. */
export function runText(text: string, state: State, context: Context): Outcome {
  context.budget.spend(text.length / 16);
  const { script, problem } = context.dialect === 'zsh' ? parseZsh(text) : parseScript(text);
  if (problem !== undefined) doubt(context, problem);
  if (!script) return Outcome.of(state);
  // A shell runs the lines before an error, and another shell may read the rest.
  if (problem !== undefined) mentionIn(text, state, context);
  return context.interpreter.runList(script, [state], context);
}

/** Follows text in a shell of its own. */
export function runShell(text: string, state: State, context: Context): Stream {
  const language = context.interpreter.languages[context.dialect];
  if (language) return language(text, state, context);
  const outer = { ...context, tested: false, returns: false };
  return inSubshell(state, outer, (copy, inner) => runText(text, copy, inner)).output;
}

/** Follows code in a copy of the shell, to its end and through its traps. */
export function inSubshell(state: State, context: Context, run: (copy: State, context: Context) => Outcome): Finished {
  const outcome = run({ ...state, printed: undefined, traps: [] }, { ...context, loops: 0 });
  const statuses = new Set(outcome.exits.map((exit) => !exit.endsWith('failed')));
  let ends = outcome.take(...outcome.exits);
  if (ends.some(({ traps }) => traps.length > 0)) {
    ends = possible(ends, context).flatMap((end) => runTraps(end, context));
    statuses.add(true).add(false);
  }
  const succeeded = statuses.size === 1 ? statuses.has(true) : undefined;
  if (!context.captured) return { output: EMPTY, succeeded };
  const differ = (): boolean => ends.some(({ printed }) => printed !== ends[0]?.printed);
  if (differ()) ends = possible(ends, context);
  return { output: streamOfPrinted((differ() ? ends.reduce(merge) : ends[0])?.printed), succeeded };
}

/** `$(…)`. */
export function substitute(
  part: { text: string; script: ParsedScript | undefined },
  state: State,
  context: Context,
): Value {
  if (/^\$\{/.test(part.text)) doubt(context, 'a substitution in braces changes the shell that it is in');
  const value = capture(part.script, state, context).value();
  if (!isLiteral(value)) return { ...value, source: part.text };
  let end = value.length;
  while (value[end - 1] === '\n') end--;
  return value.slice(0, end).replaceAll('\0', '');
}

/** `<(…)` and `>(…)`. */
export function substituteProcess(
  { operator, script }: ProcessSubstitutionPart,
  state: State,
  context: Context,
): Stream {
  const input = operator === '>' ? unknownStream('what is written to a process') : state.input;
  return capture(script, { ...state, input }, context);
}

function capture(script: ParsedScript | undefined, state: State, context: Context): Stream {
  if (!script) {
    doubt(context, 'a substitution could not be read');
    return unknownStream('a substitution');
  }
  const outer = { ...context, captured: true, tested: true };
  return inSubshell(state, outer, (copy, inner) => context.interpreter.runList(script, [copy], inner)).output;
}

function runTraps(end: State, context: Context): readonly State[] {
  const inner = end.traps.length > 0 ? deeper(context, 'a trap') : undefined;
  if (!inner) return [end];
  return end.traps.flatMap((handler) => {
    const outcome = perhaps(inner, (each) => runText(handler, { ...end, traps: [] }, each));
    return outcome.take(...outcome.exits);
  });
}
