export type Language = 'python' | 'node';

/** A minimal token, enough to find calls: comments are dropped, and text in a string is never code. */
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
