import { FilesTarget } from '../../../shared/kinds/files/target.ts';
import { collected } from '../../../shared/lists.ts';
import { system } from '../../system/os/index.ts';
import type { FileMeta } from '../common/file-meta.ts';
import { countGitItem } from '../common/git-items.ts';
import { pathScreen } from '../common/screens.ts';
import type { Counted, Driver } from '../driver.ts';
import { isUnfinished, mergeFile, sameFile } from './disk/meta.ts';
import { StatRecord } from './disk/stat-record.ts';
import { withRebuildNotes } from './rebuildable/index.ts';
import { namesPartOfRepository, withRepositories } from './repositories/read.ts';
import { fileAuthorship } from './restore/authorship.ts';
import { mayNeedMerging, rebaseFile } from './restore/rebase.ts';
import { applyWithRepositories, narrowWithRepositories } from './restore/repositories.ts';
import { applyRespelled, localSpeller } from './restore/respell.ts';
import { foldFiles } from './scope/fold.ts';
import { type GrowingScope, grownOnDisk, grownTo, newMatches, withNewNames } from './scope/new-names.ts';
import { isHarnessState, movedHarnessFolders } from './scope/private.ts';
import { Depth, depthAt, resolveFiles } from './scope/scope.ts';
import { walk } from './walk.ts';

const BYTECODE = /\/__pycache__(?:\/[^/]+\.pyc(?:\.\d+)?)?$/;

export { isSettled, stampOf } from './disk/content.ts';
export { Holders } from './disk/holders.ts';
export { type FileItem, sameFile } from './disk/meta.ts';
export { hasRebuildableName } from './rebuildable/index.ts';
export { isRebuildable } from './rebuildable/local.ts';
export { applyFiles } from './restore/apply.ts';
export { MOST_MERGED_BYTES } from './restore/rebase.ts';
export { isHarnessState } from './scope/private.ts';
export { Depth, depthAt, endangers, type FilesScope, resolveFiles } from './scope/scope.ts';
export { databaseOf, isDatabase, logsOf } from './sqlite/sqlite.ts';
export { walk } from './walk.ts';

/** Loads the part of the driver that works beyond a door. */
export const remote = (): Promise<typeof import('./remote/index.ts')> => import('./remote/index.ts');

/** Files, folders, symbolic links and FIFOs, by path. */
export const files: Driver<unknown, GrowingScope, FileMeta> = {
  kind: 'files',
  ordered: true,
  same: sameFile,
  merge: mergeFile,
  rebase: rebaseFile,
  savesAfter: mayNeedMerging,
  unfinished: isUnfinished,
  authorship: fileAuthorship,
  count: countFile,
  fold: foldFiles,
  hosts: () => [],
  screen: (_, { paths }) => pathScreen(paths),
  narrow: (scope, keys) => narrowWithRepositories(grownTo(scope, keys), keys),
  covers: (scope, key) => depthAt(scope, key) !== Depth.none || newMatches(scope, [key]).length > 0,
  mayCause: (scope, key, event) => event === 'removed' || !isHarnessState(scope, key),

  async resolve(target, door, limits) {
    const paths = FilesTarget.parse(target);
    const isPrecaution = limits.maxItemBytes !== undefined;
    const unknown = door.hops.length === 0 ? paths.paths.filter(({ path }) => !system.canLookAt(path, door.cwd)) : [];
    if (unknown[0] && !isPrecaution)
      throw new Error(`${unknown[0].path} is on no drive, and not on the project's share`);
    if (unknown[0]) paths.paths = paths.paths.filter((path) => !unknown.includes(path));
    const scope =
      door.hops.length === 0
        ? withNewNames(resolveFiles(paths, limits), paths)
        : await (await remote()).resolve(paths, door, limits);
    return isPrecaution ? { ...scope, harnessFolders: movedHarnessFolders(door.env, door.cwd) } : scope;
  },

  async *read(scope, door, vouch) {
    if (door.hops.length > 0) return yield* (await remote()).read(scope, door);
    // How a part of a repository reads depends on its other parts.
    const statRecord = vouch && !scope.newNames && !namesPartOfRepository(scope) ? new StatRecord() : undefined;
    const grown = grownOnDisk(scope);
    // A precaution is saved only by a read that may vouch.
    const comparing = !vouch && scope.maxItemBytes !== undefined;
    yield* withRepositories(walk(grown, door, statRecord, comparing), grown);
    if (statRecord?.certain) vouch?.(statRecord.unchanged);
  },

  async *apply(changes, door, from) {
    const batch = await collected(changes);
    if (door.hops.length > 0) return yield* withRebuildNotes(await (await remote()).apply(batch, door, from), batch);
    const keys = batch.map(({ key }) => key);
    const source = { ...from, scope: grownTo(from.scope, keys) };
    const outcomes = await applyRespelled(batch, localSpeller(), (rest) => applyWithRepositories(rest, door, source));
    yield* withRebuildNotes(outcomes, batch);
  },
};

function countFile(key: string, meta: FileMeta | undefined): Counted {
  if (BYTECODE.test(key)) return { noun: 'cache file', minor: true };
  if (meta?.type === 'folder') return { noun: key.includes('/.git/') ? 'git item' : 'folder', minor: true };
  return key.includes('/.git/') ? countGitItem(key) : { noun: 'file' };
}
