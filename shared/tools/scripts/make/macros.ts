import { LIMITS } from '../../../shell/limits.ts';
import { list as words } from '../../../shell/rules/reader.ts';

/** What expanding a makefile's variables needs from outside it. */
export interface Surroundings {
  env(name: string): string | null | undefined;
  matches(pattern: string): string[] | undefined;
  /** `$(shell …)` runs this, or something unknown. */
  shell(command: string | undefined): void;
}

const BUILT_IN = new Map(
  Object.entries({ RM: 'rm -f', MAKE: 'make', CC: 'cc', CXX: 'g++', AR: 'ar', SHELL: '/bin/sh' }),
);
const DEEPEST = 32;

const eachWord = (text: string, edit: (word: string) => string): string => words(text).map(edit).join(' ');

/** Make's functions on text. Each takes as many arguments as it declares. */
const FUNCTIONS = new Map<string, (...args: string[]) => string>(
  Object.entries({
    addprefix: (prefix: string, text: string) => eachWord(text, (word) => prefix + word),
    addsuffix: (suffix: string, text: string) => eachWord(text, (word) => word + suffix),
    notdir: (text: string) => eachWord(text, (word) => word.slice(word.lastIndexOf('/') + 1)),
    patsubst,
    sort: (text: string) => [...new Set(words(text))].sort().join(' '),
    strip: (text: string) => words(text).join(' '),
    subst: (from: string, to: string, text: string) => text.split(from).join(to),
  }),
);

/** A makefile's variables. Text that cannot be worked out expands to `undefined`. */
export class Macros {
  readonly exported = new Set<string>();
  /** A part of the makefile was not read, so a variable that seems unset may not be. */
  incomplete = false;
  readonly #values = new Map<string, string | undefined>();
  readonly #fixed = new Set<string>();
  #fuel: number = LIMITS.text;

  constructor(private readonly surroundings: Surroundings) {}

  /** From the command line, which the makefile cannot overrule. */
  fix(name: string, value: string | undefined): void {
    this.#values.set(name, value);
    this.#fixed.add(name);
    this.exported.add(name);
  }

  assign(name: string, operator: string, value: string, keyword?: string): void {
    if (keyword === 'export') this.exported.add(name);
    if (this.#fixed.has(name) && keyword !== 'override') return;
    const old = operator === '?=' || operator === '+=' ? this.#raw(name) : null;
    if (operator === '!=') this.surroundings.shell(this.expand(value));
    if (operator === '!=' || old === undefined) this.#values.set(name, undefined);
    else if (operator.startsWith(':')) this.#values.set(name, this.expand(value)?.replaceAll('$', '$$$$'));
    else this.#values.set(name, old === null ? value : operator === '+=' ? `${old} ${value}` : old);
  }

  forget(name: string): void {
    if (!this.#fixed.has(name)) this.#values.set(name, undefined);
  }

  defines(name: string): boolean {
    return this.#values.has(name);
  }

  /** `automatic` holds `$@` and its like. */
  expand(text: string, automatic: ReadonlyMap<string, string> = new Map(), depth = 0): string | undefined {
    this.#fuel -= text.length + 1;
    if (depth > DEEPEST || this.#fuel < 0) return undefined;
    let result: string | undefined = '';
    let at = 0;
    for (let dollar = text.indexOf('$'); dollar >= 0; dollar = text.indexOf('$', at)) {
      const end = endOfReference(text, dollar);
      const inner = end - dollar > 2 ? text.slice(dollar + 2, end - 1) : text.slice(dollar + 1, end);
      const value =
        inner === '$' ? '$' : this.#reference(inner, (part) => this.expand(part, automatic, depth + 1), automatic);
      this.#fuel -= value?.length ?? 0;
      result = result === undefined || value === undefined ? undefined : result + text.slice(at, dollar) + value;
      at = end;
    }
    return result === undefined ? undefined : result + text.slice(at);
  }

  #reference(
    inner: string,
    expand: (text: string) => string | undefined,
    automatic: ReadonlyMap<string, string>,
  ): string | undefined {
    const [, call, rest = ''] = /^([a-z-]+)\s(.*)$/s.exec(inner) ?? [];
    if (call !== undefined) return this.#call(call, rest.trimStart(), expand);
    const [, name = '', from, to] = /^([^:]*)(?::([^=]*)=(.*))?$/s.exec(expand(inner) ?? ':') ?? [];
    if (name === '' || (/^[@<^?*+%|]/.test(name) && !automatic.has(name))) return undefined;
    const raw = this.#raw(name);
    const value = automatic.get(name) ?? (raw === undefined ? undefined : expand(raw ?? ''));
    if (value === undefined || from === undefined || to === undefined) return value;
    return from.includes('%') ? patsubst(from, to, value) : patsubst(`%${from}`, `%${to}`, value);
  }

  #call(name: string, text: string, expand: (text: string) => string | undefined): string | undefined {
    const pure = FUNCTIONS.get(name);
    const args = splitArguments(text, pure?.length ?? 1).map(expand);
    const [first] = args;
    if (name === 'shell') this.surroundings.shell(first);
    else if (name === 'eval' || name === 'file' || name === 'guile') this.surroundings.shell(undefined);
    if (!args.every((arg) => arg !== undefined)) return undefined;
    if (name === 'wildcard') {
      const matches = words(first as string).map(this.surroundings.matches);
      return matches.includes(undefined) ? undefined : matches.flat().join(' ');
    }
    // Limit the size: a function's output is at most the product of its arguments' lengths.
    const affordable = args.reduce((size, arg) => size * (arg.length + 1), 1) <= 64 * LIMITS.text;
    return affordable && args.length === pure?.length ? pure(...args) : undefined;
  }

  #raw(name: string): string | null | undefined {
    if (this.#values.has(name)) return this.#values.get(name);
    if (/^(?:MAKE[A-Z_]+|\.[A-Z]+)$/.test(name)) return undefined;
    const value = this.surroundings.env(name);
    return value === null ? (BUILT_IN.get(name) ?? (this.incomplete ? undefined : null)) : value;
  }
}

function patsubst(from: string, to: string, text: string): string {
  const [start = '', end] = from.trim().split('%');
  return eachWord(text, (word) => {
    if (end === undefined) return word === start ? to : word;
    const fits = word.length >= start.length + end.length && word.startsWith(start) && word.endsWith(end);
    return fits ? to.replace('%', () => word.slice(start.length, word.length - end.length)) : word;
  });
}

/** Just past the `$x`, `$(…)` or `${…}` at `dollar`. */
function endOfReference(text: string, dollar: number): number {
  const open = text[dollar + 1];
  if (open !== '(' && open !== '{') return dollar + 2;
  let depth = 0;
  for (let at = dollar + 1; at < text.length; at++) {
    if (text[at] === open) depth++;
    else if (text[at] === (open === '(' ? ')' : '}') && --depth === 0) return at + 1;
  }
  return text.length + 1;
}

function splitArguments(text: string, most: number): string[] {
  const args = [''];
  let depth = 0;
  for (const character of text) {
    depth += Number('({'.includes(character)) - Number(')}'.includes(character));
    if (character === ',' && depth === 0 && args.length < most) args.push('');
    else args[args.length - 1] += character;
  }
  return args;
}
