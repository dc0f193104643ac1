/** A position in the text of a small program, which only moves forward. */
export class Cursor {
  private at = 0;

  constructor(private readonly text: string) {}

  get done(): boolean {
    return this.at >= this.text.length;
  }

  /** The next character, or `''` at the end. */
  next(): string {
    return this.text[this.at++] ?? '';
  }

  /** Takes what a sticky pattern matches here, or `''`. */
  take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const [taken = ''] = pattern.exec(this.text) ?? [];
    this.at += taken.length;
    return taken;
  }

  /** Takes text up to an unescaped `delimiter`, and the delimiter. `undefined` if there is none. */
  until(delimiter: string, kind: 'text' | 'regex'): string | undefined {
    const start = this.at;
    while (!this.done) {
      const character = this.next();
      if (character === delimiter) return this.text.slice(start, this.at - 1);
      if (character === '\\') this.at++;
      else if (character === '[' && kind === 'regex') this.skipBrackets();
    }
    return undefined;
  }

  /** In a bracket expression, a delimiter is an ordinary character. */
  private skipBrackets(): void {
    this.take(/\^?\]?/y);
    while (!this.done) {
      if (!this.take(/\[([:.=])[^\]]{1,12}\1\]/y) && this.next() === ']') return;
    }
  }
}
