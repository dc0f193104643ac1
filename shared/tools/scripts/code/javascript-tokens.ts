import { tokenizer, tokTypes } from 'acorn';
import { stringToken, type Token } from './tokens.ts';

/** TypeScript and JSX have text that is no JavaScript token. Reading goes on after it, this many times. */
const MOST_ERRORS = 1000;

export function javascriptTokens(source: string): Token[] {
  const tokens: Token[] = [];
  for (let [at, errors] = [0, 0]; at < source.length && errors < MOST_ERRORS; errors++)
    at += readUntilError(source.slice(at), tokens);
  return tokens;
}

/** Returns how much of the source it has dealt with. */
function readUntilError(source: string, tokens: Token[]): number {
  let done = 0;
  // The outermost template: its pieces so far, where its open hole starts, and the braces open in that.
  let template: { pieces: string[]; hole: number; braces: number } | undefined;
  try {
    for (const token of tokenizer(source, { ecmaVersion: 'latest' })) {
      const { type, start, end } = token;
      const { value } = token as { value?: unknown };
      const text = source.slice(start, end);
      if (!template && source.slice(done, start).includes('\n')) tokens.push({ type: 'mark', text: '\n' });
      done = end;
      if (template?.braces) {
        if (type === tokTypes.braceL || type === tokTypes.dollarBraceL) template.braces++;
        if (type === tokTypes.braceR && --template.braces === 0)
          template.pieces.push(source.slice(template.hole, start));
      } else if (template) {
        if (type === tokTypes.dollarBraceL) Object.assign(template, { hole: end, braces: 1 });
        else if (type !== tokTypes.backQuote) template.pieces.push(String(value));
        else {
          tokens.push(stringToken(template.pieces));
          template = undefined;
        }
      } else if (type === tokTypes.backQuote) template = { pieces: [], hole: 0, braces: 0 };
      else if (type === tokTypes.string) tokens.push(stringToken([String(value)]));
      else if (type === tokTypes.regexp) tokens.push({ type: 'name', text: 'RegExp' });
      else tokens.push({ type: /^[\w$]/.test(text) ? 'name' : 'mark', text: text === '?.' ? '.' : text });
    }
    return source.length;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    tokens.push({ type: 'mark', text: '\n' });
    return done + source.slice(done).search(/\S|$/) + 1;
  }
}
