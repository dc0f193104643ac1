import { javascriptTokens } from './javascript-tokens.ts';
import { pythonTokens } from './python-tokens.ts';
import type { Language, Token } from './tokens.ts';

/** What an expression is known to be: text, a list, a dotted name such as `os.path.join`, or a loop's variable. */
export type Known = string | readonly Known[] | { name: string } | Choice | undefined;

export interface Choice {
  oneOf: readonly Known[];
}

export interface Call {
  /** Dotted, as the code spells it. For a method of a known path it is `Path.` and the method. */
  name: string;
  /** The path first, for a method of one. */
  args: readonly Known[];
  keywords: ReadonlyMap<string, Known>;
}

/** The meaning of names and calls, which the reader itself knows nothing of. */
export interface Scope {
  lookUp(name: string): Known;
  call(call: Call): Known;
  assign(name: string, value: Known): void;
  /** A value goes where it is not followed: into a list or a table, or out of a function. */
  escape(value: Known): void;
}

const DEEPEST = 64;
const OPERATORS = ['+', '/', '%'];
const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' };
/** Marks that end an expression. Anything else after one is an operator that is not followed. */
const ENDS = /^[\n;,)\]}]$/;

/** Keywords after which a bracket starts a value, not a call. */
const KEYWORDS = /^(?:in|of|if|elif|else|while|for|with|return|yield|await|and|or|not|assert)$/;
const DECLARES = /^(?:for|const|let|var|,)$/;

/** Reads code once from start to end, and tells a scope of every call and plain assignment that it passes. */
export class CodeReader {
  readonly #tokens: Token[];
  #at = 0;

  constructor(
    source: string,
    private readonly language: Language,
    private readonly scope: Scope,
    private depth = 0,
  ) {
    this.#tokens = language === 'node' ? javascriptTokens(source) : pythonTokens(source);
  }

  readAll(): void {
    this.#items('');
  }

