import type { Arg } from '../arg.ts';
import type { Context } from '../context.ts';
import { isDash } from '../dialect.ts';
import { Outcome } from '../run/outcome.ts';
import type { State } from '../state.ts';
import { zshBuiltins } from '../zsh/builtins.ts';
import { CONTROL } from './control.ts';
import { FOLDERS } from './folders.ts';
import { INPUT } from './input.ts';
import { OUTPUT } from './output.ts';
import { SETTINGS } from './settings.ts';
import { VARIABLES } from './variables.ts';

/** A shell builtin. It may modify the state that it is given. */
export type Builtin = (args: readonly Arg[], state: State, context: Context) => Outcome;
export type Builtins = Readonly<Record<string, Builtin>>;

/** Builtins of bash that another shell takes for the name of a program, which is not found. */
const NOT_IN_ZSH = /^(?:mapfile|readarray|shopt)$/;
const NOT_IN_DASH = /^(?:mapfile|readarray|shopt|source|pushd|popd|dirs|let|builtin)$/;

const notFound: Builtin = (_, state) => Outcome.of(state, false);

let common: Map<string, Builtin> | undefined;
let zsh: Map<string, Builtin> | undefined;

export function builtin(name: string, context: Context): Builtin | undefined {
  // Built on first use: these modules and the interpreter import one another.
  common ??= new Map(Object.entries({ ...CONTROL, ...FOLDERS, ...INPUT, ...OUTPUT, ...SETTINGS, ...VARIABLES }));
  if (context.dialect !== 'zsh') return NOT_IN_DASH.test(name) && isDash(context) ? notFound : common.get(name);
  zsh ??= new Map(Object.entries(zshBuiltins()));
  return NOT_IN_ZSH.test(name) ? notFound : (zsh.get(name) ?? common.get(name));
}
