import { matchAt } from '../../format/text.ts';
import { LIMITS } from '../limits.ts';

/** Spaces, comments and escaped line ends. */
const BLANK = /(?:[^\S\r\n]|\u0085|`(?:\r\n|\s)|<#.*?(?:#>|$)|#[^\r\n]*)*/sy;

export class Unreadable extends Error {}

/** A position in PowerShell text. Every pattern is sticky. */
export class Scanner {
  at = 0;

  constructor(
    readonly text: string,
    private depth = 0,
  ) {}

  get done(): boolean {
    return this.at >= this.text.length;
  }

  peek(pattern: RegExp): string | undefined {
    return matchAt(pattern, this.text, this.at);
  }

  take(pattern: RegExp): string | undefined {
    const found = this.peek(pattern);
    this.at += found?.length ?? 0;
    return found;
  }

  /** Takes a token that may follow spaces, or with `lines` also line ends. If it is not there, nothing is taken. */
  next(pattern: RegExp, lines = false): string | undefined {
    const start = this.at;
    this.skip(lines);
    const found = this.take(pattern);
    if (found === undefined) this.at = start;
    return found;
  }

  expect(pattern: RegExp): string {
    return this.next(pattern, true) ?? this.fail();
  }

  skip(lines = false): void {
    do this.take(BLANK);
    while (lines && this.take(/[\r\n]+/y));
  }

  fail(): never {
    throw new Unreadable('some of the PowerShell syntax is not read');
  }

  nested<Result>(read: () => Result): Result {
    if (this.depth >= LIMITS.nesting) throw new Unreadable(`the command is nested over ${LIMITS.nesting} deep`);
    this.depth++;
    try {
      return read();
    } finally {
      this.depth--;
    }
  }

  /** A scanner for a part of the text, at the same depth. */
  within(text: string): Scanner {
    return new Scanner(text, this.depth);
  }
}
