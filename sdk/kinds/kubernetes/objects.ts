import type { Json } from '../driver.ts';

export interface Owner {
  apiVersion: string;
  kind: string;
  name: string;
  uid?: string;
  controller?: boolean;
}

export interface Manager {
  manager?: string;
  operation?: string;
  subresource?: string;
}

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: Owner[];
  managedFields?: Manager[];
}

export interface Container {
  name: string;
  image?: string;
  securityContext?: Json;
  resources?: Json;
  volumeMounts?: { name: string; mountPath: string; readOnly?: boolean; subPath?: string; subPathExpr?: string }[];
}

/** The fields that the driver reads, of whichever built-in kinds have them. */
export interface Spec {
  [field: string]: unknown;
  replicas?: number;
  nodeName?: string;
  containers?: Container[];
  volumes?: { name: string; persistentVolumeClaim?: { claimName: string; readOnly?: boolean } }[];
  template?: { metadata?: Partial<Metadata> };
  volumeName?: string;
  claimRef?: { name?: string; namespace?: string; uid?: string; resourceVersion?: string };
  ports?: { nodePort?: number }[];
  group?: string;
  names?: { kind: string };
  ordinals?: { start?: number };
  volumeClaimTemplates?: { metadata: { name: string } }[];
  persistentVolumeClaimRetentionPolicy?: { whenScaled?: string };
}

export interface KubeObject {
  [field: string]: unknown;
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: Spec;
  data?: Record<string, string>;
  status?: {
    phase?: string;
    conditions?: { type: string; status: string }[];
    containerStatuses?: { name: string; state?: { running?: object } }[];
  };
}

/** Where an object is. `type` is its kind and group: `Deployment.apps`, `Secret`. */
export interface Place {
  type: string;
  namespace?: string;
  name: string;
}

/** Objects by `idOf`. */
export type Objects = Map<string, KubeObject>;

export const NAMESPACE = 'Namespace';
export const DEFINITION = 'CustomResourceDefinition.apiextensions.k8s.io';
export const CLAIM = 'PersistentVolumeClaim';
export const VOLUME = 'PersistentVolume';

/** Placeholder namespace for cluster-wide objects. Not a valid namespace name. */
const CLUSTER_WIDE = '_';

export function typeOf({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? kind : `${kind}.${apiVersion.slice(0, slash)}`;
}

export function idAt({ type, namespace, name }: Place): string {
  return `${namespace || CLUSTER_WIDE}/${type}/${name}`;
}

export function idOf(object: KubeObject): string {
  return idAt({ type: typeOf(object), namespace: object.metadata.namespace, name: object.metadata.name });
}

export function placeOf(id: string): Place {
  const [namespace, type = '', ...name] = id.split('/');
  return { type, namespace: namespace === CLUSTER_WIDE ? undefined : namespace, name: name.join('/') };
}

/** An id as a person reads it: `shop/Deployment.apps/web`, `Namespace/shop`. */
export function labelOf(id: string): string {
  return id.startsWith(`${CLUSTER_WIDE}/`) ? id.slice(CLUSTER_WIDE.length + 1) : id;
}

export function byId(objects: Iterable<KubeObject>): Objects {
  return new Map(Array.from(objects, (object) => [idOf(object), object]));
}

export function ofType(objects: Iterable<KubeObject>, type: string): KubeObject[] {
  return [...objects].filter((object) => typeOf(object) === type);
}

/** The type that a CRD defines. */
export function definedBy({ spec }: KubeObject): string {
  return `${spec?.names?.kind}.${spec?.group}`;
}

/** An owner is in its dependent's namespace, or in none. */
export function ownerIds(owner: Owner, { metadata: { namespace } }: KubeObject): string[] {
  const place = { type: typeOf(owner), name: owner.name };
  return [idAt({ ...place, namespace }), idAt(place)];
}

export function controllerOf({ metadata }: KubeObject): Owner | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

/** A past or present revision of a workload, which `kubectl rollout undo` goes back to. */
export function isRevision(object: KubeObject): boolean {
  const isOne = ['ReplicaSet.apps', 'ControllerRevision.apps'].includes(typeOf(object));
  return isOne && controllerOf(object) !== undefined;
}

/** Whether the cluster makes an object by itself, and would again. `near` holds what else is in its namespace. */
export function isDerived(object: KubeObject, near: Objects): boolean {
  const { name, namespace, labels, annotations, ownerReferences = [] } = object.metadata;
  if (ownerReferences.some((owner) => typeOf(owner) === 'Pod')) return true;
  const controller = controllerOf(object);
  switch (typeOf(object)) {
    case 'Pod':
    case 'EndpointSlice.discovery.k8s.io':
      return controller !== undefined;
    case 'Job.batch':
      return controller?.kind === 'CronJob';
    case 'Endpoints':
      return near.get(idAt({ type: 'Service', namespace, name }))?.spec?.selector !== undefined;
    case 'ConfigMap':
      return name === 'kube-root-ca.crt';
    case 'ServiceAccount': {
      const settings = [labels, annotations, object.secrets, object.imagePullSecrets];
      return name === 'default' && !settings.some(Boolean) && object.automountServiceAccountToken === undefined;
    }
    default:
      return false;
  }
}
