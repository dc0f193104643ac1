export type Language = 'python' | 'node';

/** Enough of a language's tokens to find calls: comments are gone, and text in a string is never code. */
export interface Token {
  type: 'name' | 'string' | 'mark';
  /** A string's value, where it has no holes. */
  text: string;
  /** A string with holes: text and code by turns, starting with text. */
  pieces?: string[];
}

export function stringToken(pieces: string[]): Token {
  return { type: 'string', text: pieces.join(''), ...(pieces.length > 1 && { pieces }) };
}
