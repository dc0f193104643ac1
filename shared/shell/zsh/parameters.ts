import type { ParameterExpansionPart, SimpleExpansionPart, WordPart } from 'unbash';
import { matcher } from '../../pattern.ts';
import { isLiteral, textOf, unknown } from '../arg.ts';
import { type Context, deeper, doubt } from '../context.ts';
import { evaluateText } from '../expand/arithmetic.ts';
import { atomsOfParts, type Piece } from '../expand/atoms.ts';
import { toFields, toValue } from '../expand/fields.ts';
import { applyOperation, type Held, heldBy, isCounted, lengthOf, ShellExit, toPieces } from '../expand/parameters.ts';
import { expandAtoms, expandValue } from '../expand/values.ts';
import { NUMBER, type State } from '../state.ts';
import type { Value } from '../stream.ts';
import { parseWord } from '../syntax.ts';
import { IDENTIFIER, isList, lookUp } from '../variables.ts';
import { modified } from './modifiers.ts';

/** `${(flags)switches…`. A `#` or `+` is a switch only if a name follows. */
const START = /^(?:\(((?:[sj]([^\w(])(?:(?!\2).)*\2|[^()sj])*)\))?([=~^]*)([#+](?=[\w@*$"]))?/s;
const NAME = /^(?:[A-Za-z_]\w*|\d+|[@*#?!-]|\$(?![({\w]))/;
const SUBSCRIPT = /^\[((?:[^[\]]|\[[^[\]]*\])*)\]/;
const FLAG = /[sj]([^\w(])(?:(?!\1).)*\1|./gs;
const MAY_ACT = /^[(=^]*~|^\(|\$[({[]|`|=|\[.*(?:\+\+|--)/s;
/** Flags that give some other text and run nothing. */
const HARMLESS_FLAGS = /^[aCcikmMnoOqQRtuvVwWzb+-]$/;

/** A parameter as zsh expands it. Arrays need no `[@]` and count from 1, and nothing is split or matched unasked. */
export function expandZshParameter(
  { text, type }: SimpleExpansionPart | ParameterExpansionPart,
  quoted: boolean,
  state: State,
  context: Context,
): Piece[] {
  const body = type === 'SimpleExpansion' ? text.slice(1) : text.slice(2, -1);
  const [start = '', spelledFlags = '', , switches = '', counts] = START.exec(body) ?? [];
  const flags: string[] = spelledFlags.match(FLAG) ?? [];
  const notRead = (): Piece[] => {
    if (MAY_ACT.test(body)) doubt(context, `${text} is not read, and may run a command or set a variable`);
    return [{ value: unknown(text), mode: 'split' }];
  };
  // These expansions are bash-only, and end zsh with "bad substitution".
  if (/^![A-Za-z_]|^\w+(?:\[[@*]\])?[,^@]/.test(body)) throw new ShellExit();

  const subject = subjectOf(body.slice(start.length), quoted, state, context);
  if (!subject || switches.includes('^')) return notRead();
  let { held, rest } = subject;
  for (let found = SUBSCRIPT.exec(rest); found; found = SUBSCRIPT.exec(rest)) {
    if (found[1]?.startsWith('(')) return notRead();
    held = subscripted(held, found[1] as string, text, state, context);
    rest = rest.slice(found[0].length);
  }
  if (counts === '+') return [{ value: NUMBER, mode: 'quoted' }];
  if (flags.includes('@') && held.spread) held = { ...held, spread: '@' };
  if (
    quoted &&
    held.spread === '*' &&
    !counts &&
    !/^:(?:\d| -|\$)/.test(rest) &&
    !flags.some((flag) => /^[jF]/.test(flag))
  )
    held = { values: held.values.length === 0 ? [] : [toValue(toPieces(held, true, state, context))] };

  const modifies = /^:[A-Za-z&]/.test(rest);
  const excluded = /^:#[^$`'"(<]*$/.test(rest) && held.values.every(isLiteral) ? matcher(rest.slice(2)) : undefined;
  if (excluded) [held, rest] = [{ ...held, values: held.values.filter((value) => !excluded(value as string)) }, ''];
  const part = modifies ? undefined : parseWord(`\${${subject.name}${rest}}`)?.parts?.[0];
  if (!modifies && (part?.type !== 'ParameterExpansion' || /^:[#|*^/:]|^[/#%].*[(<\\]/s.test(rest))) return notRead();
  if (modifies && /\$\(|`/.test(rest)) return notRead();
  const plain = flags.length === 0 && !switches && !counts;
  if (part?.type === 'ParameterExpansion' && (plain || rest !== '')) {
    const pieces = applyOperation({ ...part, text }, held, quoted || !plain, state, context);
    if (plain) return pieces;
    held = heldOf(pieces, held.spread, state, context);
  } else if (modifies) {
    context.budget.spend(held.values.length * rest.length);
    held = { ...held, values: held.values.map((value) => modified(value, rest, text, state, context)) };
  }

  for (const flag of flags.toSorted((a, b) => rankOf(a) - rankOf(b))) {
    const next = flagged(held, flag, text);
    if (!next) return notRead();
    held = next;
  }
  if (counts) held = { values: [lengthOf(held)] };
  const matches = switches.split('~').length % 2 === 0 && !quoted;
  if (matches && held.values.some((value) => !isLiteral(value) || /[(<|^#]|^[~=]/.test(value))) return notRead();
  const splits = switches.split('=').length % 2 === 0;
  const pieces = toPieces(held, quoted && !splits, state, context).map(
    (piece): Piece =>
      typeof piece === 'string' || !(matches || splits)
        ? piece
        : { value: piece.value, mode: matches ? (splits ? 'split' : 'bare') : 'words' },
  );
  const empty: Piece = { value: '', mode: 'quoted' };
  return quoted && splits ? [empty, ...pieces, empty] : pieces;
}

/** The name, or the expansion in its place, with which a body starts. An array is held as by `[*]`. */
function subjectOf(
  body: string,
  quoted: boolean,
  state: State,
  context: Context,
): { name: string; held: Held; rest: string } | undefined {
  const name = NAME.exec(body)?.[0];
  if (name !== undefined) {
    const rest = body.slice(name.length);
    if (!IDENTIFIER.test(name))
      return { name, held: heldBy({ parameter: name, text: `$${name}` }, state, context), rest };
    const value = lookUp(name, state, context);
    return {
      name,
      held: isList(value) ? { values: value, spread: '*' } : { values: value === null ? [] : [value] },
      rest,
    };
  }
  context.budget.spend(body.length / 16);
  const part: WordPart | undefined = /^[$"]/.test(body) ? parseWord(body, true)?.parts?.[0] : undefined;
  const inner = part && part.type !== 'Literal' && deeper(context, 'an expansion');
  if (!inner) return undefined;
  const pieces = expandAtoms(atomsOfParts([part], quoted), state, inner);
  return { name: '1', held: heldOf(pieces, undefined, state, context), rest: body.slice(part.text.length) };
}

function heldOf(pieces: readonly Piece[], spread: Held['spread'], state: State, context: Context): Held {
  const inert = pieces.map(
    (piece): Piece => (typeof piece !== 'string' && piece.mode === 'bare' ? { ...piece, mode: 'quoted' } : piece),
  );
  const values = toFields(inert, state, context).map((arg) =>
    isLiteral(arg) || arg.kind === 'unknown' ? arg : unknown(arg.pattern),
  );
  return { values, spread: spread ?? (values.length > 1 || !isCounted(values) ? '*' : undefined) };
}

/** `[n]` and `[from,to]`: elements of an array, or characters of a text. */
function subscripted(held: Held, subscript: string, text: string, state: State, context: Context): Held {
  if (subscript === '@' || subscript === '*')
    return held.spread || held.values.length === 0 ? { ...held, spread: subscript } : held;
  const bounds = subscript.split(',').map((bound) => {
    const word = parseWord(`"${bound}"`);
    if (!word) doubt(context, `${text} is an expansion of zsh that is not read`);
    return word && evaluateText(expandValue(word, state, context), state, context);
  });
  const [from, to = from] = bounds;
  const spread = bounds.length > 1 ? held.spread : undefined;
  const characters = held.spread ? undefined : textOf(held.values[0] ?? '');
  const items = held.spread ? held.values : characters === undefined ? undefined : [...characters];
  if (from === undefined || to === undefined || bounds.includes(undefined) || !items || !isCounted(items)) {
    // Any element of a list that one value stands for is still bounded by that value.
    const [only, other] = held.values;
    return {
      values: [held.spread && only !== undefined && !isLiteral(only) && other === undefined ? only : unknown(text)],
      spread,
    };
  }
  const place = (index: number): number => (index < 0 ? items.length + index + 1 : index);
  const chosen = place(from) < 0 ? [] : items.slice(Math.max(place(from) - 1, 0), Math.max(place(to), 0));
  return held.spread ? { values: chosen, spread } : { values: [chosen.join('')] };
}

/** zsh joins, then splits, then changes case, in whatever order the flags are given. */
function rankOf(flag: string): number {
  return /^[jF]/.test(flag) ? 0 : /^[sf0]/.test(flag) ? 1 : 2;
}

function flagged(held: Held, flag: string, text: string): Held | undefined {
  const { values } = held;
  const separator = /^[fF]$/.test(flag) ? '\n' : flag === '0' ? '\0' : flag.slice(2, -1);
  const known = values.every(isLiteral);
  if (flag === '@') return held;
  if (flag === 'U' || flag === 'L')
    return each(held, text, (value) => (flag === 'U' ? value.toUpperCase() : value.toLowerCase()));
  if (/^(?:j.|F)/s.test(flag)) return { values: [known ? values.join(separator) : unknown(text)] };
  if (/^(?:s.|f|0)/s.test(flag)) {
    const lines = (value: Value): Value =>
      unknown(text, { within: flag === 'f' && !isLiteral(value) ? value.within : undefined });
    return {
      values: known
        ? values
            .join(' ')
            .split(separator)
            .filter((word) => word !== '')
        : values.map(lines),
      spread: '@',
    };
  }
  return HARMLESS_FLAGS.test(flag) ? { values: [unknown(text)], spread: '@' } : undefined;
}

function each(held: Held, text: string, edit: (value: string) => string | undefined): Held {
  return { ...held, values: held.values.map((value) => (isLiteral(value) ? edit(value) : undefined) ?? unknown(text)) };
}
