import type { FilesTarget } from '../../../shared/protocol/targets/files.ts';
import { escapePattern, literalOf, matcher } from '../../../shared/shell/pattern.ts';
import { expandGlob } from './glob.ts';
import { physical, physicalEntry } from './paths.ts';
import type { FilesScope } from './scope.ts';

/**
 * A scope's roots are fixed before the call. A name that the call makes up, as in `log-$(date +%s)`, is known only by a
 * pattern, so whatever matches that later is a root too.
 */
export type GrowingScope = FilesScope & { newNames?: { pattern: string; recursive?: boolean }[] };

export function withNewNames(scope: FilesScope, { paths }: FilesTarget): GrowingScope {
  const newNames = paths.flatMap(({ path, creates, recursive }) => {
    const names = path.split('/').filter((name) => name !== '');
    const wild = creates ? names.findIndex((name) => literalOf(name) === undefined) : -1;
    if (wild < 0) return [];
    const folder = physical(`/${names.slice(0, wild).map(literalOf).join('/')}`);
    return [{ pattern: [escapePattern(folder).replace(/\/$/, ''), ...names.slice(wild)].join('/'), recursive }];
  });
  return newNames.length > 0 ? { ...scope, newNames } : scope;
}

/** The scope with a root for each match that is on the disk now. */
export function grownOnDisk(scope: GrowingScope): FilesScope {
  const found = scope.newNames?.flatMap(({ pattern }) => expandGlob(pattern)) ?? [];
  return grownTo(
    scope,
    found.filter((path) => physicalEntry(path) === path),
  );
}

/** The scope with a root for each match among these paths and the folders above them. */
export function grownTo(given: GrowingScope, paths: readonly string[]): FilesScope {
  const { newNames, ...scope } = given;
  if (!newNames) return given;
  const roots = newNames.flatMap(({ pattern, recursive }) => {
    const tests = pattern.split('/').map(matcher);
    const matches = paths.flatMap((path) => {
      const names = path.split('/').slice(0, tests.length);
      return names.length === tests.length && names.every((name, at) => tests[at]?.(name)) ? names.join('/') : [];
    });
    return Array.from(new Set(matches), (path) => ({ path, recursive }));
  });
  return { ...scope, roots: [...scope.roots, ...roots] };
}
