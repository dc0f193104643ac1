import { randomUUID } from 'node:crypto';
import type { Door } from '../../system/doors/door.ts';
import { openDoor } from '../../system/doors/open.ts';
import { messageOf } from '../../system/errors.ts';
import type { Cluster } from './cluster.ts';
import { type Container, type KubeObject, placeOf, type Spec } from './objects.ts';
import { create } from './requests.ts';

const HELPER_START_SECONDS = 180;
const HELPER_FOLDER = '/unregret-volume';

/** A running container in which all of a claim's volume is at `path`. */
export interface Mount {
  pod: KubeObject;
  container: Container;
  path: string;
  writable: boolean;
}

/** Finds a mount of the claim, preferring a writable one. A `subPath` shows only a part of the volume. */
export async function findMount(cluster: Cluster, claim: string): Promise<Mount | undefined> {
  const { namespace, name } = placeOf(claim);
  const pods = await cluster.get(['pods', `--namespace=${namespace}`, '--field-selector=status.phase=Running']);
  const mounts = pods.filter(({ metadata }) => !metadata.deletionTimestamp).flatMap((pod) => mountsIn(pod, name));
  return mounts.find(({ writable }) => writable) ?? mounts[0];
}

function mountsIn(pod: KubeObject, claim: string): Mount[] {
  const running = pod.status?.containerStatuses?.filter(({ state }) => state?.running).map(({ name }) => name);
  const containers = pod.spec?.containers?.filter(({ name }) => running?.includes(name)) ?? [];
  return containers.flatMap((container) =>
    (container.volumeMounts ?? []).flatMap(({ name, mountPath, readOnly, subPath, subPathExpr }) => {
      const source = pod.spec?.volumes?.find((volume) => volume.name === name)?.persistentVolumeClaim;
      if (source?.claimName !== claim || subPath || subPathExpr) return [];
      return { pod, container, path: mountPath, writable: !readOnly && !source.readOnly };
    }),
  );
}

export function doorInto({ access, door }: Cluster, { pod, container }: Mount): Door {
  const { name, namespace = '' } = pod.metadata;
  const inside = { ...access, options: [...access.options, '--namespace', namespace] };
  const hop = { via: 'kubectl', access: inside, pod: name, container: container.name } as const;
  return openDoor({ ...door, hops: [...door.hops, hop] });
}

/** An idle helper pod with this mount's image, which is known to have a shell, and its user and placement. */
export function helperLike({ pod: { spec = {} }, container: { image, securityContext, resources } }: Mount): Spec {
  const { imagePullSecrets, nodeSelector, tolerations } = spec;
  const command = ['sh', '-c', 'trap exit TERM; sleep 86400 & wait'];
  const container = { name: 'restore', image, securityContext, resources, command };
  const placement = { securityContext: spec.securityContext, imagePullSecrets, nodeSelector, tolerations };
  return { restartPolicy: 'Never', automountServiceAccountToken: false, ...placement, containers: [container] };
}

/** Mounts a claim in a pod of our own for the time of some work, so that its files are back before any workload starts. */
export async function withHelper<Result>(
  cluster: Cluster,
  claim: string,
  like: Spec,
  work: (mount: Mount) => Promise<Result>,
): Promise<Result> {
  const { namespace, name: claimName } = placeOf(claim);
  const name = `unregret-restore-${randomUUID().slice(0, 8)}`;
  const volumeMounts = [{ name: 'data', mountPath: HELPER_FOLDER }];
  const container = { name: 'restore', ...like.containers?.[0], volumeMounts };
  const spec = { ...like, containers: [container], volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] };
  const pod = await create(cluster, { apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace }, spec });
  const named = [`pod/${name}`, `--namespace=${namespace}`];
  try {
    await cluster
      .run(['wait', ...named, '--for=condition=Ready', `--timeout=${HELPER_START_SECONDS}s`])
      .catch((error) => {
        throw new Error(`a pod that mounts the claim did not start: ${messageOf(error)}`);
      });
    return await work({ pod, container, path: HELPER_FOLDER, writable: true });
  } finally {
    await cluster.run(['delete', ...named, '--ignore-not-found', `--timeout=${HELPER_START_SECONDS}s`]);
  }
}
