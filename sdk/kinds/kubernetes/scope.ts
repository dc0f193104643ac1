import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { KubeAccess } from '../../../shared/protocol/servers/kubectl.ts';
import type { Door } from '../../system/doors/door.ts';
import type { FileMeta } from '../common/file-meta.ts';
import type { Limits } from '../driver.ts';
import { Cluster } from './cluster.ts';
import { endpointOf } from './connect.ts';
import { labelOf, placeOf, type Spec } from './objects.ts';
import type { Release } from './releases.ts';
import type { ObjectMeta } from './saved.ts';

/** An object, or a file on a claim's volume. */
export type Meta = ObjectMeta | FileMeta;

/** A claim whose data the call destroys. */
export interface Volume {
  /** The claim's id. */
  claim: string;
  /** The claim was already being deleted, and the call may be what lets the deletion finish. */
  ending?: boolean;
  /** How to run a pod like the one through which the data was read. */
  helper?: Spec;
}

export interface ClusterScope {
  access: KubeAccess;
  /** Helm takes a token from `HELM_KUBETOKEN`, which is looked up again each time. */
  helm?: boolean;
  server: string;
  /** The ids of the objects, which need not exist. */
  objects: string[];
  /** Any object that these releases gain is in the scope too. */
  releases: Release[];
  volumes: Volume[];
  never: Limits['never'];
  gaps: Gap[];
}

export function clusterFor(
  { access, helm, server }: Pick<ClusterScope, 'access' | 'helm' | 'server'>,
  door: Door,
): Cluster {
  const token = helm && door.hops.length === 0 ? door.env.HELM_KUBETOKEN : undefined;
  return new Cluster(token ? { ...access, options: ['--token', token, ...access.options] } : access, server, door);
}

/** Checks that the context still leads to the same server. Another cluster must not be read or written. */
export async function reconnect(scope: ClusterScope, door: Door): Promise<Cluster> {
  const { server } = await endpointOf(scope.access, door);
  if (server !== scope.server)
    throw new Error(`the kubeconfig now leads to ${server}, and the backup is of ${scope.server}`);
  return clusterFor(scope, door);
}

// Gaps sort first and files last, so a capture that runs out of time in a volume still has every object.
export const gapKey = ({ server }: ClusterScope, index: number): string => `${server}/gaps/${index}`;
export const objectKey = ({ server }: ClusterScope, id: string): string => `${server}/objects/${id}`;
/** What goes before the path of each file, which starts with a slash. */
export const volumeKey = ({ server }: ClusterScope, claim: string): string => `${server}/volumes/${claim}`;

/** An object's id, or a claim's id and the path of a file on its volume. */
export function parseKey({ server }: ClusterScope, key: string): { id: string; path?: string } | undefined {
  const [, section, id = '', path] =
    /^\/(objects|volumes)\/([^/]+\/[^/]+\/[^/]+)(.*)$/s.exec(key.slice(server.length)) ?? [];
  if (!key.startsWith(server) || section === undefined) return undefined;
  return section === 'volumes' ? { id, path } : { id };
}

export function describeKey(key: string, scope: ClusterScope): string {
  const { id = key, path = '' } = parseKey(scope, key) ?? {};
  return labelOf(id) + path;
}

/** Keeps every object in the scope, because whether one is being deleted depends on its owner and its namespace. */
export function narrow(scope: ClusterScope, keys: string[]): ClusterScope {
  const parsed = keys.flatMap((key) => parseKey(scope, key) ?? []);
  const claims = new Set(parsed.flatMap(({ id, path }) => (path === undefined ? [] : id)));
  return {
    ...scope,
    objects: [...new Set([...scope.objects, ...parsed.map(({ id }) => id)])],
    releases: [],
    volumes: scope.volumes.filter(({ claim }) => claims.has(claim)),
    gaps: [],
  };
}

const pinned = new WeakMap<ClusterScope, Set<string>>();

export function covers(scope: ClusterScope, key: string): boolean {
  const parsed = parseKey(scope, key);
  if (!parsed) return false;
  if (parsed.path !== undefined) return scope.volumes.some(({ claim }) => claim === parsed.id);
  if (!pinned.has(scope)) pinned.set(scope, new Set(scope.objects));
  const home = placeOf(parsed.id).namespace;
  const mayJoin = ({ namespace }: Release): boolean => home === undefined || home === namespace;
  return pinned.get(scope)?.has(parsed.id) === true || scope.releases.some(mayJoin);
}
