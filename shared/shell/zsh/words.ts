import type { Word } from 'unbash';
import { isLiteral } from '../arg.ts';
import { type Context, doubt } from '../context.ts';
import { type Atom, atomsOf, chunk, isBare, type Piece } from '../expand/atoms.ts';
import { splitFields } from '../expand/fields.ts';
import { expandAtoms } from '../expand/values.ts';
import type { State } from '../state.ts';
import { GROUP_MARK } from './syntax.ts';

/** Qualifiers that only choose among a pattern's matches or sort them. `D` also lets it match hidden names. */
const CHOOSING =
  /^(?:[./@=p*%rwxAIERWXsStUGFNDn^,-]|[amc][Mwdhms]?[-+]?\d+|[LlY][kKmMgGpP]?[-+]?\d+|[ug]\d+|[oO][nLlamcdN]|\[-?\d+(?:,-?\d+)?\])*$/;
/** Stands for the end of a range that is not known, and makes the range too long to list. */
const FAR_END = '999999999';

/** A word as zsh has it when it comes to braces: parameters and substitutions are expanded and split by then. */
export function wordsBeforeBraces(word: Word, state: State, context: Context): Atom[][] {
  const atoms = withGroups(atomsOf(word), state, context);
  if (!atoms.some((atom) => isBare(atom) && atom.text.includes('{'))) return [atoms];
  return splitFields(expandAtoms(atoms, state, context), state, context).map(asAtoms);
}

function asAtoms(field: readonly Piece[]): Atom[] {
  const atoms: Atom[] = [];
  for (const [at, piece] of field.entries()) {
    const [previous, next] = [atoms.at(-1), bareText(field[at + 1])];
    const endsRange = /\{\0\.\.|\.\.\0(?:\}|\.\.)/.test(`${isBare(previous) ? previous.text : ''}\0${next ?? ''}`);
    const end = endsRange && typeof piece !== 'string' ? (isLiteral(piece.value) ? piece.value : FAR_END) : '';
    const text = /^-?\w+$/.test(end) ? end : bareText(piece);
    if (text === undefined) atoms.push({ type: 'Piece', piece });
    else if (isBare(previous)) atoms.splice(-1, 1, chunk(previous.text + text, false));
    else atoms.push(chunk(text, false));
  }
  return atoms.length > 0 ? atoms : [chunk('', true)];
}

function bareText(piece: Piece | undefined): string | undefined {
  return typeof piece === 'object' && piece.mode === 'bare' && isLiteral(piece.value) ? piece.value : undefined;
}

/** What the parser took for bash's extended globs holds qualifiers at the end of a word, and alternatives elsewhere. */
function withGroups(atoms: readonly Atom[], { options }: State, context: Context): Atom[] {
  return atoms.flatMap((atom, at): Atom[] => {
    if (isBare(atom)) return [chunk(atom.text.replaceAll(GROUP_MARK, ''), false)];
    if (atom.type !== 'Expansion' || atom.part.type !== 'ExtendedGlob') return [atom];
    const { operator, pattern } = atom.part;
    const previous = atoms[at - 1];
    const before = isBare(previous) && previous.text.endsWith(GROUP_MARK) ? [] : [chunk(operator, false)];
    const qualifies = at === atoms.length - 1 && !/^[^'"]*\|/.test(pattern);
    // Other qualifiers run a command or rewrite the matches, and a flag such as `(#i)` changes the whole pattern.
    const read = !options.has('noglob') && (qualifies ? CHOOSING.test(pattern) : !/[#$`\\]/.test(pattern));
    if (!read && /[e+$`]/.test(pattern)) doubt(context, `the pattern (${pattern}) may run a command`);
    else if (!read) context.findings.guesses.add(`the pattern (${pattern}) is not read`);
    if (!qualifies) return [...before, atom];
    return [...before, { type: 'Piece', piece: read && !pattern.includes('D') ? 'qualified' : 'wide' }];
  });
}
