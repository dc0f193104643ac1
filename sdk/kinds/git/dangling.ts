import type { Aspect } from './aspect.ts';

export interface DanglingMeta {
  oid: string;
  /** A reflog still names the object. Once none does, `git gc` may delete it, so that already counts as a change. */
  logged: boolean;
}

/**
 * Objects that no ref reaches. The pack restores them, and their reflogs are restored as files, so nothing is left to
 * write.
 */
export const dangling: Aspect<DanglingMeta> = {
  prefix: ({ commonDir }) => `${commonDir}/dangling/`,
  covers: (scope, oid) => scope.dangling.includes(oid),
  describe: (oid) => `unreachable object ${oid.slice(0, 10)}`,
  objectsOf: ({ oid }) => [oid],

  async *read(git, scope) {
    if (scope.dangling.length === 0) return;
    const logged = new Set(
      await git.lines(['rev-list', '--no-walk=unsorted', '--ignore-missing', '--reflog', '--stdin']),
    );
    const there = new Set(await git.existing(scope.dangling));
    for (const oid of scope.narrowed ? scope.dangling : there)
      yield { key: oid, meta: { oid, logged: logged.has(oid) } };
  },

  async *write() {},
};
