import { type Arg, after, isLiteral, prefixOf, show, unknown } from '../arg.ts';
import { type Context, doubt } from '../context.ts';
import { evaluateText } from '../expand/arithmetic.ts';
import { toList } from '../expand/globs.ts';
import { isCounted } from '../expand/parameters.ts';
import { Outcome } from '../run/outcome.ts';
import { NUMBER, print, type State, type Variable } from '../state.ts';
import { unknownStream, type Value } from '../stream.ts';
import { assign, define, elementsOf, IDENTIFIER, isList, variable } from '../variables.ts';
import type { Builtin, Builtins } from './builtin.ts';

/** An operand of `export` and its like that the parser saw to be an assignment. */
export interface Declared {
  name: string;
  value: Variable['value'];
}

/** The builtins whose operands the shell expands as assignments. */
export const DECLARERS = new Set(['declare', 'export', 'local', 'readonly', 'typeset']);

export const VARIABLES: Builtins = {
  ...Object.fromEntries(
    [...DECLARERS].map((name): [string, Builtin] => [
      name,
      (args, state, context) => declare(name, args, state, context),
    ]),
  ),
  unset(args, state, context) {
    for (const arg of args.filter((each) => !prefixOf(each).startsWith('-'))) {
      const element = /^(\w+)\[[\w@*]*\]$/.exec(show(arg))?.[1];
      if (args.includes('-f')) state.functions = new Map([...state.functions].filter(([name]) => name !== arg));
      else if (element) assign(element, [unknown(`$${element}`)], state, context);
      else if (isName(arg, context)) define(arg, { value: null }, state, context);
    }
    return Outcome.of(state);
  },
  shift([count = '1', ...arrays], state, context) {
    if (context.dialect === 'zsh' && (arrays.length > 0 || /^[A-Za-z_-]/.test(prefixOf(count))))
      doubt(context, 'shift changes an array');
    const [name, ...rest] = state.parameters as [Value, ...Value[]];
    const by = isLiteral(count) && /^\d+$/.test(count) ? Number(count) : undefined;
    if (by !== undefined && isCounted(rest.slice(0, by))) {
      if (by > rest.length) return Outcome.of(state, false);
      state.parameters = [name, ...rest.slice(by)];
      return Outcome.of(state, true);
    }
    // Shifting a list of unknown length leaves the same list.
    if (rest.length !== 1 || isCounted(rest)) state.parameters = [name, unknown('$@')];
    return Outcome.of(state);
  },
  let(args, state, context) {
    if (!args.every(isLiteral)) doubt(context, 'let evaluates text that is not known');
    for (const expression of toList(args, state, context)) evaluateText(expression, state, context);
    return Outcome.of(state);
  },
  getopts([, name, ...given], state, context) {
    const words = given.length > 0 ? given : state.parameters.slice(1);
    const [first = ''] = words;
    const none = isLiteral(first) && !first.startsWith('-');
    if (isName(name, context)) assign(name, none ? '?' : unknown('an option'), state, context);
    assign('OPTIND', none ? '1' : NUMBER, state, context);
    return Outcome.of(state, none ? false : undefined);
  },
};

export function declare(
  builtin: string,
  operands: readonly (Arg | Declared)[],
  state: State,
  context: Context,
): Outcome {
  const isFlag = (operand: Arg | Declared): operand is string => typeof operand === 'string' && /^[-+]/.test(operand);
  const flags = operands.filter(isFlag).join('');
  const named = operands.filter((operand) => !isFlag(operand));
  if (named.length === 0 || (context.dialect === 'zsh' ? /[pf]/ : /[pfF]/).test(flags)) {
    if (flags.includes('f') && (builtin === 'export' || flags.includes('x')))
      doubt(context, 'the call exports a function');
    print(state, context, unknownStream(builtin));
    return Outcome.of(state);
  }
  if (builtin !== 'export' && flags.includes('n')) doubt(context, 'a variable refers to another by name');
  const local = builtin === 'local' || (builtin !== 'export' && builtin !== 'readonly' && !flags.includes('g'));
  const unexports = builtin === 'export' ? flags.includes('n') : /\+\w*x/.test(flags);
  const exports = (builtin === 'export' || flags.includes('x')) && !unexports;
  const transforms = builtin !== 'export' && /[AEFilLnRTuUZ]/.test(flags);
  const zsh = context.dialect === 'zsh';
  const empty = flags.includes('a') ? [] : '';
  for (const operand of named) {
    const declared = typeof operand === 'object' && 'name' in operand ? operand : readDeclared(operand, context);
    if (!declared) continue;
    const { name, value } = declared;
    const own = state.variables.get(name);
    // Outside a function nothing reads `hidden`, so the variable simply stays.
    if (local && !state.hidden.has(name)) state.hidden = new Map(state.hidden).set(name, own);
    if (transforms && flags.includes('i') && value && !isList(value)) evaluateText(value, state, context);
    const kept = (): Declared['value'] =>
      isList(own?.value ?? null) ? elementsOf(name, state, context) : variable(name, state, context);
    const stored =
      value === undefined
        ? builtin === 'local' || (zsh && local && context.returns)
          ? zsh
            ? empty
            : null
          : kept()
        : value;
    const opaque = transforms || (own?.special && !local && value !== undefined);
    define(
      name,
      {
        value: opaque ? [unknown(`$${name}`)] : unexports ? [stored ?? []].flat() : stored,
        exported: exports || (own?.exported && !unexports) || undefined,
        special: opaque || builtin === 'readonly' || flags.includes('r') || (own?.special && !local) || undefined,
      },
      state,
      context,
    );
  }
  return Outcome.of(state);
}

/** `NAME` or `NAME=value`, from a word that was quoted or computed. */
function readDeclared(arg: Arg, context: Context): { name: string; value: Value | undefined } | undefined {
  const name = /^[A-Za-z_]\w*(?==)/.exec(prefixOf(arg))?.[0];
  if (name === undefined) return isName(arg, context) ? { name: arg, value: undefined } : undefined;
  const value = after(arg, name.length + 1) as Value;
  if (prefixOf(value).startsWith('(')) doubt(context, 'a quoted array assignment may run a command');
  return { name, value };
}

/** The shell evaluates the index in a name such as `a[…]`, and an unknown name may be `PATH`. */
export function isName(arg: Arg | undefined, context: Context): arg is string {
  if (isLiteral(arg) && IDENTIFIER.test(arg)) return true;
  if (arg !== undefined) doubt(context, 'the call sets a variable whose name is computed');
  return false;
}
