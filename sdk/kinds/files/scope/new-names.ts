import type { FilesTarget } from '../../../../shared/kinds/files/target.ts';
import { escapePattern, literalOf, nameMatcher } from '../../../../shared/pattern.ts';
import { expandGlob } from '../../../system/disk/glob.ts';
import { physical, physicalEntry } from '../../../system/disk/paths.ts';
import { Depth, depthAt, type FilesScope } from './scope.ts';

/**
 * A scope's roots are fixed before the call. A name that the call makes up, as in `log-$(date +%s)`, is known only by a
 * pattern, so whatever matches that later is a root too.
 */
export type GrowingScope = FilesScope & { newNames?: string[] };

export function withNewNames(scope: FilesScope, { paths }: FilesTarget): GrowingScope {
  const newNames = paths.flatMap(({ path, creates }) => {
    const names = creates ? path.split('/').filter((name) => name !== '') : [];
    const wild = names.findIndex((name) => literalOf(name) === undefined);
    if (wild < 0) return [];
    const folder = physical(`/${names.slice(0, wild).map(literalOf).join('/')}`);
    return [escapePattern(folder).replace(/\/$/, ''), ...names.slice(wild)].join('/');
  });
  return newNames.length > 0 ? { ...scope, newNames } : scope;
}

/** The scope with a root for each new match that is on the disk now. */
export function grownOnDisk(scope: GrowingScope): FilesScope {
  const found = scope.newNames?.flatMap(expandGlob) ?? [];
  const unlinked = found.filter((path) => physicalEntry(path) === path);
  return grownTo(scope, unlinked);
}

/** The scope with a root for each new match among these paths and the folders above them. */
export function grownTo(given: GrowingScope, paths: readonly string[]): FilesScope {
  const { newNames, ...scope } = given;
  if (!newNames) return given;
  const added = Array.from(new Set(newMatches(given, paths)), (path) => ({ path, recursive: true }));
  return { ...scope, roots: [...scope.roots, ...added] };
}

/** Skips what matched before the call: that is a root already, though perhaps not a recursive one. */
export function newMatches(scope: GrowingScope, paths: readonly string[]): string[] {
  return (scope.newNames ?? []).flatMap((pattern) => {
    const tests = pattern.split('/').map(nameMatcher);
    return paths.flatMap((path) => {
      const names = path.split('/').slice(0, tests.length);
      const matches = names.length === tests.length && names.every((name, at) => tests[at]?.(name));
      return matches && depthAt(scope, names.join('/')) === Depth.none ? names.join('/') : [];
    });
  });
}
