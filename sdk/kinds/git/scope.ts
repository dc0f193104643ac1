import { CURRENT_BRANCH, type GitTarget, matchesRef } from '../../../shared/kinds/git/target.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Door } from '../../system/doors/door.ts';
import { GapError } from '../../system/gap-error.ts';
import { neverCaptured, Omissions } from '../common/omissions.ts';
import type { Limits } from '../driver.ts';
import { Git, type Location, locate } from './program.ts';

/** A target with its repository found, and its `@` and revisions spelled out. */
export interface Pinned extends Location {
  refs: string[];
  drops: string[];
  /** Ids of commits that are reachable both before and after the call. */
  keeps: string[];
  /** The branch that HEAD was on. */
  branch?: string;
  index: true | string[];
  stashes: boolean;
  config: string[];
  /** Ids of objects that nothing but a reflog pointed at. */
  dangling: string[];
  /** Policy's patterns for paths that are never captured. */
  never: string[];
  /** The largest pack that a precaution is worth. */
  maxBytes?: number;
  /** The scope is an undo's, which reads with more care. */
  narrowed?: boolean;
}

/** `null` where there was no repository. */
export type GitScope = Pinned | null;

export async function resolveGit(target: GitTarget, door: Door, limits: Limits): Promise<GitScope> {
  const location = await locate(door, target.repository);
  if (!location) return null;
  const never = neverCaptured(limits, limits.home);
  const excluded = exclusionOf({ never }, location.gitDir);
  if (excluded) throw new GapError(excluded.code, excluded.message);
  const git = Git.at(door, location);
  const branch = target.refs?.length ? await git.answer(['symbolic-ref', '-q', 'HEAD']) : undefined;
  const spell = (patterns: string[] = []): string[] => [
    ...new Set(patterns.map((pattern) => (pattern === CURRENT_BRANCH ? (branch ?? 'HEAD') : pattern))),
  ];
  const refs = spell(target.refs);
  // Leaving a detached HEAD abandons its commits.
  const drops = spell([...(target.drops ?? []), ...(!branch && target.refs?.includes('HEAD') ? ['HEAD'] : [])]);
  // The tip of the current branch bounds what an undo of the call has to save in its turn.
  const growing = refs.length > 0 && !matchesRef(drops, branch ?? 'HEAD') ? ['HEAD'] : [];
  return {
    ...location,
    refs,
    drops,
    keeps: await git.existing([...(target.keeps ?? []), ...growing].map((revision) => `${revision}^{commit}`)),
    branch,
    index: target.index ?? [],
    stashes: target.stashes ?? false,
    config: target.config ?? [],
    dangling: target.unreachable ? await danglingObjects(git) : [],
    never,
    maxBytes: limits.maxItemBytes,
  };
}

export function exclusionOf({ never }: Pick<Pinned, 'never'>, path: string): Gap | undefined {
  return never.length > 0 ? new Omissions({ never }).excluded(path) : undefined;
}

async function danglingObjects(git: Git): Promise<string[]> {
  // Ignore the status: fsck also fails for unrelated damage, after listing what it could.
  const { stdout } = await git.try(['fsck', '--connectivity-only', '--dangling', '--no-reflogs', '--no-progress']);
  return stdout.toString().match(/(?<=^dangling \w+ )\w+$/gm) ?? [];
}
