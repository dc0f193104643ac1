import type { Arg } from '../arg.ts';
import type { Context } from '../context.ts';
import { Outcome } from '../run/outcome.ts';
import { print, type State } from '../state.ts';
import { unknownStream } from '../stream.ts';

/** A shell builtin. It may modify the state that it is given. */
export type Builtin = (args: readonly Arg[], state: State, context: Context) => Outcome;
export type Builtins = Readonly<Record<string, Builtin>>;

/** A builtin that only reports on the shell, or changes nothing that affects files. */
export const inert: Builtin = (_, state, context) => {
  print(state, context, unknownStream('what the shell says of itself'));
  return Outcome.of(state);
};
