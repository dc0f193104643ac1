import { type Arg, textOf, unknown } from '../arg.ts';
import { type Option, parseOptions } from './options.ts';

/** The words after a program's name. `undefined` is one word whose value is unknown, so it could be any option. */
export type Args = readonly (string | undefined)[];

/** Says whether a program provably changes nothing when it gets these words. */
export type Reader = (args: Args) => boolean;

/** The forms in which programs only read, by their base names. */
export interface Readers {
  /** Forms that stay on this machine, end by themselves and answer the same twice, so a capture may run them. */
  readonly local?: Readonly<Record<string, Reader>>;
  /** Forms that may wait, use the network or answer at random. For a program in both, this accepts the local ones too. */
  readonly other?: Readonly<Record<string, Reader>>;
}

export interface Scan {
  options: readonly Option<string>[];
  operands: Args;
}

export const always: Reader = () => true;

export function list(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}

export function setOf(names: string): Set<string> {
  return new Set(list(names));
}

/** Gives every name in a space-separated list the same entry of a table. */
export function each<T>(names: string, entry: T): Record<string, T> {
  return Object.fromEntries(list(names).map((name) => [name, entry]));
}

/**
 * For a program that reads unless it gets one of a few options. `valued` lists those that take a value in every
 * implementation: what follows them is not an option.
 *
 * @example unless('-o --output', '-k= -t=')
 */
export function unless(writing: string, valued = ''): Reader {
  const table = { valued, writing };
  const names = list(writing);
  return (args) => {
    // After an option, `--` may be that option's value and end nothing.
    const words = args.map((word, at) => (word === '--' && args[at - 1]?.startsWith('-') ? '-' : word));
    const { has, unknown, uncertain } = parseOptions(asArgs(words), table, { exact: true });
    return !uncertain && !has('writing') && !unknown.some((start) => names.some((name) => name.startsWith(start)));
  };
}

/**
 * For a program that reads only with the options listed, and only if `accepts` agrees. They are spelled as in an
 * `OptionTable`.
 *
 * @example only('-c -d -f= --count --skip-fields=', atMost(1))
 */
export function only(grammar: string, accepts: (scan: Scan) => boolean = () => true): Reader {
  const scan = scanner(grammar);
  return (args) => {
    const scanned = scan(args);
    return scanned !== undefined && accepts(scanned);
  };
}

/** For a program with subcommands, before which the options in `grammar` may stand. The key `''` is no subcommand. */
export function subcommands(table: Record<string, Reader>, grammar = '', accepts?: (scan: Scan) => boolean): Reader {
  const scan = scanner(grammar, true);
  const readers = new Map(Object.entries(table));
  return (args) => {
    const scanned = scan(args);
    if (!scanned || accepts?.(scanned) === false) return false;
    const [name, ...rest] = scanned.operands.length > 0 ? scanned.operands : [''];
    return name !== undefined && (readers.get(name)?.(rest) ?? false);
  };
}

export function either(...readers: Reader[]): Reader {
  return (args) => readers.some((reader) => reader(args));
}

export function atMost(count: number): (scan: Scan) => boolean {
  return ({ operands }) => operands.length <= count;
}

/** Accepts a command line that has one of these options. */
export function given(names: string): (scan: Scan) => boolean {
  return (scan) => valuesOf(scan, names).length > 0;
}

export function valuesOf({ options }: Scan, names: string): Args {
  const wanted = list(names);
  return options.filter(({ spelling }) => wanted.includes(spelling)).map(({ value = '' }) => textOf(value));
}

/** Whether every word is known and matches. */
export function allMatch(words: Args, pattern: RegExp): boolean {
  return words.every((word) => word !== undefined && pattern.test(word));
}

export function asArgs(words: Args): Arg[] {
  return words.map((word) => word ?? unknown('a word', { single: true }));
}

/** Reads a command line that has only these options. A value attached to a long one never makes it write. */
export function scanner(grammar: string, stopAtOperand = false): (args: Args) => Scan | undefined {
  const table = { known: grammar.replace(/(?<!\S)--[\w-]+(?!\S)/g, '$&[=]') };
  return (args) => {
    const { given, operands, unknown, uncertain } = parseOptions(asArgs(args), table, { stopAtOperand, exact: true });
    // An option that lacks its value is an error, or does without one, as in `journalctl -n`.
    const strange = unknown.some((name) => !list(grammar).includes(`${name}=`));
    return strange || uncertain ? undefined : { options: given, operands: operands.map(textOf) };
  };
}
