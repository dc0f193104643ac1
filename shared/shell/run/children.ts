import { type Arg, isLiteral, prefixOf, show, unknown } from '../arg.ts';
import { type Context, isLocal } from '../context.ts';
import { absolute, REMOTE_HOME } from '../paths.ts';
import type { Nested } from '../rules/rule.ts';
import { newState, type State, type Variable } from '../state.ts';
import { streamOf, type Value } from '../stream.ts';
import { define, isList } from '../variables.ts';

/** Variables that a new shell sets itself, whatever its environment holds. */
const RESET = new Set(['IFS', 'PWD', 'OLDPWD', 'BASH_SOURCE']);

/** The state in which a nested command starts. `context` is the child's. */
export function childOf(parent: State, { cwd, env = {}, inherit, hop, stdin }: Nested, context: Context): State {
  const child = { ...parent };
  const away = hop !== undefined && !isLocal([hop]);
  const passed = away ? 'unknown' : (inherit ?? (hop ? 'unknown' : 'all'));
  if (passed !== 'all') Object.assign(child, { variables: new Map(), inherit: passed });
  if (away) child.cwd = REMOTE_HOME;
  if (hop?.via === 'ssh') define('HOME', { value: REMOTE_HOME, exported: true }, child, context);
  if (cwd !== undefined) child.cwd = folderAt(cwd, child.cwd);
  if (stdin !== undefined) child.input = streamOf(asValue(stdin));
  for (const [name, value] of Object.entries(env)) {
    define(name, { value: value === null ? null : asValue(value), exported: true }, child, context);
  }
  return child;
}

/** A shell that has just started: it has its parent's environment, folder and input, and nothing else. */
export function newShell(
  { cwd, variables, inherit, input }: State,
  parameters: Value[],
  options: readonly string[],
): State {
  const passed = [...variables]
    .filter(([name, { value }]) => !RESET.has(name) && !isList(value))
    .map(([name, { value, exported }]): [string, Variable] => [
      name,
      exported ? { value, exported } : { value, foreign: true },
    ]);
  return { ...newState(cwd), variables: new Map(passed), inherit, input, parameters, options: new Set(options) };
}

/** A word as the folder that a program changes to. */
export function folderAt(path: Arg, cwd: Value): Value {
  const whole = absolute(path, cwd);
  return isLiteral(whole) ? whole.replace(/(?<=.)\/$/, '') : asValue(whole);
}

function asValue(arg: Arg): Value {
  if (isLiteral(arg) || arg.kind === 'unknown') return arg;
  return unknown(show(arg), { prefix: prefixOf(arg), pattern: arg.pattern, single: true });
}
