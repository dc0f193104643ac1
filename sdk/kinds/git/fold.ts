import type { Folding } from '../driver.ts';
import type { GitScope, Pinned } from './scope.ts';

/** HEAD's commit moves with its branch, also in calls that did not save HEAD. */
const isHead = (key: string): boolean => key.endsWith('/HEAD');

export const foldGit: Folding<GitScope> = {
  store: (scope) => scope?.gitDir,
  inTurn: (keys) => keys.some(isHead),
  isDerived: isHead,
  storedIn: (scope) => (scope ? [scope.commonDir] : []),

  /** `branch` and `keeps` are the oldest call's, since the repository goes back to how that call found it. */
  join(calls) {
    const scopes = calls.map(({ scope }) => scope as Pinned);
    const all = (list: (scope: Pinned) => string[]): string[] => [...new Set(scopes.flatMap(list))];
    return {
      ...(scopes.at(-1) as Pinned),
      branch: scopes.findLast(({ refs }) => refs.length > 0)?.branch,
      refs: all(({ refs }) => refs),
      drops: all(({ drops }) => drops),
      index: scopes.some(({ index }) => index === true) || all(({ index }) => index as string[]),
      stashes: scopes.some(({ stashes }) => stashes),
      config: all(({ config }) => config),
      dangling: all(({ dangling }) => dangling),
    };
  },
};
