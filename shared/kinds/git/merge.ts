import type { Step } from '../../protocol/planning/step.ts';
import { CURRENT_BRANCH, type GitRemoteTarget, type GitTarget } from './target.ts';

/**
 * Merges a call's steps for one repository. As separate steps, each could rely on a branch that the next one deletes to
 * keep its commits.
 */
export function mergeGitSteps(steps: readonly Step[]): Step[] {
  const merged = new Map<unknown, Step>();
  const keyOf = (kind: string, { door, target, precaution = false }: Step): string =>
    JSON.stringify([kind, door, target.repository, precaution, kind === 'git' ? '' : target.remote]);
  for (const step of steps) {
    const key = step.kind === 'git' || step.kind === 'git-remote' ? keyOf(step.kind, step) : step;
    const earlier = merged.get(key);
    merged.set(key, earlier ? combine(earlier, step) : step);
  }
  return [...merged.values()].map((step) => {
    const local = step.kind === 'git-remote' ? (merged.get(keyOf('git', step))?.target as GitTarget) : undefined;
    // What a push sends is looked up before the call, which may rewrite it first.
    const rewritten = local?.drops?.length || local?.refs?.includes('HEAD');
    return rewritten ? { ...step, target: { ...step.target, keeps: local?.keeps ?? [] } } : step;
  });
}

function combine(earlier: Step, later: Step): Step {
  const reasons = new Set([...earlier.reason.split('; '), later.reason]);
  const reason = [...reasons].slice(0, 3).join('; ');
  if (earlier.kind === 'git') {
    return { ...earlier, reason, target: combineTargets(earlier.target as GitTarget, later.target as GitTarget) };
  }
  const [first, second] = [earlier.target as GitRemoteTarget, later.target as GitRemoteTarget];
  return {
    ...earlier,
    reason,
    target: { ...first, refs: both(first.refs, second.refs), keeps: both(first.keeps, second.keeps) },
  };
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
