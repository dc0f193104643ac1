import { escapePattern } from '../pattern.ts';
import { LIMITS } from './limits.ts';

/** One word of a command, after the shell has expanded it. Most are plain strings. */
export type Arg = string | Glob | Unknown;

/** The paths that a shell pattern matches: any number of words. A relative pattern starts at the command's folder. */
export interface Glob {
  readonly kind: 'glob';
  readonly pattern: string;
}

/** Text that is known only when the call runs. Unless it is `single`, it may be any number of words. */
export interface Unknown {
  readonly kind: 'unknown';
  /** The text that the word is known to start with. */
  readonly prefix: string;
  /** How the call spells it, for messages. */
  readonly source: string;
  readonly single?: boolean;
  /** A shell pattern that the word certainly matches, as for `out.$$`. */
  readonly pattern?: string;
  /** Resolved paths that the word certainly lies in or below, as for the output of `find`. */
  readonly within?: readonly string[];
  /** The whole word could be resolved by asking for the agent's environment. */
  readonly askable?: boolean;
  /** The word is `prefix` followed by this variable, as set beyond the first `hops` of the door. */
  readonly variable?: { name: string; hops: number };
}

export function glob(pattern: string): Glob {
  return { kind: 'glob', pattern };
}

export function unknown(source: string, known: Partial<Omit<Unknown, 'kind' | 'source'>> = {}): Unknown {
  return { kind: 'unknown', prefix: '', source, ...known };
}

export function isLiteral(arg: Arg | undefined): arg is string {
  return typeof arg === 'string';
}

export function textOf(arg: Arg | undefined): string | undefined {
  return typeof arg === 'string' ? arg : undefined;
}

/** The text that a word is known to start with. */
export function prefixOf(arg: Arg): string {
  if (typeof arg === 'string') return arg;
  if (arg.kind === 'unknown') return arg.prefix;
  let end = 0;
  while (end < arg.pattern.length && !'*?['.includes(arg.pattern[end] as string)) {
    end += arg.pattern[end] === '\\' ? 2 : 1;
  }
  return arg.pattern.slice(0, end).replace(/\\(.)/gs, '$1');
}

/** A shell pattern that covers all that a word can be, if there is one. */
export function patternOf(arg: Arg): string | undefined {
  return typeof arg === 'string' ? escapePattern(arg) : arg.pattern;
}

/** A word as a message shows it. */
export function show(arg: Arg): string {
  return typeof arg === 'string' ? arg : arg.kind === 'glob' ? arg.pattern : arg.source;
}

/** What follows the first `length` characters of a word's known prefix: the `x` of `--out=x` or `of=x`. */
export function after(arg: Arg, length: number): Arg {
  if (typeof arg === 'string') return arg.slice(length);
  const prefix = prefixOf(arg);
  const pattern = arg.pattern?.slice(escapePattern(prefix.slice(0, length)).length);
  const variable = arg.kind === 'unknown' ? arg.variable : undefined;
  return unknown(show(arg), { prefix: prefix.slice(length), single: true, pattern, variable });
}

/** The variable beyond the command's door whose value is the whole of a word, if there is one. */
export function variableOf(arg: Arg | undefined, door: readonly unknown[]): string | undefined {
  const variable = wholeVariable(arg);
  return variable?.hops === door.length ? variable.name : undefined;
}

function wholeVariable(arg: Arg | undefined): Unknown['variable'] {
  return typeof arg === 'object' && arg.kind === 'unknown' && arg.prefix === '' ? arg.variable : undefined;
}

/** Words written together as one: `join(folder, '/', name)`, `join(file, '.bak')`. */
export function join(...args: readonly Arg[]): Arg {
  if (args.every(isLiteral)) return args.join('');
  const parts = args.filter((arg) => arg !== '');
  if (parts.length === 1) return parts[0] as Arg;
  const first = parts.findIndex((arg) => !isLiteral(arg));
  const patterns = parts.map(patternOf);
  const [head, ...tail] = parts as [Arg, ...Arg[]];
  const roots = !isLiteral(head) && head.kind === 'unknown' ? head.within : undefined;
  const staysBelow = tail.every((arg) => patternOf(arg)?.includes('..') === false);
  // With more at the end of its name, a root itself becomes one of its siblings.
  const sibling = !prefixOf(tail[0] as Arg).startsWith('/');
  const pattern = patterns.includes(undefined) ? undefined : patterns.join('');
  return unknown(parts.map(show).join('').slice(0, LIMITS.path), {
    prefix: parts
      .slice(0, first + 1)
      .map(prefixOf)
      .join('')
      .slice(0, LIMITS.path),
    single: parts.every(isOneWord),
    askable: parts.every((arg) => isLiteral(arg) || (arg.kind === 'unknown' && arg.askable)),
    variable: first === parts.length - 1 ? wholeVariable(parts[first]) : undefined,
    pattern: pattern && pattern.length <= LIMITS.path ? pattern : undefined,
    within: staysBelow ? roots?.map((root) => (sibling && !root.endsWith('/') ? folderOf(root) : root)) : undefined,
  });
}

export function isOneWord(arg: Arg): boolean {
  return isLiteral(arg) || (arg.kind === 'unknown' && arg.single === true);
}

/** The last name in a path. It never has a slash, however little is known of the path. */
export function baseName(arg: Arg): Arg {
  const last = (path: string): string => path.split('/').findLast((name) => name !== '') ?? '';
  if (typeof arg === 'string') return arg.includes('/') ? last(arg) : arg;
  return unknown(show(arg), { single: true, pattern: arg.pattern === undefined ? '*' : last(arg.pattern) });
}

function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}
