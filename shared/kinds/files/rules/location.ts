import type { Hop } from '../../../protocol/planning/step.ts';
import { type Arg, isLiteral, join, patternOf, prefixOf } from '../../../shell/arg.ts';
import type { Change, Invocation } from '../../../shell/rules/rule.ts';

/** A path where the command runs or, with `hops`, on another machine. */
export interface Location {
  readonly path: Arg;
  readonly hops?: readonly Hop[];
}

export function change(run: Invocation, { path, hops }: Location, how: Change): void {
  run.change(path, hops ? { ...how, hops } : how);
}

export function inside(folder: Arg, name: Arg): Arg {
  return endsInSlash(folder) ? join(folder, name) : join(folder, '/', name);
}

/** A path given to a program that may have been told to work in another folder. */
export function from(folder: Arg | undefined, path: Arg): Arg {
  return folder === undefined || prefixOf(path).startsWith('/') ? path : inside(folder, path);
}

export function endsInSlash(path: Arg): boolean {
  return patternOf(path)?.endsWith('/') ?? false;
}

/** Whether a path surely ends in `.` or `..`, which can be neither removed nor renamed. */
export function isDotName(path: Arg): boolean {
  return /(?:^|\/)\.\.?$/.test(patternOf(path) ?? '') && (isLiteral(path) || path.kind === 'glob');
}

export function kindAt(run: Invocation, { path, hops }: Location): ReturnType<Invocation['kindOf']> {
  if (isLiteral(path) && /^(\/+|(\.\.?\/*)+|\/tmp\/*)$/.test(path)) return 'folder';
  return hops ? undefined : run.kindOf(path);
}
