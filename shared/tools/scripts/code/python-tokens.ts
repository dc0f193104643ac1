import { stringToken, type Token } from './tokens.ts';

const TOKEN =
  /#.*|\\\n|(?<prefix>\b[rRbBfFuUtT]{1,2})?(?<quote>"""|'''|["'])|(?<name>\w+)|(?<mark>[=!<>+*/-]=|[^ \t\r])/g;
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|([0-7]{1,3})|(.))/gs;
const LETTERS: Readonly<Record<string, string>> = {
  n: '\n',
  t: '\t',
  r: '\r',
  '\n': '',
  '\\': '\\',
  '"': '"',
  "'": "'",
};
/** Python itself allows 150 f-strings inside one another. */
const DEEPEST = 150;

export function pythonTokens(source: string): Token[] {
  const tokens: Token[] = [];
  for (let found = tokenAt(source, 0); found; ) {
    const { prefix = '', quote, name, mark } = found.groups ?? {};
    let end = found.index + found[0].length;
    if (quote !== undefined) {
      const read = readString(source, end, quote, prefix, 0);
      // Strings that stand side by side are one.
      const before = tokens.at(-1)?.type === 'string' ? tokens.pop() : undefined;
      const pieces = before ? (before.pieces ?? [before.text]) : [''];
      pieces.push(pieces.pop() + (read.pieces[0] as string), ...read.pieces.slice(1));
      tokens.push(pieces.length > 1 ? { type: 'string', text: '', pieces } : stringToken(pieces));
      end = read.end;
    } else if (name !== undefined) tokens.push({ type: 'name', text: name });
    else if (mark !== undefined) tokens.push({ type: 'mark', text: mark });
    found = tokenAt(source, end);
  }
  return tokens;
}

function tokenAt(source: string, at: number): RegExpExecArray | null {
  TOKEN.lastIndex = at;
  return TOKEN.exec(source);
}

/** Reads from just after the opening quote. A string that never closes ends with its line or with the source. */
function readString(
  source: string,
  start: number,
  quote: string,
  prefix: string,
  depth: number,
): { pieces: string[]; end: number } {
  const formats = /[ft]/i.test(prefix) && depth < DEEPEST;
  const value = (text: string): string => {
    const plain = formats ? text.replace(/([{}])\1/g, '$1') : text;
    return /r/i.test(prefix) ? plain : plain.replace(ESCAPE, unescaped);
  };
  const pieces: string[] = [];
  let [from, at] = [start, start];
  while (at < source.length && !source.startsWith(quote, at) && (quote.length === 3 || source[at] !== '\n')) {
    if (source[at] === '\\') at += formats && source[at + 1] === '{' ? 1 : 2;
    else if (!formats || source[at] !== '{') at++;
    else if (source[at + 1] === '{') at += 2;
    else {
      const end = endOfHole(source, at + 1, depth);
      pieces.push(value(source.slice(from, at)), source.slice(at + 1, end));
      from = at = end + 1;
    }
  }
  return { pieces: [...pieces, value(source.slice(from, at))], end: at + (source[at] === '\n' ? 0 : quote.length) };
}

/** Where the brace is that closes an f-string's hole. Its code may have any string, and its format any quote. */
function endOfHole(source: string, start: number, depth: number): number {
  let [open, inFormat] = [0, false];
  for (let at = start; at < source.length; at++) {
    const character = source[at] as string;
    if (character === '}' && open === 0) return at;
    if (character === '{' || (!inFormat && '(['.includes(character))) open++;
    else if (character === '}' || (!inFormat && ')]'.includes(character))) open--;
    else if (character === ':' && open === 0) inFormat = true;
    else if (!inFormat && `"'`.includes(character)) {
      const quote = source.startsWith(character.repeat(3), at) ? character.repeat(3) : character;
      const prefix = /\b[rbfut]{1,2}$/i.exec(source.slice(Math.max(at - 3, start), at))?.[0] ?? '';
      at = readString(source, at + quote.length, quote, prefix, depth + 1).end - 1;
    }
  }
  return source.length;
}

function unescaped(spelled: string, byte?: string, unit?: string, octal?: string, letter?: string): string {
  if (letter !== undefined) return LETTERS[letter] ?? spelled;
  return String.fromCharCode(Number.parseInt(byte ?? unit ?? octal ?? '', octal ? 8 : 16));
}
