import { escapePattern } from '../../pattern.ts';
import { type Arg, isLiteral, prefixOf, unknown } from '../arg.ts';
import type { Context } from '../context.ts';
import { LIMITS } from '../limits.ts';
import { absolute } from '../paths.ts';
import type { State } from '../state.ts';
import type { Value } from '../stream.ts';

/** The words that an argument stands for, where that can be told. It may ask what a glob matches. */
export function wordsOf(arg: Arg, state: State, context: Context): string[] | undefined {
  if (isLiteral(arg)) return [arg];
  // Behind sudo, a glob sees into folders that the client cannot list.
  if (arg.kind === 'unknown' || context.door.length > 0) return undefined;
  const { cwd, options } = state;
  const start = arg.pattern.startsWith('/') ? '' : isLiteral(cwd) ? `${cwd === '/' ? '' : cwd}/` : undefined;
  if (start === undefined) return undefined;
  context.budget.spend(context.disk.size / 8);
  const matches = context.disk.matches(escapePattern(start) + arg.pattern);
  if (matches?.length === 0 && !options.has('nullglob')) return [arg.pattern.replace(/\\(.)/gs, '$1')];
  return matches?.map((match) => match.slice(start.length));
}

/** Whether zsh gives up at these words because a pattern has no match. `undefined` if it may. */
export function failsToMatch(args: readonly Arg[], state: State, context: Context): boolean | undefined {
  const { options } = state;
  if (context.dialect !== 'zsh' || options.has('nullglob') || options.has('nonomatch')) return false;
  let fails: boolean | undefined = false;
  for (const arg of args) {
    if (isLiteral(arg) || (arg.kind === 'unknown' && (arg.single || !(arg.pattern || arg.within)))) continue;
    const matches = wordsOf(arg, { ...state, options: new Set(['nullglob']) }, context);
    if (matches?.length === 0 && context.findings.doubts.size === 0) return true;
    if (!matches?.some((word) => !mayBeMissing(word, state, context))) fails = undefined;
  }
  return fails;
}

function mayBeMissing(word: string, { cwd }: State, { disk }: Context): boolean {
  const path = absolute(word, cwd);
  return !isLiteral(path) || disk.leftAt(path) !== undefined;
}

/**
 * Arguments as a list, in which a glob that cannot be listed stays one element that stands for any number. A match that
 * the call may have made or removed shifts the positions of the others, which only a loop does not mind.
 */
export function toList(args: readonly Arg[], state: State, context: Context, forLoop = false): Value[] {
  return args.flatMap((arg): Value[] => {
    if (isLiteral(arg) || arg.kind === 'unknown') return [arg];
    const words = wordsOf(arg, state, context);
    if (words && words.length <= LIMITS.items && (forLoop || !words.some((word) => mayBeMissing(word, state, context))))
      return words;
    return [unknown(arg.pattern, { prefix: prefixOf(arg), pattern: arg.pattern })];
  });
}
