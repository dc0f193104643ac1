import type { HereDoc, Word } from 'unbash';
import { type Arg, isLiteral, prefixOf, unknown } from '../arg.ts';
import { type Context, doubt } from '../context.ts';
import { isDash } from '../dialect.ts';
import { substitute, substituteProcess } from '../run/shells.ts';
import type { State } from '../state.ts';
import type { Value } from '../stream.ts';
import { expandZshParameter } from '../zsh/parameters.ts';
import { wordsBeforeBraces } from '../zsh/words.ts';
import { arithmeticValue } from './arithmetic.ts';
import { type Atom, atomsOf, atomsOfParts, chunk, type ExpansionAtom, isBare, type Piece } from './atoms.ts';
import { expandBraces } from './braces.ts';
import { toFields, toValue } from './fields.ts';
import { expandParameter } from './parameters.ts';
import { expandAtoms } from './values.ts';

const PLAIN = /^(?!=)[^\\~^#]*$/;
const ASSIGNMENT = /^[A-Za-z_]\w*\+?=/;

/** A word of a command, as the arguments that it becomes. Globs stay patterns. */
export function expandWord(word: Word, state: State, context: Context): Arg[] {
  context.budget.spend(1);
  if (!word.parts && PLAIN.test(word.text)) return [word.text];
  const words = context.dialect === 'zsh' ? wordsBeforeBraces(word, state, context) : [atomsOf(word)];
  return words.flatMap((atoms) => argsOf(atoms, word, state, context));
}

function argsOf(atoms: readonly Atom[], word: Word, state: State, context: Context): Arg[] {
  const zsh = context.dialect === 'zsh';
  const fieldsOf = (each: readonly Atom[]): Arg[] => {
    const pieces = expandAtoms(
      each,
      state,
      context,
      ASSIGNMENT.test(word.text) && !zsh && !(word.text.includes('~') && isDash(context)),
    );
    const fields = toFields(pieces, state, context);
    context.budget.spend(fields.length / 8);
    return fields;
  };
  if (!atoms.some((atom) => isBare(atom) && atom.text.includes('{'))) return fieldsOf(atoms);
  const exact = context.budget.low ? undefined : expandBraces(atoms);
  if (exact?.length !== 1 && isDash(context)) return fieldsOf(atoms);
  // zsh keeps a word that braces leave empty.
  if (exact) return exact.flatMap((each) => fieldsOf(zsh && each.length === 0 ? [chunk('', true)] : each));
  // Too many words to list. Their common part still bounds them, and their substitutions still run.
  const loose = expandBraces(atoms, true)?.flatMap(fieldsOf);
  if (loose) return loose.map((arg) => (isLiteral(arg) || arg.kind === 'unknown' ? arg : many(arg, arg.pattern)));
  return fieldsOf(atoms).map((arg) => many(prefixOf(arg).split('{', 1)[0] as string));

  function many(start: Arg, pattern?: string): Arg {
    return unknown(word.text, { prefix: prefixOf(start), pattern });
  }
}

export function expandWords(words: readonly Word[], state: State, context: Context): Arg[] {
  return words.flatMap((word) => expandWord(word, state, context));
}

export function expandHereDoc({ body, delimiter, operator }: HereDoc, state: State, context: Context): Value {
  const plain = delimiter?.quoted ? body.text : body.text.replace(/\\\n|\\([$`\\])/g, '$1');
  const atoms = body.parts && !delimiter?.quoted ? atomsOfParts(body.parts, true) : [chunk(plain, true)];
  const withoutTabs = (atom: Atom, index: number): Atom =>
    atom.type === 'Chunk' ? chunk(atom.text.replace(index === 0 ? /(?<=^|\n)\t+/g : /(?<=\n)\t+/g, ''), true) : atom;
  return toValue(expandAtoms(operator === '<<-' ? atoms.map(withoutTabs) : atoms, state, context));
}

/** A parameter, a substitution or arithmetic inside a word. */
export function expand({ part, quoted }: ExpansionAtom, state: State, context: Context): Piece[] {
  const zsh = context.dialect === 'zsh';
  const mode = quoted ? 'quoted' : zsh ? 'words' : 'split';
  switch (part.type) {
    case 'SimpleExpansion':
    case 'ParameterExpansion':
      return (zsh ? expandZshParameter : expandParameter)(part, quoted, state, context);
    case 'CommandExpansion':
      return [{ value: substitute(part, state, context), mode }];
    case 'ArithmeticExpansion':
      return [{ value: arithmeticValue(part.expression, state, context), mode }];
    case 'ProcessSubstitution':
      substituteProcess(part, state, context);
      return [{ value: '/dev/fd/63', mode: 'quoted' }];
    case 'ExtendedGlob':
      expandAtoms(atomsOfParts(part.parts ?? [], quoted), state, context);
      // Only a command's own words are read for qualifiers.
      if (zsh && /#q|\//.test(part.pattern))
        doubt(context, `the pattern ${part.text} is not read, and may run a command`);
      return ['extglob'];
  }
}
