import { type Token as Parsed, parse, tokTypes } from 'acorn';

export interface Token {
  /** `vague` is a string whose text is not known. The code in a template's holes follows it, in parentheses. */
  kind: 'name' | 'string' | 'number' | 'regexp' | 'mark' | 'vague';
  /** A string's value, and the spelling of the rest. */
  text: string;
}

/** The shell takes `await` and `return` anywhere. */
const SYNTAX = { ecmaVersion: 'latest', allowAwaitOutsideFunction: true, allowReturnOutsideFunction: true } as const;

/** The tokens of some JavaScript, or `undefined` if it cannot be read. Only a parse tells a pattern from a division. */
export function tokensOf(source: string): Token[] | undefined {
  const parsed: (Parsed & { value?: unknown })[] = [];
  try {
    parse(source, { ...SYNTAX, onToken: parsed });
  } catch {
    return undefined;
  }
  return parsed.flatMap(({ type, value, start, end }, at): Token[] => {
    const text = source.slice(start, end);
    if (type === tokTypes.template || type === tokTypes.invalidTemplate) {
      const [opens, closes] = [parsed[at - 1], parsed[at + 1]].map((each) => each?.type === tokTypes.backQuote);
      if (opens && closes) return [{ kind: typeof value === 'string' ? 'string' : 'vague', text: String(value) }];
      return opens ? [{ kind: 'vague', text: '' }, ...marks('+', '(')] : marks(closes ? ')' : ',');
    }
    const endsHole = parsed[at + 1]?.type === tokTypes.template || parsed[at + 1]?.type === tokTypes.invalidTemplate;
    if (endsHole || [tokTypes.backQuote, tokTypes.dollarBraceL, tokTypes.eof].includes(type)) return [];
    if (type === tokTypes.string) return [{ kind: 'string', text: String(value) }];
    if (type === tokTypes.name || type.keyword) return [{ kind: 'name', text: String(value) }];
    return [{ kind: type === tokTypes.num ? 'number' : type === tokTypes.regexp ? 'regexp' : 'mark', text }];
  });
}

export function isMark(token: Token | undefined, ...texts: string[]): boolean {
  return token?.kind === 'mark' && texts.includes(token.text);
}

/** For each opening bracket, by its place, the place of the one that closes it. `undefined` if they do not pair up. */
export function pairsOf(tokens: readonly Token[]): Map<number, number> | undefined {
  const pairs = new Map<number, number>();
  const open: number[] = [];
  for (const [at, token] of tokens.entries()) {
    if (isMark(token, '(', '[', '{')) open.push(at);
    if (!isMark(token, ')', ']', '}')) continue;
    const start = open.pop();
    if (start === undefined || !'()[]{}'.includes(`${tokens[start]?.text}${token.text}`)) return undefined;
    pairs.set(start, at);
  }
  return open.length === 0 ? pairs : undefined;
}

function marks(...texts: string[]): Token[] {
  return texts.map((text) => ({ kind: 'mark', text }));
}
