import { type Dirent, readdirSync, realpathSync } from 'node:fs';
import { literalOf, matcher } from '../../../shared/pattern.ts';
import { isWithin } from '../../../shared/shell/paths.ts';
import { quietly } from '../../system/errors.ts';

const MOST_ENTRIES = 500_000;
const MOST_MATCHES = 1000;

class GaveUp extends Error {}

/**
 * The matches of a wide pattern that a symbolic link puts outside the folder where the pattern starts, or `undefined`
 * if there are too many to tell. Hidden names and letter case do not count.
 */
export function linkedMatches(pattern: string): string[] | undefined {
  const names = pattern.split('/').slice(1);
  const wild = names.findIndex((name) => literalOf(name) === undefined);
  if (wild < 0) return [];
  const start = names
    .slice(0, wild)
    .map((name) => `/${literalOf(name)}`)
    .join('');
  const root = quietly(() => realpathSync.native(`${start}/`));
  if (root === undefined) return [];
  // A last `**` is any name at any depth.
  const rest = [...names.slice(wild), ...(/^\*\*\*?$/.test(names.at(-1) ?? '') ? ['*'] : [])];
  const tests = rest.map((name) => [matcher(name), matcher(name.toLowerCase())] as const);
  const found = new Set<string>();
  const entered = new Set<string>();
  let entries = 0;

  const visit = (path: string, at: number, linked: boolean, listing?: Dirent[]): void => {
    const name = rest[at];
    if (name === undefined) {
      const outside = linked && !isWithin(quietly(() => realpathSync.native(path)) ?? root, root);
      if (outside && found.add(path).size > MOST_MATCHES) throw new GaveUp();
      return;
    }
    if (/^\.{0,2}$/.test(name)) {
      visit(`${path}/${name}`, at + 1, linked || name === '..');
      return;
    }
    const children = listing ?? listed(path);
    entries += listing ? 0 : children.length;
    if (entries > MOST_ENTRIES) throw new GaveUp();
    const deep = /^\*\*\*?$/.test(name);
    if (deep) visit(path, at + 1, linked, children);
    const [exact, anyCase] = tests[at] as (typeof tests)[number];
    for (const child of children) {
      const [below, link] = [`${path}/${child.name}`, child.isSymbolicLink()];
      // A name that is not UTF-8 cannot be spelled, and matters only if it may lead elsewhere.
      if (child.name.includes('\ufffd') && (link || linked || child.isDirectory())) throw new GaveUp();
      if (!deep) {
        const leadsOn = link || linked || (child.isDirectory() && at + 1 < rest.length);
        if (leadsOn && (exact(child.name) || anyCase(child.name.toLowerCase()))) visit(below, at + 1, linked || link);
      } else if (child.isDirectory()) visit(below, at, linked);
      else if (
        link &&
        name === '***' &&
        entered.size < entered.add(`${at} ${quietly(() => realpathSync.native(below))}`).size
      )
        visit(below, at, true);
    }
  };
  try {
    visit(start, 0, false);
    return [...found].sort();
  } catch (error) {
    if (error instanceof GaveUp) return undefined;
    throw error;
  }
}

function listed(folder: string): Dirent[] {
  return quietly(() => readdirSync(`${folder}/`, { withFileTypes: true })) ?? [];
}
