import type { Word } from 'unbash';
import { isLiteral, unknown } from '../arg.ts';
import type { Context } from '../context.ts';
import { LIMITS } from '../limits.ts';
import { outputBefore } from '../run/producers.ts';
import type { State } from '../state.ts';
import type { Value } from '../stream.ts';
import { variable } from '../variables.ts';
import { type Atom, atomsOf, type Piece } from './atoms.ts';
import { toPattern, toValue } from './fields.ts';

/** A word that stays one text: an assignment's value, a here-string, the subject of `case`. */
export function expandValue(word: Word, state: State, context: Context, assignment = false): Value {
  return toValue(expandAtoms(atomsOf(word), state, context, assignment));
}

export function expandPattern(word: Word, state: State, context: Context): string | undefined {
  const pattern = toPattern(expandAtoms(atomsOf(word), state, context));
  return state.options.has('extendedglob') && /[#^~]/.test(pattern ?? '') ? undefined : pattern;
}

export function expandAtoms(atoms: readonly Atom[], state: State, context: Context, assignment = false): Piece[] {
  const pieces = atoms.flatMap((atom, index): Piece[] => {
    if (atom.type === 'Expansion') return context.interpreter.expand(atom, state, context);
    if (atom.type === 'Piece') return [atom.piece];
    if (context.dialect === 'zsh' && index === 0 && !atom.quoted && /^=[\w.+-]+$/.test(atom.text))
      return [{ value: pathOfProgram(atom.text.slice(1), state, context), mode: 'quoted' }];
    if (atom.quoted || !atom.text.includes('~')) return [{ value: atom.text, mode: atom.quoted ? 'quoted' : 'bare' }];
    const start = [index === 0 ? '^' : '', assignment ? '[=:]' : ''].filter(Boolean).join('|') || '(?!)';
    const end = `/${assignment ? '|:' : ''}${index === atoms.length - 1 ? '|$' : ''}`;
    return atom.text
      .split(new RegExp(String.raw`(?<=${start})(~[\w.+-]*)(?=${end})`))
      .map((text, at) =>
        at % 2 ? { value: tilde(text, state, context), mode: 'quoted' } : { value: text, mode: 'bare' },
      );
  });
  const size = pieces.reduce(
    (sum, piece) => sum + (typeof piece !== 'string' && isLiteral(piece.value) ? piece.value.length : 1),
    0,
  );
  context.budget.spend(1 + atoms.length / 4 + Math.min(size, LIMITS.text) / 256);
  return size > LIMITS.text ? [{ value: unknown('a very long text'), mode: 'split' }] : pieces;
}

/** zsh's `=name`. */
function pathOfProgram(name: string, state: State, context: Context): Value {
  return outputBefore(['which', name], state, context)?.trim() || unknown(`=${name}`, { prefix: '/', single: true });
}

function tilde(prefix: string, state: State, context: Context): Value {
  const name = { '~': 'HOME', '~+': 'PWD', '~-': 'OLDPWD' }[prefix];
  const value = name === undefined ? null : variable(name, state, context);
  return value === null || !isLiteral(value) ? { ...(value ?? unknown(prefix)), single: true } : value;
}
