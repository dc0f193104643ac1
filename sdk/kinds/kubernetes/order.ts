import { isCustom } from './cascade.ts';
import { CLAIM, DEFINITION, type KubeObject, NAMESPACE, typeOf, VOLUME } from './objects.ts';

/** The order in which objects come back. Each stage is complete before the next starts. */
export const STAGES = ['home', 'foundation', 'support', 'claims', 'revisions', 'workloads', 'gates'] as const;
export type Stage = (typeof STAGES)[number];

const KINDS: Partial<Record<Stage, string>> = {
  // What the objects of `support` refer to.
  foundation: 'ServiceAccount Role ClusterRole StorageClass PriorityClass',
  // A workload that finds its revisions there adopts them, and so keeps its history.
  revisions: 'ReplicaSet ControllerRevision',
  workloads: 'Pod ReplicationController Deployment StatefulSet DaemonSet Job CronJob',
  // Restored last, since they may reject other objects: no pod answers them yet, or the rule is newer than those.
  gates: `ResourceQuota LimitRange MutatingWebhookConfiguration ValidatingWebhookConfiguration APIService
    ValidatingAdmissionPolicyBinding`,
};

export function stageOf(object: KubeObject): Stage {
  const type = typeOf(object);
  if (type === NAMESPACE || type === DEFINITION) return 'home';
  if (type === VOLUME) return 'foundation';
  if (type === CLAIM) return 'claims';
  if (isCustom(object)) return 'workloads';
  return STAGES.find((stage) => KINDS[stage]?.split(/\s+/).includes(object.kind)) ?? 'support';
}
