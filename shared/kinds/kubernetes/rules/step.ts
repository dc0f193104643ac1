import type { KubeAccess } from '../../../protocol/servers/kubectl.ts';
import { type Arg, isLiteral } from '../../../shell/arg.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { type Merge, reasonsOf } from '../../kind.ts';
import type { Effect, KubernetesTarget, Selection } from '../target.ts';
import { isRedirected } from './access.ts';

/** One command's cluster access, and its effect there. */
export interface Aim {
  run: Invocation;
  /** `kubectl delete`, for reasons and gaps. */
  what: string;
  effect: Effect;
  access: KubeAccess | undefined;
  /** Spread into each selection. */
  where: Pick<Selection, 'namespace' | 'allNamespaces'>;
}

export function destroys(effect: Effect): boolean {
  return effect === 'delete' || effect === 'orphan';
}

/** The namespace to select. One that is known only at run time means all namespaces. */
export function whereOf(namespace: Arg | undefined, all = false): Aim['where'] {
  if (all || (namespace !== undefined && !isLiteral(namespace))) return { allNamespaces: true };
  return namespace ? { namespace } : {};
}

export function save({ run, what, effect, access }: Aim, selections: Selection[], precaution = false): void {
  const sure = destroys(effect) && !precaution;
  if (!access) run.gap('unresolved', `${what} changes a cluster that is known only when it runs`, sure);
  else if (isRedirected(run, access)) {
    const message = `${what} follows a change to the kubeconfig, so its cluster is not known. Run the two as separate calls`;
    run.gap('unresolved', message, sure);
  } else if (selections.length > 0) {
    const target: KubernetesTarget = { access, selections };
    const reason = `${what} ${sure ? 'deletes' : 'may change'} Kubernetes objects`;
    run.step({ kind: 'kubernetes', target, reason, precaution });
  }
}

/** Fallback when the objects are unknown: reports a gap and saves the namespace, which may not be where they are. */
export function saveBlindly(aim: Aim, why: string): void {
  aim.run.gap('unresolved', `${aim.what} ${why}, so only its namespace is saved`, destroys(aim.effect));
  if (aim.access) save(aim, [{ by: 'namespace', effect: 'change', ...aim.where }], true);
}

/** One step per cluster, so that undo can restore a namespace before its contents. */
export const merge: Merge = {
  kind: 'kubernetes',
  key: ({ target, precaution }) => [target.access, precaution],
  join(group) {
    const [first] = group;
    if (group.length === 1) return first;
    const selections = withNamesJoined(group.flatMap(({ target }) => (target as KubernetesTarget).selections));
    return { ...first, reason: reasonsOf(group), target: { ...first.target, selections } };
  },
};

/** Joins selections that differ only in their names, so that a loop over names becomes one request. */
export function withNamesJoined(selections: readonly Selection[]): Selection[] {
  const joined = new Map<string, { selection: Selection; names: Set<string> }>();
  for (const selection of selections) {
    const names = selection.by === 'type' ? selection.names : undefined;
    const key = JSON.stringify({ ...selection, names: names && true });
    if (!joined.has(key)) joined.set(key, { selection, names: new Set() });
    for (const name of names ?? []) joined.get(key)?.names.add(name);
  }
  return Array.from(joined.values(), ({ selection, names }) =>
    names.size > 0 ? { ...selection, names: [...names] } : selection,
  );
}
