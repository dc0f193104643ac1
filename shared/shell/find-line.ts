import { type Arg, prefixOf } from './arg.ts';

const LEADING = /^-(?:[EHLPXdsx]+|O\d|-)$/;

/** Where a `find` starts. */
export function findRoots(args: readonly Arg[]): readonly Arg[] {
  return splitFind(args).roots;
}

export function splitFind(args: readonly Arg[]): Record<'leading' | 'roots' | 'rest', readonly Arg[]> {
  const until = (start: number, ends: (text: string) => boolean): number => {
    const at = args.findIndex((arg, index) => index >= start && ends(prefixOf(arg)));
    return at < 0 ? args.length : at;
  };
  const first = until(0, (text) => !LEADING.test(text));
  const end = until(first, (text) => /^(?:-.|[!(]$)/.test(text));
  return { leading: args.slice(0, first), roots: end > first ? args.slice(first, end) : ['.'], rest: args.slice(end) };
}
