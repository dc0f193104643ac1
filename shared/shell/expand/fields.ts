import { escapePattern, literalOf } from '../../pattern.ts';
import { type Arg, glob, isLiteral, join, prefixOf, show, unknown } from '../arg.ts';
import type { Context } from '../context.ts';
import type { State } from '../state.ts';
import type { Value } from '../stream.ts';
import { DEFAULT_IFS, variable } from '../variables.ts';
import type { Piece } from './atoms.ts';
import { wideGlob, withDotNames } from './wide-globs.ts';

/** Shell options under which a pattern matches more than the client's plain glob would. */
const WIDENING = ['dotglob', 'nocaseglob'];

/** Cuts pieces into arguments, at `IFS` and between the elements of `"$@"`. */
export function toFields(pieces: readonly Piece[], state: State, context: Context): Arg[] {
  return splitFields(pieces, state, context).flatMap((field) => toArgs(field, state, context));
}

export function splitFields(pieces: readonly Piece[], state: State, context: Context): Piece[][] {
  const fields: Piece[][] = [];
  let field: Piece[] = [];
  const close = (evenIfEmpty: boolean): void => {
    if (field.length > 0 || evenIfEmpty) fields.push(field);
    field = [];
  };
  for (const piece of pieces) {
    if (piece === 'break') close(false);
    else if (typeof piece === 'string' || piece.mode === 'quoted' || !isLiteral(piece.value)) field.push(piece);
    else if (piece.value === '') continue;
    else if (piece.mode === 'bare') field.push(piece);
    else {
      const ifs = variable('IFS', state, context) ?? DEFAULT_IFS;
      if (!isLiteral(ifs)) field.push({ value: unknown(piece.value), mode: 'split' });
      else {
        for (const [at, token] of piece.value.split(separatorPattern(ifs)).entries()) {
          if (at % 2 === 1) close(/[^ \t\n]/.test(token));
          else if (token !== '') field.push({ value: token, mode: piece.mode === 'words' ? 'quoted' : 'bare' });
        }
      }
    }
  }
  close(false);
  return fields;
}

/** Matches and captures one separator: blanks, or another character of `IFS` with the blanks around it. */
export function separatorPattern(ifs: string): RegExp {
  const set = (characters: string): string => `[${characters.replace(/[\\\]^-]/g, '\\$&')}]`;
  const [blank, other] = [set(ifs.replace(/[^ \t\n]/g, '')), set(ifs.replace(/[ \t\n]/g, ''))];
  return new RegExp(`(${blank}+(?:${other}${blank}*)?|${other}${blank}*)`);
}

/** Pieces as one text, as in an assignment: nothing is split, and wildcards are ordinary. */
export function toValue(pieces: readonly Piece[]): Value {
  const values = pieces.map((piece) =>
    piece === 'break' ? ' ' : typeof piece === 'string' ? unknown('a pattern') : piece.value,
  );
  const value = join(...values) as Value;
  return isLiteral(value) || value.single ? value : { ...value, single: true };
}

/** Pieces as a pattern in which only the unquoted wildcards are live, or `undefined` if a part is unknown. */
export function toPattern(pieces: readonly Piece[]): string | undefined {
  let pattern = '';
  for (const piece of pieces) {
    if (piece === 'break') pattern += ' ';
    else if (typeof piece === 'string' || !isLiteral(piece.value)) return undefined;
    else pattern += piece.mode === 'quoted' || piece.mode === 'words' ? escapePattern(piece.value) : piece.value;
  }
  return pattern;
}

function toArgs(given: readonly Piece[], state: State, context: Context): Arg[] {
  const field = state.options.has('extendedglob') && !state.options.has('noglob') ? withExtended(given) : given;
  const args: Arg[] = [];
  let known: Piece[] = [];
  for (const piece of field) {
    if (typeof piece === 'string') args.push(knownArg(known, state), piece === 'extglob' ? glob('*') : '');
    else if (isLiteral(piece.value)) {
      known.push(piece);
      continue;
    } else {
      const { value, mode } = piece;
      const splits = (mode === 'split' || mode === 'words') && !value.pattern;
      args.push(knownArg(known, state), splits ? { ...value, single: false } : value);
    }
    known = [];
  }
  const arg = join(...args, knownArg(known, state));
  const pattern = isLiteral(arg) ? undefined : arg.pattern;
  if (isLiteral(arg) || pattern === undefined) return [arg];
  const wide =
    field.includes('extglob') ||
    field.includes('wide') ||
    WIDENING.some((option) => state.options.has(option)) ||
    state.variables.has('GLOBIGNORE') ||
    // A profile that was not found may have set `globstar`.
    /(?:^|\/)\*\*\*?(?:\/|$)/.test(pattern);
  if (wide) return [wideGlob(arg, state.cwd, context)];
  if (field.includes('qualified')) return [unknown(show(arg), { prefix: prefixOf(arg), pattern })];
  return arg.kind === 'glob' ? withDotNames(arg, state, context) : [arg];
}

/** A name with an operator of `extendedglob` in it may be any name. What `~` excludes only narrows a pattern. */
function withExtended(field: readonly Piece[]): Piece[] {
  const pieces: Piece[] = [];
  let wild = false;
  for (const piece of field) {
    if (typeof piece === 'string' || piece.mode !== 'bare' || !isLiteral(piece.value)) {
      pieces.push(piece);
      continue;
    }
    for (const name of piece.value.split(/(?<=\/)|(?=[/~])/)) {
      if (wild && name.startsWith('~')) return [...pieces, 'qualified'];
      const at = name.search(/.?#|\^/);
      wild ||= /[*?[#^]/.test(name);
      pieces.push({ value: at < 0 ? name : name.slice(0, at), mode: 'bare' }, ...(at < 0 ? [] : ['extglob' as const]));
    }
  }
  return pieces;
}

function knownArg(pieces: readonly Piece[], { options }: State): Arg {
  const text = toValue(pieces) as string;
  const live = (piece: Piece): boolean =>
    typeof piece !== 'string' && piece.mode !== 'quoted' && /[*?[]/.test(piece.value as string);
  if (options.has('noglob') || !pieces.some(live)) return text;
  const pattern = toPattern(pieces) as string;
  return literalOf(pattern) === undefined ? glob(pattern) : text;
}
