import * as z from 'zod';

/** In `refs` and `drops`: the branch that HEAD is on, or HEAD itself while it is detached. */
export const CURRENT_BRANCH = '@';

/** A word that git cannot take for an option, or for two lines. */
const Word = z.string().regex(/^[^-\n\0][^\n\0]*$/);
/** A full name, or all names below one that ends in a slash. */
const RefPattern = z.string().regex(/^(?:@|HEAD|refs\/[^\s\0]*)$/);

/** How git finds a repository: as `git -C cwd --git-dir … --work-tree …` does. */
export const GitPlace = z.object({ cwd: z.string(), gitDir: z.string().optional(), workTree: z.string().optional() });
export type GitPlace = z.infer<typeof GitPlace>;

/** The parts of a repository that a call may change. Its work tree is a `files` target. */
export const GitTarget = z.object({
  repository: GitPlace,
  /** Refs that may move, appear or go. `HEAD` is where HEAD points. */
  refs: z.array(RefPattern).optional(),
  /** The subset of `refs` that may lose commits. Objects reachable only from them are saved. */
  drops: z.array(RefPattern).optional(),
  /** Revisions that are still reachable after the call, so that their history need not be saved. */
  keeps: z.array(Word).optional(),
  /** All index entries, or those at and below these paths from the top of the work tree. */
  index: z.union([z.literal(true), z.array(z.string())]).optional(),
  stashes: z.boolean().optional(),
  /** Sections of the repository's own configuration: `branch.main`, or `branch` for every branch. */
  config: z.array(z.string()).optional(),
  /** Objects that no ref reaches. */
  unreachable: z.boolean().optional(),
});
export type GitTarget = z.infer<typeof GitTarget>;

/** Refs of another repository, which a push may overwrite or delete. */
export const GitRemoteTarget = z.object({
  repository: GitPlace,
  /** A name or an address. Left out, it is where a bare `git push` goes. */
  remote: Word.optional(),
  /** As the remote names them. `@` is where a bare `git push` sends the current branch. */
  refs: z.array(RefPattern),
  /** Local revisions that are still reachable after the call. */
  keeps: z.array(Word).optional(),
});
export type GitRemoteTarget = z.infer<typeof GitRemoteTarget>;

export function matchesRef(patterns: readonly string[], name: string): boolean {
  return patterns.some((pattern) => (pattern.endsWith('/') ? name.startsWith(pattern) : name === pattern));
}

/** The options that lead git to a place. */
export function placeOptions({ cwd, gitDir, workTree }: GitPlace): string[] {
  return ['-C', cwd, ...(gitDir ? [`--git-dir=${gitDir}`] : []), ...(workTree ? [`--work-tree=${workTree}`] : [])];
}
