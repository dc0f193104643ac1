import { createHash } from 'node:crypto';
import { objects, text, writeJson } from '../common/json.ts';
import { sameJson, without } from './json.ts';
import { CLAIM, isRevision, type KubeObject, type Manager, typeOf, VOLUME } from './objects.ts';

/** An object as a backup holds it. Only `object` is compared. */
export interface ObjectMeta {
  /** Without status and the fields that the server sets. */
  object: KubeObject;
  uid?: string;
  /** Who owns which field. Server-side apply, and so Helm 4, refuses to change a field that another owns. */
  managers?: Manager[];
  /** A Job or Pod that had run to its end. */
  finished?: boolean;
  /** A PersistentVolume whose storage is erased with it. */
  erased?: boolean;
}

const COUNTERS = /^(deployment\.kubernetes\.io\/|deprecated\.daemonset\.template\.generation$)/;
const BINDING = /^(pv|volume|volume\.beta)\.kubernetes\.io\/(?!storage-class$)/;
const LAST_APPLIED = /^kubectl\.kubernetes\.io\/last-applied-configuration$/;

export function metaOf(live: KubeObject): ObjectMeta {
  const { status, ...object } = live;
  const { uid, resourceVersion, generation, creationTimestamp, managedFields, ...lasting } = live.metadata;
  const { deletionTimestamp, deletionGracePeriodSeconds, ...metadata } = lasting;
  const type = typeOf(live);
  metadata.ownerReferences &&= metadata.ownerReferences.map(({ uid: _, ...owner }) => owner);
  if (type === 'Deployment.apps' || type === 'DaemonSet.apps')
    metadata.annotations = without(metadata.annotations, COUNTERS);
  const { claimRef } = live.spec ?? {};
  if (type === VOLUME && claimRef)
    object.spec = { ...live.spec, claimRef: { ...claimRef, uid: undefined, resourceVersion: undefined } };

  const finished =
    type === 'Job.batch'
      ? objects(status?.conditions).some((one) => /^(Complete|Failed)$/.test(text(one.type)) && one.status === 'True')
      : type === 'Pod' && /^(Succeeded|Failed)$/.test(status?.phase ?? '');
  return {
    object: { ...object, metadata } as KubeObject,
    uid,
    managers: managedFields?.filter(({ subresource }) => subresource !== 'status'),
    finished: finished || undefined,
    erased: (type === VOLUME && isErased(live)) || undefined,
  };
}

/** Whether a PersistentVolume's data goes when its claim does. */
export function isErased({ spec, status }: KubeObject): boolean {
  return spec?.persistentVolumeReclaimPolicy !== 'Retain' && status?.phase !== 'Available';
}

export function sameObject(a: KubeObject, b: KubeObject): boolean {
  return sameJson(compared(a), compared(b));
}

/** Leaves out what controllers decide anew each time. */
function compared(object: KubeObject): KubeObject {
  const type = typeOf(object);
  if (type === CLAIM) return unbound(object);
  if (type === 'ReplicaSet.apps' && isRevision(object)) {
    const metadata = { ...object.metadata, annotations: without(object.metadata.annotations, COUNTERS) };
    return { ...object, metadata, spec: { ...object.spec, replicas: undefined } };
  }
  return type === 'Pod' || type === 'Job.batch' ? unplaced(object) : object;
}

/** A claim that has yet to be bound, to this volume or else to a new one. */
export function unbound(claim: KubeObject, volumeName?: string): KubeObject {
  const metadata = { ...claim.metadata, annotations: without(claim.metadata.annotations, BINDING) };
  return { ...claim, metadata, spec: { ...claim.spec, volumeName } };
}

/** Without what ties a Pod to its node, or a Job to its former uid. The server refuses these in a new one. */
export function unplaced(object: KubeObject): KubeObject {
  const { metadata, spec } = object;
  const type = typeOf(object);
  if (type === 'Pod') return { ...object, spec: { ...spec, nodeName: undefined, ephemeralContainers: undefined } };
  if (type !== 'Job.batch' || spec?.manualSelector) return object;
  const unlabelled = <Data extends { labels?: Record<string, string> }>(data: Data | undefined): Data =>
    ({ ...data, labels: without(data?.labels, /(^|\/)controller-uid$/) }) as Data;
  const template = { ...spec?.template, metadata: unlabelled(spec?.template?.metadata) };
  return { ...object, metadata: unlabelled(metadata), spec: { ...spec, selector: undefined, template } };
}

/** For `diff`, which shows that a Secret's value differs, and never the value. */
export function textOf({ object }: ObjectMeta): string {
  const metadata = { ...object.metadata, annotations: without(object.metadata.annotations, LAST_APPLIED) };
  const hidden = Object.entries(object.data ?? {}).map(([name, value]) => [
    name,
    `*** ${createHash('sha256').update(String(value)).digest('hex').slice(0, 3)}`,
  ]);
  return `${writeJson({ ...object, metadata, ...(typeOf(object) === 'Secret' && { data: Object.fromEntries(hidden) }) }, 2)}\n`;
}
