import { matchAt, withoutMark } from '../../format/text.ts';
import type { Engine } from '../../protocol/servers/database.ts';

export interface Token {
  /**
   * `name` is a quoted identifier. `command` is a line for the client itself, such as `\i file` or `.read file`.
   * `broken` is a quote or comment that never ends, with all the text after it.
   */
  kind: 'word' | 'name' | 'string' | 'number' | 'symbol' | 'command' | 'broken';
  text: string;
  /** A word in lower case, or a symbol. Empty for the rest, so that quoted text is never taken for syntax. */
  is: string;
  /** Space or a comment comes before it. */
  spaced: boolean;
}

const WORD = /[A-Za-z_\u0080-\uffff][\w$\u0080-\uffff]*/y;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?/iy;
const DOLLARS = /\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/y;
const SPACE: Record<Engine, RegExp> = {
  postgres: /[ \t-\r]+|--[^\n\r]*/y,
  sqlite: /[ \t-\r]+|--[^\n]*/y,
  // What stands in `/*!50001 ... */` is run, so only the marks are passed over.
  mysql: /[ \t-\r]+|(?:--(?=\s|$)|#)[^\n]*|\/\*M?!\d*/y,
};
const QUOTES: Record<Engine, Record<string, 'name' | 'string'>> = {
  postgres: { "'": 'string', '"': 'name' },
  sqlite: { "'": 'string', '"': 'name', '`': 'name', '[': 'name' },
  mysql: { "'": 'string', '"': 'string', '`': 'name' },
};

/** The statements of a script, as its client splits them. A client's command is a statement of one token. */
export function statementsOf(script: string, engine: Engine): Token[][] {
  const text = withoutMark(script);
  const statements: Token[][] = [];
  let tokens: Token[] = [];
  let spaced = false;
  let inRunComment = false;
  for (let at = 0; at < text.length; ) {
    const space: string = matchAt(SPACE[engine], text, at) ?? (inRunComment && text.startsWith('*/', at) ? '*/' : '');
    if (/^(?:\/\*|\*\/)/.test(space)) inRunComment = space !== '*/';
    const [kind, end] = space ? ['space' as const, at + space.length] : scan(text, at, engine, tokens.length === 0);
    const piece = text.slice(at, end);
    at = end ?? text.length;
    if (kind === 'space' && end !== undefined) spaced = true;
    else if (piece === ';' || kind === 'command') {
      if (engine === 'postgres' && readsInlineData(tokens)) at = endOfData(text, at);
      statements.push(tokens, kind === 'command' ? [{ kind, text: piece.trim(), is: '', spaced }] : []);
      tokens = [];
    } else {
      const is = kind === 'word' || kind === 'symbol' ? piece.toLowerCase() : '';
      tokens.push({ kind: kind === 'space' || end === undefined ? 'broken' : kind, text: piece, is, spaced });
      spaced = false;
    }
  }
  return [...statements, tokens].filter((statement) => statement.length > 0);
}

/** Tokens as text again, without their comments. */
export function textOf(tokens: readonly Token[]): string {
  return tokens.map(({ text, spaced }, at) => (spaced && at > 0 ? ` ${text}` : text)).join('');
}

/** The identifier that a token spells. Only PostgreSQL folds, and only ASCII. */
export function identifierOf(token: Token | undefined, engine: Engine): string | undefined {
  if (token?.kind === 'word') {
    return engine === 'postgres' ? token.text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : token.text;
  }
  if (token?.kind !== 'name' && !(token?.kind === 'string' && engine === 'sqlite')) return undefined;
  const mark = token.text.slice(-1);
  return token.text.slice(1, -1).replaceAll(mark + mark, mark);
}

function scan(text: string, at: number, engine: Engine, first: boolean): [Token['kind'] | 'space', number?] {
  const character = text[at] as string;
  if (text.startsWith('/*', at)) return ['space', endOfComment(text, at, engine === 'postgres')];
  if (engine === 'sqlite' ? first && /[.#]/.test(character) : character === '\\') {
    const end = engine === 'mysql' && /g/i.test(text[at + 1] ?? '') ? at + 2 : text.indexOf('\n', at);
    return ['command', end < 0 ? text.length : end];
  }
  if (engine === 'postgres' && /^e'/i.test(text.slice(at, at + 2))) return ['string', endOfQuote(text, at + 1, true)];
  const quoted = QUOTES[engine][character];
  if (quoted) return [quoted, endOfQuote(text, at, engine === 'mysql' && quoted === 'string')];
  const tag = engine === 'postgres' ? matchAt(DOLLARS, text, at) : undefined;
  if (tag) {
    const close = text.indexOf(tag, at + tag.length);
    return ['string', close < 0 ? undefined : close + tag.length];
  }
  const word = matchAt(WORD, text, at);
  if (word) return ['word', at + word.length];
  const number = matchAt(NUMBER, text, at);
  if (number) return ['number', at + number.length];
  return ['symbol', at + (text.startsWith('::', at) ? 2 : 1)];
}

function endOfQuote(text: string, start: number, backslashes: boolean): number | undefined {
  const mark = text[start] === '[' ? ']' : text[start];
  for (let at = start + 1; at < text.length; at++) {
    if (backslashes && text[at] === '\\') at++;
    else if (text[at] === mark && (mark === ']' || text[++at] !== mark)) return mark === ']' ? at + 1 : at;
  }
  return undefined;
}

function endOfComment(text: string, start: number, nests: boolean): number | undefined {
  for (let at = start + 2, depth = 1; at < text.length; at++) {
    const change = text.startsWith('*/', at) ? -1 : nests && text.startsWith('/*', at) ? 1 : 0;
    if (change !== 0) at++;
    depth += change;
    if (depth === 0) return at + 1;
  }
  return undefined;
}

function readsInlineData(tokens: readonly Token[]): boolean {
  return tokens[0]?.is === 'copy' && tokens.some(({ is }, at) => is === 'from' && tokens[at + 1]?.is === 'stdin');
}

function endOfData(text: string, at: number): number {
  const end = /\n\\\.\r?(?:\n|$)/g;
  end.lastIndex = at;
  return end.test(text) ? end.lastIndex : text.length;
}
