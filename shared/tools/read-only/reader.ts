/** The words after a program's name. `undefined` is one word whose value is unknown, so it could be any option. */
export type Args = readonly (string | undefined)[];

/** Says whether a program provably changes nothing when it gets these words. */
export type Reader = (args: Args) => boolean;

export interface Scan {
  options: { name: string; value: string | undefined }[];
  operands: Args;
}

type Takes = 'nothing' | 'value' | 'attached value';

export const always: Reader = () => true;

export function list(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}

/** Gives every name in a space-separated list the same entry of a table. */
export function each<T>(names: string, entry: T): Record<string, T> {
  return Object.fromEntries(list(names).map((name) => [name, entry]));
}

/**
 * For a program that reads unless it gets one of a few options. `valued` lists the letters that take a value in every
 * implementation: what follows them is not an option.
 *
 * @example unless('-o --output', 'kt')
 */
export function unless(writing: string, valued = ''): Reader {
  const names = list(writing);
  return (args) => {
    for (let at = 0; at < args.length; at++) {
      const word = args[at];
      if (word === undefined) return false;
      if (word === '--') {
        // After an option, `--` may be that option's value and end nothing.
        if (!args[at - 1]?.startsWith('-')) return true;
      } else if (word.startsWith('--')) {
        const [abbreviation = ''] = word.split('=', 1);
        if (names.some((name) => name.startsWith(abbreviation))) return false;
      } else if (word.startsWith('-')) {
        const letters = Array.from(word.slice(1));
        const last = letters.findIndex((letter) => valued.includes(letter));
        if (letters.slice(0, last < 0 ? undefined : last + 1).some((letter) => names.includes(`-${letter}`))) {
          return false;
        }
        if (last >= 0 && last === letters.length - 1) at++;
      }
    }
    return true;
  };
}

/**
 * For a program that reads only with the options listed, and only if `accepts` agrees. In `grammar`, `-abc` lists three
 * flags, a trailing `=` marks options that take a value, and `?` letters whose value is optional and attached.
 *
 * @example only('-cdu -fs= --count --skip-fields=', atMost(1))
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
  const scan = scanner(grammar, 'before operands');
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
  return options.filter(({ name }) => wanted.includes(name)).map(({ value }) => value);
}

/** Whether every word is known and matches. */
export function allMatch(words: Args, pattern: RegExp): boolean {
  return words.every((word) => word !== undefined && pattern.test(word));
}

export function scanner(grammar: string, where?: 'before operands'): (args: Args) => Scan | undefined {
  let known: Map<string, Takes> | undefined;
  return (args) => {
    // Built on first use, because a hook loads the whole table to ask about one program.
    known ??= readGrammar(grammar);
    const options: Scan['options'] = [];
    const operands: (string | undefined)[] = [];
    for (let at = 0; at < args.length; at++) {
      const word = args[at];
      if (word === undefined) return undefined;
      if (word === '--') return { options, operands: operands.concat(args.slice(at + 1)) };
      if (word === '-' || !word.startsWith('-')) {
        if (where) return { options, operands: args.slice(at) };
        operands.push(word);
      } else if (word.startsWith('--')) {
        const [name = ''] = word.split('=', 1);
        if (!known.has(name)) return undefined;
        if (name !== word) options.push({ name, value: word.slice(name.length + 1) });
        else options.push({ name, value: known.get(name) === 'value' ? args[++at] : '' });
      } else {
        for (let next = 2; next <= word.length; next++) {
          const name = `-${word[next - 1]}`;
          const takes = known.get(name);
          if (!takes) return undefined;
          const attached = takes === 'nothing' ? '' : word.slice(next);
          options.push({ name, value: takes === 'value' && attached === '' ? args[++at] : attached });
          if (takes !== 'nothing') break;
        }
      }
    }
    return { options, operands };
  };
}

function readGrammar(grammar: string): Map<string, Takes> {
  return new Map(
    list(grammar).flatMap((entry) => {
      const takes: Takes = entry.endsWith('=') ? 'value' : entry.endsWith('?') ? 'attached value' : 'nothing';
      const spelled = takes === 'nothing' ? entry : entry.slice(0, -1);
      const names = spelled.startsWith('--') ? [spelled] : Array.from(spelled.slice(1), (letter) => `-${letter}`);
      return names.map((name) => [name, takes] as const);
    }),
  );
}
