import type { Pattern } from '../../protocol/planning/rule.ts';
import type { Hop } from '../../protocol/planning/step.ts';

/** A command or a tool's call that no built-in rule explains. `null` is a word that is not known. */
export type Subject = {
  cwd: string;
  door?: readonly Hop[];
  /** The variables that the call sets for the command. `null` is one that it removes. */
  assigned?: Readonly<Record<string, string | null>>;
} & ({ program: string; args: (string | null)[] } | { tool: string; input: Record<string, unknown> });

export interface Match {
  values: Map<string, string>;
  /** The pattern accounts for every argument. One more, such as `--all`, may change what the command destroys. */
  exact: boolean;
}

export const CAPTURE = /(?<!\$)\{([A-Za-z]\w*)\}/g;

export function match(pattern: Pattern, subject: Subject): Match | undefined {
  if ('program' in pattern) {
    if (!('program' in subject) || subject.program !== pattern.program) return undefined;
    const pairs = pattern.args.map((word, at) => [word, subject.args[at]] as const);
    return bind(pairs, subject.args.length);
  }
  if (!('tool' in subject) || subject.tool !== pattern.tool) return undefined;
  const pairs = Object.entries(pattern.input).map(([name, word]) => [word, subject.input[name]] as const);
  return bind(pairs, Object.keys(subject.input).length);
}

export function wordsOf(pattern: Pattern): string[] {
  return 'program' in pattern ? pattern.args : Object.values(pattern.input);
}

export function capturesIn(words: readonly string[]): string[] {
  return words.flatMap((word) => Array.from(word.matchAll(CAPTURE), ([, name = '']) => name));
}

function bind(pairs: (readonly [word: string, given: unknown])[], count: number): Match | undefined {
  const values = new Map<string, string>();
  for (const [word, given] of pairs) {
    if (!['string', 'number', 'boolean'].includes(typeof given)) return undefined;
    const text = String(given);
    const [prefix = '', name, suffix = ''] = word.split(CAPTURE);
    const value = text.slice(prefix.length, text.length - suffix.length);
    if (name === undefined ? text !== word : text !== prefix + value + suffix || !isValue(value)) return undefined;
    if (name !== undefined && (values.get(name) ?? value) !== value) return undefined;
    if (name !== undefined) values.set(name, value);
  }
  return { values, exact: pairs.length === count };
}

/** Whether text may fill a `{name}`: not an option, nor anything a step would read as a variable or the home folder. */
function isValue(text: string): boolean {
  return text !== '' && text.length <= 1000 && !/^[-~]|\$\{/.test(text);
}
