import type { Engine } from '../../protocol/servers/database.ts';
import { identifierOf, type Token } from './tokens.ts';

const NESTING: Record<string, number> = { '(': 1, '[': 1, ')': -1, ']': -1 };

/** Reads a statement from left to right. Words are given in lower case, with spaces between them. */
export class Cursor {
  #at = 0;

  constructor(
    readonly tokens: readonly Token[],
    readonly engine: Engine,
  ) {}

  get next(): string | undefined {
    return this.tokens[this.#at]?.is;
  }

  /** Consumes this phrase, if it comes next. */
  take(phrase: string): boolean {
    const words = phrase.split(' ');
    const found = words.every((word, offset) => this.tokens[this.#at + offset]?.is === word);
    if (found) this.#at += words.length;
    return found;
  }

  /** Consumes any number of these words, and returns those found. */
  skip(words: string): string[] {
    const met: string[] = [];
    for (const any = words.split(' '); any.includes(this.next ?? ' '); this.#at++) met.push(this.next as string);
    return met;
  }

  /** A name with its qualifiers. */
  name(): string[] | undefined {
    const parts: string[] = [];
    do {
      const part = identifierOf(this.tokens[this.#at], this.engine);
      if (part === undefined) return undefined;
      parts.push(part);
      this.#at++;
    } while (this.take('.'));
    return parts;
  }

  /** What stands between the parentheses that come next. */
  group(): Token[] | undefined {
    if (!this.take('(')) return undefined;
    const inside = this.until(')');
    this.#at++;
    return inside;
  }

  /** All before the first of these words that stands outside any brackets. */
  until(words = ''): Token[] {
    const [start, ends] = [this.#at, words.match(/\S+/g) ?? ([] as string[])];
    for (let depth = 0; this.next !== undefined; this.#at++) {
      const before = this.tokens[this.#at - 1]?.is;
      // Neither `t.limit` nor `IS DISTINCT FROM` starts a clause.
      const inside = before === '.' || (before === 'distinct' && this.next === 'from');
      if (depth === 0 && !inside && ends.includes(this.next)) break;
      depth += Object.hasOwn(NESTING, this.next) ? (NESTING[this.next] as number) : 0;
    }
    return this.tokens.slice(start, this.#at);
  }

  /** The rest, split at its commas. */
  list(): Cursor[] {
    const members: Cursor[] = [];
    do members.push(this.over(this.until(',')));
    while (this.take(','));
    return members;
  }

  /** The rest, to be read without moving this cursor. */
  ahead(): Cursor {
    return this.over(this.tokens.slice(this.#at));
  }

  over(tokens: readonly Token[]): Cursor {
    return new Cursor(tokens, this.engine);
  }

  /** Whether any of these words stands anywhere in the statement. */
  has(words: string): boolean {
    const any = words.split(' ');
    return this.tokens.some(({ is }) => any.includes(is));
  }
}
