import type { Arg } from '../../../shell/arg.ts';
import { MOST_PATHS } from '../../../shell/rules/arguments.ts';
import { type Listing, uncommitted, union, untracked } from './listings.ts';
import type { Repository } from './repository.ts';
import { recurses, submodulesOf } from './submodules.ts';

/** Commands for which git can always tell beforehand which files change. */
const ALWAYS_LISTED = /^git (?:reset|checkout|switch|restore|rm|stash)$/;

const MAY_RECURSE = /^git (?:reset|checkout|switch|restore|read-tree|pull)$/;
/** Commands that reset in order to abort an operation. */
const RESETS = /^git (?:merge|cherry-pick|revert|rebase|am)$/;

export interface Rewrite {
  /** The command discards uncommitted work, where others would refuse to run. */
  discards?: boolean;
  pathspec?: readonly Arg[];
}

/**
 * Names the files that a command rewrites, and returns the index entries that go with them.
 *
 * `listing` describes the time before the call. That is enough after an earlier command has changed a file, since that
 * command named it. It is not once commits have moved or other files are tracked: uncommitted work is then saved by
 * name, and the rest of the work tree as a precaution.
 */
export function rewrite(repository: Repository, listing: () => Listing, how: Rewrite = {}): true | string[] {
  const { layout, command } = repository;
  if (layout === null || (layout && !layout.top)) return [];
  const stale = repository.changed('commits') || repository.changed('index');
  const paths = layout && !stale ? listing() : undefined;
  const mayRecurse = MAY_RECURSE.test(command) || (how.discards && RESETS.test(command));
  if (layout && mayRecurse && recurses(repository)) rewriteSubmodules(repository, how);
  if (paths) return changeFiles(repository, paths);

  const why = `the files that ${command} changes are known only when it runs`;
  if (!stale && ALWAYS_LISTED.test(command)) repository.untold(why);
  else repository.unsure(why);
  if (!how.discards) return true;
  const added = layout && repository.changed('index') ? untracked(repository, ['--exclude-standard']) : [];
  const work = layout && (union(uncommitted(repository, how.pathspec), added) ?? union(uncommitted(repository), added));
  if (work) changeFiles(repository, work);
  else repository.changeEverything();
  return true;
}

/**
 * Each submodule is reset to the commit that is recorded for it, with its HEAD detached. If that is another commit than
 * it is on, the outer listing has its whole folder.
 */
function rewriteSubmodules(repository: Repository, { pathspec }: Rewrite): void {
  const paths = submodulesOf(repository, pathspec);
  if (paths === undefined) repository.untold('the submodules are known only when it runs');
  for (const path of paths ?? []) {
    const inner = repository.submodule(path);
    if (inner === undefined) continue;
    const work = uncommitted(inner);
    if (work) changeFiles(inner, work);
    else inner.changeEverything();
    inner.save({ refs: ['HEAD'], drops: ['HEAD'], index: true }, 'resets submodules');
    rewriteSubmodules(inner, {});
  }
}

/** Names paths from the top of the work tree, and the folders above them, which git makes and removes as it goes. */
export function changeFiles({ layout, run }: Repository, listed: string[]): string[] {
  const paths = fewer(listed);
  const folders = new Set(paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))));
  for (const folder of folders) run.change(`${layout?.top}/${folder}`, { leaves: 'folder' });
  for (const path of paths) run.change(`${layout?.top}/${path}`, { recursive: true, destroys: true });
  return paths;
}

/** Cuts paths back to folders, as deep as will fit in a plan. */
export function fewer(listed: string[]): string[] {
  let paths = [...new Set(listed.map((path) => path.replace(/\/$/, '')))];
  const deepest = paths.reduce((most, path) => Math.max(most, path.split('/').length), 0);
  for (let depth = deepest - 1; depth > 0 && paths.length > MOST_PATHS; depth--) {
    paths = [...new Set(paths.map((path) => path.split('/', depth).join('/')))];
  }
  return paths;
}

/** The files that differ from what a revision names, by a listing that needs its id. */
export function against(repository: Repository, revision: Arg | undefined, listing: (id: string) => Listing): Listing {
  const id = repository.resolve(revision);
  return id ? listing(id) : undefined;
}
