import type { Folding } from '../../driver.ts';
import { type GrowingScope, grownTo } from './new-names.ts';
import { Depth, depthAt, type Root } from './scope.ts';

export const foldFiles: Folding<GrowingScope> = {
  /** An item that was saved without its content, or that lies outside its own scope, must not gain by a wider scope. */
  store(given, keys) {
    const scope = grownTo(given, keys);
    if (keys.some((key) => depthAt(scope, key) !== Depth.content)) return undefined;
    const { roots: _, maxItemBytes: __, harnessFolders: ___, narrowed: ____, ...disk } = scope;
    return JSON.stringify(disk, Object.keys(disk).sort());
  },

  join(calls) {
    const roots = new Map<string, Root>();
    for (const { scope, keys } of calls)
      for (const root of grownTo(scope, keys).roots) roots.set(JSON.stringify(root), root);
    return { ...grownTo(calls[0].scope, []), roots: [...roots.values()] };
  },
};
