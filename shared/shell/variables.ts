import { unknown } from './arg.ts';
import { type Context, doubt } from './context.ts';
import { LIMITS } from './limits.ts';
import { ANYWHERE } from './paths.ts';
import { inAgentsShell } from './profile.ts';
import { NUMBER, type State, type Variable } from './state.ts';
import { HIJACKING } from './steering.ts';
import type { Value } from './stream.ts';

export const IDENTIFIER = /^[A-Za-z_]\w*$/;
export const DEFAULT_IFS = ' \t\n';

/** Variables that the shell sets itself, so the agent's environment says nothing about them. */
const COUNTERS = /^(?:S?RANDOM|SECONDS|LINENO|BASHPID|PPID|E?UID|EPOCHSECONDS|SHLVL|OPTIND|PIPESTATUS)$/;
const SHELLS_OWN =
  /^(?:_|BASH\w*|ZSH\w*|FUNCNAME|OLDPWD|REPLY|OPTARG|DIRSTACK|GROUPS|HOSTNAME|\w+TYPE|EPOCHREALTIME|SHELLOPTS)$/;

/** zsh ties these to its own state, so that to assign one may change what any later command does. */
const ZSHS_OWN =
  /^(?:argv|(?:cd|f|man|module_)?path|options|[gs]?aliases|functions|commands|dirstack|nameddirs|\w+_functions|(?:READ)?NULLCMD|ARGC|ARGV0|USERNAME)$/;

export function isList(value: Variable['value']): value is readonly Value[] {
  return Array.isArray(value);
}

/** A variable's elements: one for plain text, and none if it is unset. */
export function elementsOf(name: string, state: State, context: Context): readonly Value[] {
  const value = lookUp(name, state, context);
  return value === null ? [] : isList(value) ? value : [value];
}

/** `$name`, or `null` if it is unset. */
export function variable(name: string, state: State, context: Context): Value | null {
  return elementsOf(name, state, context)[0] ?? null;
}

/** What a program that this shell starts finds in its environment. */
export function exported(name: string, state: State, context: Context): Value | null {
  const own = state.variables.get(name);
  if (!own) return inherited(name, state, context);
  if (own.value === null || isList(own.value)) return null;
  if (own.exported) return own.value;
  const outer = inherited(name, state, context);
  return typeof outer === 'string' ? own.value : outer;
}

export function assign(name: string, value: Variable['value'], state: State, context: Context): void {
  const { exported, special } = state.variables.get(name) ?? {};
  const stored = special || (typeof value === 'string' && value.length > LIMITS.text) ? unknown(`$${name}`) : value;
  define(
    name,
    { value: stored, exported: exported || state.options.has('allexport') || undefined, special },
    state,
    context,
  );
}

/** Replaces a variable with its attributes. `undefined` makes it the agent's again. */
export function define(name: string, entry: Variable | undefined, state: State, context: Context): void {
  if (context.dialect === 'zsh' && entry && ZSHS_OWN.test(name) && !HIJACKING.test(name))
    doubt(context, `the call sets ${name}, which is special in zsh`);
  const variables = new Map(state.variables);
  context.budget.spend(variables.size / 16);
  if (entry === undefined) variables.delete(name);
  else if (variables.has(name) || variables.size < LIMITS.variables) variables.set(name, entry);
  else {
    doubt(context, 'the call sets too many variables to follow');
    state.inherit = 'unknown';
  }
  state.variables = variables;
}

/** `$PWD`. Unknown in text-only analysis, whose verdict must hold in any folder. */
export function workingFolder({ cwd }: State, context: Context): Value {
  return context.inquiry.mute ? someFolder('$PWD', context) : cwd;
}

/**
 * An unknown absolute path, so never an option. In text-only analysis it counts as known, since a fact would name it.
 */
function someFolder(source: string, { inquiry }: Context): Value {
  return unknown(source, { prefix: '/', single: true, within: inquiry.mute ? [`${ANYWHERE}/`] : undefined });
}

/** A variable's text or elements, or `null` if it is unset. */
export function lookUp(name: string, state: State, context: Context): Variable['value'] {
  const own = state.variables.get(name);
  if (context.dialect === 'zsh' && ZSHS_OWN.test(name))
    return name === 'argv' ? state.parameters.slice(1) : [unknown(`$${name}`)];
  if (own) return own.foreign ? exported(name, state, context) : own.value;
  if (name === 'PWD') return workingFolder(state, context);
  if (name === 'BASH_SOURCE') return state.parameters.slice(0, 1);
  if (name === 'IFS') return DEFAULT_IFS;
  if (COUNTERS.test(name)) return NUMBER;
  if (context.dialect === 'zsh' && /^(?:(?:pipe)?status|match|MATCH|reply)$/.test(name)) return [unknown(`$${name}`)];
  if (SHELLS_OWN.test(name)) return unknown(`$${name}`);
  const value = inherited(name, state, context);
  return state.inherit === 'all' || state.inherit === 'more' ? inAgentsShell(name, value, context) : value;
}

function inherited(name: string, { inherit }: State, context: Context): Value | null {
  if (inherit === 'none') return null;
  const value = inherit === 'unknown' ? undefined : context.inquiry.ask({ kind: 'env', name });
  if (value === undefined && name === 'HOME') return someFolder('$HOME', context);
  const far = context.door.some(({ via }) => via !== 'sudo');
  const known = { askable: inherit === 'all', ...(far && { variable: { name, hops: context.door.length } }) };
  return value ?? (value === null && inherit === 'all' ? null : unknown(`$${name}`, known));
}
