import type { Group } from '../../lists.ts';
import type { Step } from '../../protocol/planning/step.ts';
import { type Merge, reasonsOf } from '../kind.ts';
import { CURRENT_BRANCH, type GitRemoteTarget, type GitTarget } from './target.ts';

const MOST_REASONS = 3;

/** One step per repository. As separate steps, each could rely on a branch that the next deletes to keep its commits. */
export const mergeLocal: Merge = {
  kind: 'git',
  key: repositoryOf,
  join: (group) => ({ ...group[0], reason: reasonsOf(group, MOST_REASONS), target: targetOf(group) }),
};

export const mergeRemote: Merge = {
  kind: 'git-remote',
  key: (step) => [repositoryOf(step), step.target.remote],
  join(group, { groups }) {
    const [first] = group;
    const pushed = group.map(({ target }) => target as GitRemoteTarget).reduce(combinePushes);
    const own = groups.find(([step]) => step.kind === 'git' && repositoryOf(step) === repositoryOf(first));
    const local = own && targetOf(own);
    // What a push sends is looked up before the call, which may rewrite it first.
    const rewritten = local?.drops?.length || local?.refs?.includes('HEAD');
    return { ...first, target: rewritten ? { ...pushed, keeps: local?.keeps ?? [] } : pushed };
  },
};

function repositoryOf({ door, target, precaution = false }: Step): string {
  return JSON.stringify([door, target.repository, precaution]);
}

function targetOf(group: Group<Step>): GitTarget {
  return group.map(({ target }) => target as GitTarget).reduce(combineTargets);
}

function combinePushes(earlier: GitRemoteTarget, later: GitRemoteTarget): GitRemoteTarget {
  return { ...earlier, refs: both(earlier.refs, later.refs), keeps: both(earlier.keeps, later.keeps) };
}

function combineTargets(earlier: GitTarget, later: GitTarget): GitTarget {
  // The current branch is by now any that an earlier command may have switched to.
  const rewinds = later.drops?.includes(CURRENT_BRANCH) ?? false;
  const switched = earlier.refs?.includes('HEAD') ?? false;
  const visited = rewinds && switched ? earlier.refs?.filter((ref) => ref.startsWith('refs/heads/')) : [];
  const outdated = rewinds || (switched && (later.drops?.length ?? 0) > 0);
  return {
    repository: earlier.repository,
    refs: both(earlier.refs, later.refs),
    drops: both(both(earlier.drops, later.drops), visited),
    keeps: both(outdated ? [] : earlier.keeps, later.keeps),
    index: earlier.index === true || later.index === true || both(earlier.index, later.index),
    stashes: earlier.stashes === true || later.stashes === true,
    config: both(earlier.config, later.config),
    unreachable: earlier.unreachable === true || later.unreachable === true,
  };
}

function both(first: readonly string[] = [], second: readonly string[] = []): string[] {
  return [...new Set([...first, ...second])];
}
