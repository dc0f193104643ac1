import { messageOf } from '../../system/errors.ts';
import { Unwritten } from '../common/attempt.ts';
import type { Cluster } from './cluster.ts';
import { without } from './json.ts';
import { CLAIM, idAt, type KubeObject, labelOf, type Objects, ownerIds, typeOf, VOLUME } from './objects.ts';
import { create, current, update } from './requests.ts';
import { isErased, metaOf, type ObjectMeta, sameObject, unbound, unplaced } from './saved.ts';

/** An object that has been written, and what could not be as it was. */
export interface Written {
  object: KubeObject;
  differs?: string;
}

/** Recreates an object without its owners for now, since a reference to a missing owner would get it deleted again. */
export async function recreate(cluster: Cluster, saved: ObjectMeta): Promise<Written> {
  const object = unplaced({ ...saved.object, metadata: { ...saved.object.metadata, ownerReferences: undefined } });
  const make = async (body: KubeObject, differs?: string): Promise<Written> => ({
    object: await create(cluster, body, managerOf(saved)),
    differs,
  });
  const type = typeOf(object);
  try {
    if (type === CLAIM) return await make(unbound(object, await volumeFor(cluster, object)));
    if (type !== 'Secret' || object.type !== 'kubernetes.io/service-account-token') return await make(object);
    const annotations = without(object.metadata.annotations, /^kubernetes\.io\/service-account\.uid$/);
    return await make(
      { ...object, data: undefined, metadata: { ...object.metadata, annotations } },
      'the cluster issues a new token',
    );
  } catch (error) {
    const message = messageOf(error);
    // A controller recreated the object first, as with a namespace's default service account.
    if (message.includes('(AlreadyExists)')) return overwrite(cluster, saved, await current(cluster, object));
    if (type !== 'Service' || !/already allocated|not in the valid range/.test(message)) throw error;
    return make(unaddressed(object, message), 'its address or node port was taken, so it has a new one');
  }
}

/** Puts the saved fields in place of those of `known`, unless someone changes it meanwhile. */
export async function overwrite(cluster: Cluster, saved: ObjectMeta, known: KubeObject): Promise<Written> {
  const edit = (live: KubeObject): KubeObject => {
    if (!sameObject(metaOf(live).object, metaOf(known).object))
      throw new Unwritten('conflict', 'it was changed during the undo');
    const { resourceVersion, ownerReferences } = live.metadata;
    const object = { ...saved.object, metadata: { ...saved.object.metadata, resourceVersion, ownerReferences } };
    const assigned = Object.entries(live.spec ?? {}).filter(([field]) => ASSIGNED[typeOf(live)]?.includes(field));
    // Keep the status, which a custom resource without a status subresource would otherwise lose.
    return { ...object, spec: object.spec && { ...object.spec, ...Object.fromEntries(assigned) }, status: live.status };
  };
  return { object: await update(cluster, known, edit, managerOf(saved)) };
}

/** Immutable fields that the cluster assigns to an existing object. */
const ASSIGNED: Record<string, string[] | undefined> = {
  Pod: ['nodeName', 'ephemeralContainers'],
  [CLAIM]: ['volumeName'],
  [VOLUME]: ['claimRef'],
};

/** Gives an object back its owners, under their present uids, and says again who manages which field. */
export async function relink(cluster: Cluster, saved: ObjectMeta, written: Written, owners: Objects): Promise<Written> {
  const { object } = written;
  const wanted = (saved.object.metadata.ownerReferences ?? []).map((owner) => {
    const ids = ownerIds(owner, object);
    return { id: ids[0] ?? '', owner: { ...owner, uid: ids.map((id) => owners.get(id)?.metadata.uid).find(Boolean) } };
  });
  const ownerReferences = wanted.map(({ owner }) => owner).filter(({ uid }) => uid);
  const isApplied = [...(saved.managers ?? []), ...(object.metadata.managedFields ?? [])].some(
    ({ operation }) => operation === 'Apply',
  );
  if (isApplied || wanted.length > 0 || object.metadata.ownerReferences) {
    await update(cluster, object, (live) => ({
      ...live,
      metadata: { ...live.metadata, ownerReferences, managedFields: saved.managers },
    }));
  }
  const lost = wanted.find(({ owner }) => !owner.uid);
  return lost ? { object, differs: `its owner ${labelOf(lost.id)} is gone, so it now has none` } : written;
}

function managerOf({ managers }: ObjectMeta): string | undefined {
  return managers?.find(({ manager }) => manager !== 'kube-controller-manager')?.manager;
}

/**
 * The existing volume that a recreated claim should bind to, if any. A retained volume still names the deleted claim by
 * its uid. With that removed, it binds to the new claim of the same name.
 */
async function volumeFor(cluster: Cluster, { metadata, spec }: KubeObject): Promise<string | undefined> {
  if (!spec?.volumeName || !metadata.annotations?.['pv.kubernetes.io/bind-completed']) return spec?.volumeName;
  const found = await cluster.fetch([idAt({ type: VOLUME, name: spec.volumeName })]).catch((error) => {
    // For someone who may not see volumes, the data was saved as if it were erased.
    if (!messageOf(error).includes('(Forbidden)')) throw error;
  });
  const [volume] = found?.values() ?? [];
  if (!volume || isErased(volume) || volume.metadata.deletionTimestamp) return undefined;
  const { name, namespace } = metadata;
  await update(cluster, volume, (live) => {
    const holder = live.spec?.claimRef;
    const taken = `its volume ${spec.volumeName} now belongs to the claim ${holder?.namespace}/${holder?.name}`;
    if (holder && (holder.name !== name || holder.namespace !== namespace)) throw new Unwritten('conflict', taken);
    const claimRef = { apiVersion: 'v1', kind: CLAIM, name, namespace };
    return { ...live, spec: { ...live.spec, claimRef } };
  });
  return spec.volumeName;
}

function unaddressed(service: KubeObject, complaint: string): KubeObject {
  const { spec } = service;
  const address = complaint.includes('clusterIP') && { clusterIP: undefined, clusterIPs: undefined };
  const ports = spec?.ports?.map((port) => ({ ...port, nodePort: undefined }));
  const nodePorts = /nodePort/i.test(complaint) && { ports, healthCheckNodePort: undefined };
  return { ...service, spec: { ...spec, ...address, ...nodePorts } };
}
