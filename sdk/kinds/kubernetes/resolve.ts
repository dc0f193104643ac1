import { hostIn } from '../../../shared/doors/engine.ts';
import { type KubernetesTarget, manifestUrls } from '../../../shared/kinds/kubernetes/target.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Door } from '../../system/doors/door.ts';
import { admitOwnHost } from '../common/hosts.ts';
import type { Limits } from '../driver.ts';
import { Surroundings } from './cascade.ts';
import type { Cluster } from './cluster.ts';
import { checkEndpoint, endpointOf } from './connect.ts';
import { findMount, helperLike } from './mounts.ts';
import { byId, CLAIM, idAt, idOf, isDerived, isRevision, type KubeObject, labelOf, ofType, VOLUME } from './objects.ts';
import { isErased } from './saved.ts';
import { type ClusterScope, clusterFor, type Volume } from './scope.ts';
import { Selected } from './select.ts';

/** Pins the objects that a call names, all that goes with those that it deletes, and the claims whose data it erases. */
export async function resolve(
  { access, selections }: KubernetesTarget,
  door: Door,
  limits: Limits,
): Promise<ClusterScope> {
  const endpoint = await endpointOf(access, door);
  checkEndpoint(endpoint, door, limits);
  for (const url of manifestUrls({ selections })) admitOwnHost(hostIn(url), limits);
  const way = { access: endpoint.access, server: endpoint.server, helm: selections.some(({ by }) => by === 'release') };
  const cluster = clusterFor(way, door);

  const selected = new Selected(cluster);
  for (const one of selections) await selected.add({ ...one, namespace: one.namespace || endpoint.namespace });
  await selected.finish();
  const { ids, releases } = selected;
  const changedClaims = [...ids.change].filter((id) => id.includes(`/${CLAIM}/`));
  const live = await cluster.fetch([...ids.delete, ...ids.orphan, ...ids['may-delete'], ...changedClaims]);
  const existing = (wanted: Iterable<string>): KubeObject[] => [...wanted].flatMap((id) => live.get(id) ?? []);
  const [deleted, orphaning, endangered] = [existing(ids.delete), existing(ids.orphan), existing(ids['may-delete'])];

  // Skip the dependents search for a pod that a controller replaces.
  const roots = [...deleted, ...orphaning, ...endangered];
  const lasting = roots.filter((root) => !isDerived(root, live));
  const around = await Surroundings.of(cluster, lasting);
  const isLost = (object: KubeObject): boolean => !isDerived(object, around.objects);
  const touched = around.goingWith([...deleted, ...orphaning]).filter(isLost);
  const atRisk = around.goingWith(endangered).filter((object) => isLost(object) && !isRevision(object));
  const absent = [...ids.delete, ...ids.orphan, ...ids['may-delete']].filter((id) => !live.has(id));

  // Taking the finalizer off a claim that is being deleted is what erases its data.
  const ending = existing(changedClaims).filter(({ metadata }) => metadata.deletionTimestamp);
  const going = [...around.goingWith(deleted), ...around.goingWith(orphaning, true), ...ending].filter(isLost);
  const { volumes, gaps } = await volumesOf(cluster, going, atRisk);
  return {
    ...way,
    objects: [...new Set([...ids.change, ...absent, ...[...touched, ...atRisk].map(idOf)])].sort(),
    releases,
    volumes,
    never: limits.never,
    gaps: [...selected.gaps, ...around.gaps, ...gaps],
  };
}

/** The data that is erased with these objects, and with those that the call only may delete. */
async function volumesOf(
  cluster: Cluster,
  going: KubeObject[],
  atRisk: KubeObject[],
): Promise<{ volumes: Volume[]; gaps: Gap[] }> {
  const gaps: Gap[] = [];
  const claims = byId(ofType(going, CLAIM));
  for (const volume of ofType(going, VOLUME).filter(isErased)) {
    const { name = '', namespace } = volume.spec?.claimRef ?? {};
    if (claims.has(idAt({ type: CLAIM, namespace, name }))) continue;
    const message = `the storage of ${labelOf(idOf(volume))} is erased with it, and data is saved only when its claim is deleted too`;
    gaps.push({ code: 'unreadable', message, blocking: true });
  }

  const bound = [...byId([...claims.values(), ...ofType(atRisk, CLAIM)]).values()].filter(isBound);
  const volumeOf = ({ spec }: KubeObject): string => idAt({ type: VOLUME, name: spec?.volumeName ?? '' });
  // If the user may not read a volume, assume that it is not retained.
  const known = await cluster.fetch(bound.map(volumeOf)).catch(() => byId([]));
  const volumes: Volume[] = [];
  for (const claim of bound) {
    const [id, volume] = [idOf(claim), known.get(volumeOf(claim))];
    if (volume && !isErased(volume)) continue;
    if (!claims.has(id)) {
      const message = `the data of ${labelOf(id)} is not saved, and is erased if the call deletes that claim`;
      gaps.push({ code: 'unresolved', message, blocking: false });
      continue;
    }
    const mount = await findMount(cluster, id).catch(() => undefined);
    const ending = claim.metadata.deletionTimestamp !== undefined;
    volumes.push({ claim: id, ending, helper: mount && helperLike(mount) });
  }
  return { volumes, gaps };
}

function isBound({ spec, status }: KubeObject): boolean {
  return spec?.volumeName !== undefined && status?.phase !== 'Lost';
}
