import type { ParameterDefaultOperation, ParameterExpansionPart, SimpleExpansionPart, Word } from 'unbash';
import { isLiteral, unknown } from '../arg.ts';
import { type Context, doubt } from '../context.ts';
import { NUMBER, type State } from '../state.ts';
import type { Value } from '../stream.ts';
import { assign, DEFAULT_IFS, elementsOf, IDENTIFIER, variable } from '../variables.ts';
import { integerOf } from './arithmetic.ts';
import { atomsOf, type Piece } from './atoms.ts';
import { toValue } from './fields.ts';
import { changeCase, removeAffix, replaceMatches, withoutEnding } from './strings.ts';
import { expandAtoms, expandPattern, expandValue } from './values.ts';

/** The shell gives up here, as at `${name:?}` with nothing set. */
export class ShellExit extends Error {}

type Expansion = Pick<ParameterExpansionPart, 'text' | 'parameter'> & Partial<ParameterExpansionPart>;

/** What a parameter holds. `spread` is how `$@`, `$*` and whole arrays are put into a word. */
export interface Held {
  values: readonly Value[];
  spread?: '@' | '*';
}

export function expandParameter(
  part: SimpleExpansionPart | ParameterExpansionPart,
  quoted: boolean,
  state: State,
  context: Context,
): Piece[] {
  const expansion: Expansion =
    part.type === 'SimpleExpansion' ? { text: part.text, parameter: part.text.slice(1) } : part;
  return applyOperation(expansion, heldBy(expansion, state, context), quoted, state, context);
}

/** What an expansion's operator, such as `:-` or `%`, makes of the values that it holds. */
export function applyOperation(
  expansion: Expansion,
  held: Held,
  quoted: boolean,
  state: State,
  context: Context,
): Piece[] {
  const { operation, prefix, text } = expansion;
  const pieces = (values: readonly Value[]): Piece[] => toPieces({ ...held, values }, quoted, state, context);
  if (operation?.type === 'Default') return withDefault(expansion, operation, held, quoted, state, context);
  if (held.values.length === 0 && !held.spread && state.options.has('nounset')) throw new ShellExit();
  if (prefix === '#') return toPieces({ values: [lengthOf(held)] }, quoted, state, context);
  if (!operation) return pieces(held.values);

  const each = (edit: (value: string) => string | undefined): Piece[] =>
    pieces(held.values.map((value) => (isLiteral(value) ? edit(value) : undefined) ?? unknown(text)));
  const pattern = (word: Word): string | undefined => expandPattern(word, state, context);
  context.budget.spend(8 * held.values.length);
  switch (operation.type) {
    case 'Remove': {
      const affix = pattern(operation.operand);
      const [only, another] = held.values;
      // `${f%.txt}` of any file in a folder.
      if (
        typeof only === 'object' &&
        another === undefined &&
        !held.spread &&
        operation.operator === '%' &&
        /^\.[\w.-]+$/.test(affix ?? '')
      )
        return pieces([withoutEnding(only, text)]);
      return each((value) => (affix === undefined ? undefined : removeAffix(value, operation.operator, affix)));
    }
    case 'Replace': {
      const [from, to] = [pattern(operation.pattern), expandValue(operation.replacement, state, context)];
      // What & stands for in the replacement depends on the version of bash.
      const usable = from !== undefined && isLiteral(to) && !to.includes('&');
      return each((value) => (usable ? replaceMatches(value, operation.operator, from, to) : undefined));
    }
    case 'CaseModification': {
      const all = !operation.operand || pattern(operation.operand) === '';
      return each((value) => (all ? changeCase(value, operation.operator) : undefined));
    }
    case 'Slice': {
      const offset = integerOf(operation.offset, state, context);
      const length = operation.length ? integerOf(operation.length, state, context) : Number.POSITIVE_INFINITY;
      if (offset === undefined || length === undefined || !isCounted(held.values)) return pieces([unknown(text)]);
      if (!held.spread) return each((value) => slice([...value], offset, length).join(''));
      return pieces(slice(IDENTIFIER.test(expansion.parameter) ? held.values : state.parameters, offset, length));
    }
    case 'Transform':
      if (operation.operand.text === 'P') doubt(context, `${text} may run a command`);
      return pieces([unknown(text)]);
    default:
      doubt(context, `${text} is not an expansion that bash has`);
      return pieces([unknown(text)]);
  }
}

/** Whether each element is one word, so that positions in the list mean something. */
export function isCounted(values: readonly Value[]): boolean {
  return values.every((value) => isLiteral(value) || value.single);
}

