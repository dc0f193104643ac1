import { literalOf, nameMatcher } from '../../../shared/pattern.ts';
import { quietly } from '../errors.ts';
import { system } from '../os/index.ts';
import { inodeAt, namesIn } from './paths.ts';

/** The paths that an absolute pattern matches, sorted, as bash expands it with its default options. */
export function expandGlob(pattern: string): string[] {
  let paths = [''];
  // In a pattern, Windows' separator is escaped.
  const slashed =
    system.name === 'win32' ? pattern.replace(/\\./gs, (pair) => (pair === '\\\\' ? '/' : pair)) : pattern;
  for (const part of slashed.split('/').slice(1)) {
    const literal = literalOf(part);
    const matches = nameMatcher(part);
    const namesFor = (folder: string): string[] =>
      literal === undefined ? (quietly(() => namesIn(`${folder}/`)) ?? []).filter(matches) : [literal];
    paths = paths.flatMap((folder) => namesFor(folder).map((name) => `${folder}/${name}`));
  }
  return paths.filter((path) => inodeAt(path) !== undefined).sort();
}
