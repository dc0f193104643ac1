import type { Word, WordPart } from 'unbash';
import type { Value } from '../stream.ts';

/**
 * An expanded part of a word. `bare` text may hold wildcards, `words` is cut into fields, and `split` is both. An
 * `extglob` is a group of alternatives. A zsh qualifier leaves some of its pattern's matches, or of a `wide` one's.
 */
export type Piece =
  | { readonly value: Value; readonly mode: 'quoted' | 'bare' | 'words' | 'split' }
  | 'break'
  | 'extglob'
  | 'qualified'
  | 'wide';

/** Text of a word. Unless it is quoted, its wildcards, braces and tildes are live. */
export interface Chunk {
  readonly type: 'Chunk';
  readonly text: string;
  readonly quoted: boolean;
}

type Expansion = Extract<
  WordPart,
  { type: `${'Simple' | 'Parameter' | 'Command' | 'Arithmetic'}Expansion` | 'ProcessSubstitution' | 'ExtendedGlob' }
>;

export interface ExpansionAtom {
  readonly type: 'Expansion';
  readonly part: Expansion;
  readonly quoted: boolean;
}

/** A word with its quoting taken apart: text, and expansions that are still to be made. */
export type Atom = Chunk | ExpansionAtom | { readonly type: 'Piece'; readonly piece: Piece };

export function chunk(text: string, quoted: boolean): Chunk {
  return { type: 'Chunk', text, quoted };
}

export function isBare(atom: Atom | undefined): atom is Chunk {
  return atom?.type === 'Chunk' && !atom.quoted;
}

/** `quoted` says that the word stands inside double quotes, as the default in `"${a:-b}"` does. */
export function atomsOf(word: Pick<Word, 'text' | 'value' | 'parts'>, quoted = false): Atom[] {
  if (word.parts) return atomsOfParts(word.parts, quoted);
  return quoted ? [chunk(word.value, true)] : unescaped(word.text);
}

export function atomsOfParts(parts: readonly WordPart[], quoted: boolean): Atom[] {
  return parts.flatMap((part): Atom[] => {
    switch (part.type) {
      case 'Literal':
        return quoted ? [chunk(part.value, true)] : unescaped(part.text);
      case 'SingleQuoted':
      case 'AnsiCQuoted':
        return [chunk(part.value, true)];
      case 'DoubleQuoted':
      case 'LocaleString':
        return part.parts.length === 0 ? [chunk('', true)] : atomsOfParts(part.parts, true);
      case 'Glob':
        return part.parts ? enclosed('[', part.parts, ']', quoted) : [chunk(part.text, quoted)];
      case 'BraceExpansion':
        if (part.parts) return enclosed('{', part.parts, '}', quoted);
        return quoted ? [chunk(part.text, true)] : unescaped(part.text);
      default:
        return [{ type: 'Expansion', part, quoted }];
    }
  });
}

function enclosed(open: string, parts: readonly WordPart[], close: string, quoted: boolean): Atom[] {
  return [chunk(open, quoted), ...atomsOfParts(parts, quoted), chunk(close, quoted)];
}

function unescaped(text: string): Atom[] {
  if (!text.includes('\\')) return [chunk(text, false)];
  return (text.match(/\\.|[^\\]+|\\/gs) ?? [])
    .filter((piece) => piece !== '\\\n')
    .map((piece) => (piece.startsWith('\\') ? chunk(piece.slice(1) || '\\', true) : chunk(piece, false)));
}
