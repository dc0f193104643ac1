import type { Assignment, Command } from 'unbash';
import { type Arg, isLiteral, join, unknown } from '../arg.ts';
import { DECLARERS, type Declared, declare } from '../builtins/variables.ts';
import { type Context, deeper } from '../context.ts';
import { integerOf } from '../expand/arithmetic.ts';
import { failsToMatch, toList } from '../expand/globs.ts';
import { isCounted } from '../expand/parameters.ts';
import { expandValue } from '../expand/values.ts';
import { expandWord, expandWords } from '../expand/words.ts';
import { aliasOf } from '../profile.ts';
import { print, type State, type Variable } from '../state.ts';
import { unknownStream, type Value } from '../stream.ts';
import { assign, define, elementsOf, isList, variable } from '../variables.ts';
import { builtin, invoke } from './invoke.ts';
import { Outcome } from './outcome.ts';
import { openRedirects, withRedirects } from './redirects.ts';
import { runText } from './shells.ts';

/** A simple command: assignments, words and redirections. */
export function runCommand(node: Command, state: State, context: Context): Outcome {
  const assignments = node.prefix.filter((part) => part.type === 'Assignment');
  const { name, args, redirects } = node;
  if (name && DECLARERS.has(name.value) && !state.functions.has(name.value)) {
    const operands = args.flatMap((arg): (Arg | Declared)[] =>
      arg.type === 'Word'
        ? expandWord(arg, state, context)
        : [{ name: arg.name, value: assignedBy(arg, state, context) }],
    );
    for (const assignment of assignments) assignedBy(assignment, state, context);
    return withRedirects(redirects, state, context, (inner) => declare(name.value, operands, state, inner));
  }

  const zsh = context.dialect === 'zsh';
  const words = [...(name ? [name] : []), ...args];
  const { options } = state;
  // zsh's precommand modifiers.
  while (zsh && /^(?:noglob|nocorrect)$/.test(words[0]?.text ?? '')) {
    if (words.shift()?.text === 'noglob') state.options = new Set([...options, 'noglob']);
  }
  const argv = words.flatMap((arg) =>
    arg.type === 'Word' ? expandWord(arg, state, context) : [asWord(arg, state, context)],
  );
  state.options = options;
  if (argv.length === 0) {
    for (const assignment of assignments)
      assign(assignment.name, assignedBy(assignment, state, context), state, context);
    const certain = !assignments.some(({ text }) => /\$\(|`/.test(text));
    return withRedirects(redirects, state, context, (inner) => {
      // `$(< file)` is short for `$(cat file)`.
      // zsh runs `cat` for any redirection without a command.
      if (redirects[0]?.operator === '<' || (zsh && words.length + assignments.length === 0))
        print(state, inner, state.input);
      const outcome = Outcome.of(state, certain || undefined);
      // A read-only variable ends the shell, and in zsh so does a pattern with no match.
      return assignments.some(
        ({ name, text }) => state.variables.get(name)?.special || (zsh && /=\(.*[*?[]/s.test(text)),
      )
        ? outcome.add('exit failed', [state])
        : outcome;
    });
  }
  if (argv.length === 1 && argv[0] === 'exec') {
    if (openRedirects(redirects, state, context)) print(state, context, unknownStream('redirected output'));
    return Outcome.of(state, true);
  }
  return withRedirects(redirects, state, context, (inner) => {
    const outer = assignments.map(({ name }) => [name, state.variables.get(name)] as const);
    const { variables } = state;
    for (const each of assignments)
      define(each.name, { value: assignedBy(each, state, inner), exported: true }, state, inner);
    const during = state.variables;
    const outcome = invokeSpelled(argv, name?.text, state, inner);
    if (assignments.length === 0) return outcome;
    return outcome.edited((end) => {
      if (end.variables === during) end.variables = variables;
      else for (const [name, entry] of outer) define(name, entry, end, inner);
    });
  });
}

/** Runs a command whose name the call spells out, so that it may be an alias. */
function invokeSpelled(argv: readonly Arg[], spelled: string | undefined, state: State, context: Context): Outcome {
  const [name, ...args] = argv;
  const own = isLiteral(name) && state.functions.has(name);
  const alias = spelled !== undefined && name === spelled && !own ? aliasOf(spelled, context) : undefined;
  const inner = alias !== undefined && deeper({ ...context, origin: 'script' }, `the alias ${spelled}`);
  if (inner) {
    const { parameters } = state;
    const start = { ...state, parameters: [parameters[0] as Value, ...toList(args, state, context)] };
    return runText(`${alias} "$@"`, start, inner).edited((end) => Object.assign(end, { parameters }));
  }
  const inShell = own || (isLiteral(name) && builtin(name, context) !== undefined);
  return unlessUnmatched(inShell ? args : [], state, context, () => invoke(argv, state, context));
}

/** zsh ends at a pattern with no match, if the words are for the shell itself. A program just fails. */
export function unlessUnmatched(args: readonly Arg[], state: State, context: Context, run: () => Outcome): Outcome {
  const fails = failsToMatch(args, state, context);
  const ended = fails === false ? [] : [{ ...state }];
  return (fails ? new Outcome() : run()).add('exit failed', ended);
}

/** The whole value that a variable has after an assignment. */
function assignedBy(
  { name, value, index, append, text }: Assignment,
  state: State,
  context: Context,
): Variable['value'] {
  const zsh = context.dialect === 'zsh';
  if (value.type === 'ArrayValue') {
    const elements = toList(expandWords(value.elements, state, context), state, context);
    if (index || value.elements.some((element) => /^\[.*\]\+?=/s.test(element.text))) return [unknown(text)];
    return append ? [...elementsOf(name, state, context), ...elements] : elements;
  }
  const given = expandValue(value, state, context, true);
  const own = state.variables.get(name)?.value ?? null;
  if (zsh && !index && isList(own)) return append ? [...own, given] : given;
  if (!index && !isList(own)) return append ? (join(variable(name, state, context) ?? '', given) as Value) : given;
  const elements = isList(own) ? own : own === null ? [] : [own];
  const position = index ? integerOf(index, state, context) : 0;
  // zsh counts from 1, and an index into text names a character.
  const at = zsh && position !== undefined ? (typeof own === 'string' ? undefined : position - 1) : position;
  const fits = at !== undefined && at >= 0 && at <= elements.length && isCounted(elements);
  context.budget.spend(elements.length / 16);
  return fits
    ? elements.toSpliced(at, 1, append ? (join(elements[at] ?? '', given) as Value) : given)
    : [unknown(text)];
}

/** The parser takes `alias a=b` and `eval a=b` for assignments too. */
function asWord(assignment: Assignment, state: State, context: Context): Arg {
  const { name, value, index, append, text } = assignment;
  if (value.type === 'Word' && !index) return join(name, append ? '+=' : '=', expandValue(value, state, context, true));
  assignedBy(assignment, state, context);
  return unknown(text, { prefix: name });
}
