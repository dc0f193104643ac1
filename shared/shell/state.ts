import type { Function as FunctionNode } from 'unbash';
import { unknown } from './arg.ts';
import type { Findings } from './findings.ts';
import { LIMITS } from './limits.ts';
import { CALLS_INPUT, EMPTY, type Printed, type Stream, unknownStream, type Value } from './stream.ts';

export interface Variable {
  /** `null` once it is unset. */
  readonly value: Value | readonly Value[] | null;
  readonly exported?: boolean;
  /**
   * A parent shell set the variable without `export`, so it is inherited only if the agent's environment has it too.
   */
  readonly foreign?: boolean;
  /** The variable has an attribute, such as `-i` or `-r`, under which an assignment does not store its text. */
  readonly special?: boolean;
}

/**
 * One shell, on one way through a script. A command works on a shallow copy and replaces fields, never their contents,
 * so two states are the same when their fields are.
 */
export interface State {
  cwd: Value;
  /** Set if this state is reached only when `cd` failed. Called lazily, to tell whether that failure is possible. */
  missed: (() => boolean) | undefined;
  folderStack: readonly Value[];
  variables: ReadonlyMap<string, Variable>;
  /** What a variable is that the call has not set. `more`: the agent's, or else unknown, after code that was not read. */
  inherit: 'all' | 'more' | 'none' | 'unknown';
  /** What the current function's `local` hid. */
  hidden: ReadonlyMap<string, Variable | undefined>;
  /** `$0`, `$1` and so on. */
  parameters: readonly Value[];
  /** `null` is a function whose body depends on the way taken. */
  functions: ReadonlyMap<string, FunctionNode['body'] | null>;
  /** What `set` and `shopt` turned on. */
  options: ReadonlySet<string>;
  traps: readonly string[];
  input: Stream;
  printed: Printed | undefined;
}

export const NUMBER = unknown('a number', { single: true, pattern: '[-0-9]*' });
const VARIES = unknown('a value that depends on the way taken');

export function newState(cwd: Value): State {
  return {
    cwd,
    missed: undefined,
    folderStack: [],
    variables: new Map(),
    inherit: 'all',
    hidden: new Map(),
    parameters: [unknown('$0', { single: true })],
    functions: new Map(),
    options: new Set(),
    traps: [],
    input: CALLS_INPUT,
    printed: undefined,
  };
}

export function print(state: State, context: { captured: boolean }, stream: Stream): void {
  if (context.captured && stream !== EMPTY) state.printed = { stream, earlier: state.printed };
}

/** Turns shell options on and off. */
export function turn(on: readonly string[], off: readonly string[], state: State): void {
  if (on.length + off.length > 0)
    state.options = new Set([...state.options, ...on].filter((name) => !off.includes(name)));
}

export function sameState(a: State, b: State): boolean {
  return a === b || (Object.keys(a) as (keyof State)[]).every((field) => a[field] === b[field]);
}

/** The states that can really occur. */
export function possible(states: readonly State[], { findings }: { findings: Findings }): readonly State[] {
  if (!states.some(({ missed }) => missed)) return states;
  findings.guessed = true;
  return distinct(states.filter(({ missed }) => missed?.() ?? true).map((state) => ({ ...state, missed: undefined })));
}

/** Deduplicates states and merges them down to the limit. States in the same folder are merged first. */
export function distinct(states: readonly State[]): readonly State[] {
  if (states.length <= 1) return states;
  const kept: State[] = [];
  for (const state of states) {
    if (kept.some((other) => sameState(state, other))) continue;
    if (kept.length < LIMITS.states) kept.push(state);
    else {
      const near = kept.findLastIndex(({ cwd }) => cwd === state.cwd);
      kept.splice(near, 1, merge(kept.at(near) as State, state));
    }
  }
  return kept;
}

/** A state that covers both. It equals `a` if `a` already does, which is how a loop's analysis converges. */
export function merge(a: State, b: State): State {
  return {
    cwd: a.cwd === b.cwd ? a.cwd : VARIES,
    missed: a.missed === b.missed ? a.missed : undefined,
    folderStack: mergeLists(a.folderStack, b.folderStack),
    variables: mergeMaps(a.variables, b.variables, mergeVariables),
    inherit: a.inherit === b.inherit ? a.inherit : mergeInherit(a.inherit, b.inherit),
    hidden: mergeMaps<Variable | undefined>(a.hidden, b.hidden, mergeVariables),
    parameters: mergeLists(a.parameters, b.parameters),
    functions: mergeMaps(a.functions, b.functions, () => null),
    options: mergeOptions(a.options, b.options),
    traps: b.traps.every((trap) => a.traps.includes(trap)) ? a.traps : [...new Set([...a.traps, ...b.traps])],
    input: a.input === b.input || blurred.has(a.input) ? a.input : blur(a.input),
    printed: a.printed === b.printed ? a.printed : ANY_OUTPUT,
  };
}

const ANY_OUTPUT: Printed = { stream: unknownStream('output that depends on the way taken'), earlier: undefined };
const ANY_LIST: readonly Value[] = [VARIES, VARIES];
const blurred = new WeakSet<Stream>();

/** An unknown remainder of a stream. */
function blur(stream: Stream): Stream {
  const rest = unknownStream('the rest of the input', stream.within);
  blurred.add(rest);
  return rest;
}

function mergeInherit(...both: State['inherit'][]): State['inherit'] {
  return both.includes('none') || both.includes('unknown') ? 'unknown' : 'more';
}

function mergeLists(a: readonly Value[], b: readonly Value[]): readonly Value[] {
  return a.length === b.length && a.every((value, at) => value === b[at]) ? a : ANY_LIST;
}

function mergeMaps<Entry>(
  a: ReadonlyMap<string, Entry>,
  b: ReadonlyMap<string, Entry>,
  mergeEntries: (a: Entry | undefined, b: Entry | undefined) => Entry,
): ReadonlyMap<string, Entry> {
  if (a === b) return a;
  let merged: Map<string, Entry> | undefined;
  for (const name of new Set([...a.keys(), ...b.keys()])) {
    const entry = a.get(name) === b.get(name) ? (a.get(name) as Entry) : mergeEntries(a.get(name), b.get(name));
    if (entry === a.get(name)) continue;
    merged ??= new Map(a);
    merged.set(name, entry);
  }
  return merged ?? a;
}

function mergeVariables(a: Variable | undefined, b: Variable | undefined): Variable {
  const isNumber = (value: Variable['value'] | undefined): boolean =>
    value === NUMBER || (typeof value === 'string' && /^-?\d+$/.test(value));
  const agree = a?.value === b?.value && a?.exported === b?.exported;
  const value = agree && a ? a.value : isNumber(a?.value) && isNumber(b?.value) ? NUMBER : VARIES;
  const [exported, special] = [a?.exported || b?.exported, a?.special || b?.special];
  return a?.value === value && a.exported === exported && a.special === special ? a : { value, exported, special };
}

/** Options that stop a script hold only if both have them; those that widen a glob, if either has. */
function mergeOptions(a: ReadonlySet<string>, b: ReadonlySet<string>): ReadonlySet<string> {
  const narrows = (option: string): boolean => ['errexit', 'nounset', 'noglob', 'nullglob'].includes(option);
  const merged = new Set([...a, ...b].filter((option) => !narrows(option) || (a.has(option) && b.has(option))));
  return merged.size === a.size && [...merged].every((option) => a.has(option)) ? a : merged;
}