  /** Reads up to a closing mark. An item's value is known if the item is one expression and nothing more. */
  #items(closer: string): Pick<Call, 'args' | 'keywords'> {
    const args: Known[] = [];
    const keywords = new Map<string, Known>();
    let count = 0;
    let value: Known;
    const finish = (): void => {
      if (count > 0) args.push(count === 1 ? value : undefined);
      count = 0;
    };
    for (let token = this.#peek(); token && !this.#take(closer); token = this.#peek()) {
      if (this.#take('\n')) continue;
      if (this.#take(',')) finish();
      else if (token.type === 'name' && this.#sees(/^(?::\w+)?[+/]?=/)) {
        if (this.#peek(1)?.text === ':') this.#at += 2;
        const plain = this.#peek(1)?.text === '=';
        this.#at += 2;
        const read = this.#either();
        this.scope.escape(read);
        const assigned = plain && ENDS.test(this.#peek()?.text ?? '\n') ? read : undefined;
        if (closer === ')' && this.language === 'python') keywords.set(token.text, assigned);
        else this.scope.assign(token.text, assigned);
      } else if (this.#startsLoop()) {
        this.#at += 2;
        this.#iterate(token.text, this.#either());
        count += 2;
      } else {
        value = this.#either();
        if (closer !== ')' || !ENDS.test(this.#peek()?.text ?? '')) this.scope.escape(value);
        count++;
      }
    }
    finish();
    return { args, keywords };
  }

  #startsLoop(): boolean {
    return /^(?:in|of)$/.test(this.#peek(1)?.text ?? '') && DECLARES.test(this.#peek(-1)?.text ?? '');
  }

  #iterate(name: string, items: Known): void {
    this.scope.assign(name, Array.isArray(items) ? { oneOf: items } : undefined);
  }

  /** A value with a fallback, as in `process.env.OUT || 'dist'`. */
  #either(): Known {
    let value = this.#sum();
    while (this.#take('||', '??', 'or')) {
      const fallback = this.#sum();
      value = typeof value === 'string' && value !== '' ? value : fallback;
    }
    return value;
  }

  /** Text joined by `+` or filled in by `%`, or paths joined by pathlib's `/`. */
  #sum(): Known {
    let value = this.#chain();
    for (let operator = this.#take(...OPERATORS); operator; operator = this.#take(...OPERATORS)) {
      const right = this.#chain();
      value = this.scope.call({ name: operator, args: [value, right], keywords: new Map() });
    }
    return value;
  }

  /** A value, and the members, calls and indexes after it. */
  #chain(): Known {
    let value = this.#atom();
    let owner: Known;
    // After a line's end or an operator, a bracket starts something new.
    const { type, text = '' } = this.#peek(-1) ?? {};
    if (type === 'mark' ? !/^[)\]}]$/.test(text) : type === 'name' && KEYWORDS.test(text)) return undefined;
    for (let mark = this.#take('.', '(', '['); mark; mark = this.#take('.', '(', '[')) {
      const name = nameOf(value);
      if (mark === '(') {
        const { args, keywords } = this.#enclosed(mark);
        value = name
          ? this.scope.call({ name, args: owner === undefined ? args : [owner, ...args], keywords })
          : undefined;
        owner = undefined;
        continue;
      }
      const key = mark === '[' ? this.#enclosed(mark).args[0] : this.#tokens[this.#at++]?.text;
      const member = typeof key === 'string' ? key : nameOf(key);
      if (Array.isArray(value) && /^(?:forEach|map)$/.test(member ?? '')) {
        const parameter = [1, 2, 3].map((ahead) => this.#peek(ahead)).find(isParameter);
        if (parameter) this.#iterate(parameter.text, value);
      }
      owner = typeof value === 'string' || isChoice(value) ? value : undefined;
      const base = owner === undefined ? (name ?? '?') : 'Path';
      value = member === undefined || base.length > DEEPEST ? undefined : this.scope.lookUp(`${base}.${member}`);
      if (owner !== undefined && member === 'parent')
        [value, owner] = [this.scope.call({ name: 'dirname', args: [owner], keywords: new Map() }), undefined];
    }
    // TypeScript's assertions change no value.
    if (this.language === 'node' && !this.#take('!') && this.#sees(/^asstring/, 0)) this.#at += 2;
    return value;
  }

  #atom(): Known {
    const token = this.#tokens[this.#at++];
    if (!token) return undefined;
    if (token.type === 'name') return this.scope.lookUp(token.text);
    if (token.type === 'string') return token.pieces ? this.#filled(token.pieces) : token.text;
    if (!Object.hasOwn(CLOSERS, token.text)) return undefined;
    const { args } = this.#enclosed(token.text);
    if (token.text === '(' && args.length === 1) return args[0];
    if (token.text === '(') this.scope.escape(args);
    return token.text === '{' ? undefined : args;
  }

  #enclosed(opener: string): Pick<Call, 'args' | 'keywords'> {
    if (this.depth >= DEEPEST) return { args: [], keywords: new Map() };
    this.depth++;
    const items = this.#items(CLOSERS[opener] as string);
    this.depth--;
    return items;
  }

  #filled(pieces: readonly string[]): Known {
    const hole = (code: string): Known => {
      if (this.depth >= DEEPEST) return undefined;
      const { args } = new CodeReader(code, this.language, this.scope, DEEPEST - 2).#items(')');
      return args.length === 1 ? args[0] : undefined;
    };
    const values = pieces.map((piece, at) => (at % 2 ? hole(piece) : piece));
    return values.reduce((left, right) => this.scope.call({ name: '+', args: [left, right], keywords: new Map() }));
  }

  #peek(ahead = 0): Token | undefined {
    return this.#tokens[this.#at + ahead];
  }

  /** Whether the next three tokens, written together and with no string among them, start in this way. */
  #sees(pattern: RegExp, ahead = 1): boolean {
    const tokens = this.#tokens.slice(this.#at + ahead, this.#at + ahead + 3);
    return pattern.test(tokens.map(({ type, text }) => (type === 'string' || /^=./.test(text) ? ' ' : text)).join(''));
  }

  #take(...marks: readonly string[]): string | undefined {
    const token = this.#peek();
    if (!token || token.type === 'string' || !marks.includes(token.text)) return undefined;
    this.#at++;
    return token.text;
  }
}

export function isChoice(value: Known): value is Choice {
  return typeof value === 'object' && 'oneOf' in value;
}

function isParameter(token: Token | undefined): boolean {
  return token?.type === 'name' && !/^(?:async|function)$/.test(token.text);
}

function nameOf(value: Known): string | undefined {
  return typeof value === 'object' && 'name' in value ? value.name : undefined;
}