export function heldBy({ parameter, index, prefix, operation, text }: Expansion, state: State, context: Context): Held {
  const spread = ['@', '*'].find((mark) => mark === (index?.text ?? parameter)) as Held['spread'];
  const position = index && !spread ? integerOf(index, state, context) : 0;
  if (prefix === '!') {
    const name = spread || operation?.type === 'Names' ? null : heldBy({ parameter, text }, state, context).values[0];
    if (typeof name === 'string' && name.includes('[')) doubt(context, `${text} may run a command`);
    const known = typeof name === 'string' && IDENTIFIER.test(name) && !index;
    return { values: known ? elementsOf(name, state, context).slice(0, 1) : [unknown(text)], spread };
  }
  const { parameters } = state;
  const at = (values: readonly Value[], place: number | undefined): Held => {
    // An element that stands for any number of words also stands for the first of them.
    const counted = place === values.length - 1 ? place : (place ?? 0) + 1;
    const reliable = place !== undefined && isCounted(place < 0 ? values : values.slice(0, counted));
    const value = reliable ? values.at(place) : unknown(text);
    return { values: value === undefined ? [] : [value] };
  };
  if (IDENTIFIER.test(parameter)) {
    const values = elementsOf(parameter, state, context);
    return spread ? { values, spread } : at(values, position);
  }
  if (spread) return { values: parameters.slice(1), spread };
  if (/^\d+$/.test(parameter)) return at(parameters, Number(parameter));
  if (parameter === '#') return { values: [isCounted(parameters) ? String(parameters.length - 1) : NUMBER] };
  if (!/^[$!?-]$/.test(parameter)) doubt(context, `${text} is not an expansion that bash has`);
  return { values: [parameter === '-' ? unknown(text) : NUMBER] };
}

function withDefault(
  { parameter, text }: Expansion,
  { operator, operand }: ParameterDefaultOperation,
  held: Held,
  quoted: boolean,
  state: State,
  context: Context,
): Piece[] {
  const splits = context.dialect !== 'zsh' || state.options.has('shwordsplit');
  const own = (): Piece[] => toPieces(held, quoted, state, context);
  const other = (): Piece[] => [
    { value: '', mode: quoted ? 'quoted' : 'bare' },
    ...expandAtoms(atomsOf(operand, quoted), state, context).map(
      (piece): Piece =>
        splits && typeof piece !== 'string' && piece.mode === 'bare' ? { ...piece, mode: 'split' } : piece,
    ),
  ];
  const action = operator.at(-1);
  const undecided = held.values.some((value) => !isLiteral(value) && !value.prefix && !value.pattern && !value.within);
  if (undecided) {
    other();
    if (action === '?') return own();
    if (action === '=' && IDENTIFIER.test(parameter)) assign(parameter, unknown(text), state, context);
    return toPieces({ values: [unknown(text)] }, quoted, state, context);
  }
  const missing = operator.startsWith(':') ? held.values.every((value) => value === '') : held.values.length === 0;
  if (action === '+') return missing ? toPieces({ values: [] }, quoted, state, context) : other();
  if (!missing) return own();
  const pieces = other();
  if (action === '?') throw new ShellExit();
  if (action === '=' && IDENTIFIER.test(parameter)) assign(parameter, toValue(pieces), state, context);
  return pieces;
}

export function toPieces({ values, spread }: Held, quoted: boolean, state: State, context: Context): Piece[] {
  const zsh = context.dialect === 'zsh';
  const mode = quoted ? 'quoted' : zsh ? 'words' : 'split';
  // zsh leaves a value whole, but drops an empty one.
  const whole = zsh && !state.options.has('shwordsplit');
  const piece = (value: Value): Piece => ({
    value,
    mode: whole && (isLiteral(value) ? value !== '' : value.within !== undefined) ? 'quoted' : mode,
  });
  if (!spread) {
    const [value = ''] = values;
    return [piece(isLiteral(value) || value.single ? value : { ...value, single: true })];
  }
  const ifs = spread === '*' && quoted ? (variable('IFS', state, context) ?? DEFAULT_IFS) : undefined;
  const between: Piece = ifs === undefined ? 'break' : { value: isLiteral(ifs) ? ifs.slice(0, 1) : ifs, mode };
  const pieces = values.flatMap((value, at): Piece[] => [...(at > 0 ? [between] : []), piece(value)]);
  return ifs === undefined ? pieces : [{ value: '', mode }, ...pieces];
}

export function lengthOf({ values, spread }: Held): Value {
  const [value = ''] = values;
  if (spread) return isCounted(values) ? String(values.length) : NUMBER;
  return isLiteral(value) ? String([...value].length) : NUMBER;
}

function slice<Item>(items: readonly Item[], offset: number, length: number): Item[] {
  if (offset < -items.length) return [];
  const rest = items.slice(offset);
  return rest.slice(0, length);
}
