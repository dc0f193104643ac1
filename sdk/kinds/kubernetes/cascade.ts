import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { type Cluster, spelling } from './cluster.ts';
import {
  byId,
  CLAIM,
  controllerOf,
  DEFINITION,
  definedBy,
  idAt,
  idOf,
  isDerived,
  isRevision,
  type KubeObject,
  labelOf,
  NAMESPACE,
  type Objects,
  ofType,
  ownerIds,
  typeOf,
  VOLUME,
} from './objects.ts';
import { isErased } from './saved.ts';

/** Past this many namespaces, one list of them all is quicker. */
const MOST_LISTED_SINGLY = 4;

/** The objects that a cascading delete of some others may take. */
export class Surroundings {
  /** By an owner's uid, a namespace's name and a type. */
  readonly #below = new Map<string, KubeObject[]>();

  private constructor(
    readonly objects: Objects,
    /** What could not be listed. It is blocking where a namespace's own contents are unknown. */
    readonly gaps: Gap[],
  ) {
    for (const object of objects.values()) {
      const { namespace, ownerReferences = [] } = object.metadata;
      const keys = [`type ${typeOf(object)}`, `in ${namespace}`, ...ownerReferences.map(({ uid }) => `of ${uid}`)];
      for (const key of keys) if (!this.#below.get(key)?.push(object)) this.#below.set(key, [object]);
    }
  }

  /** Lists the namespaces that are involved. Only an operator's cluster-wide object has all of them searched. */
  static async of(cluster: Cluster, doomed: readonly KubeObject[]): Promise<Surroundings> {
    const found = [doomed];
    const gaps: Gap[] = [];
    for (const definition of ofType(doomed, DEFINITION)) {
      const { resources } = await cluster.discover();
      const resource = resources.get(definedBy(definition));
      const message = `${definition.metadata.name} serves no version in which to read its objects`;
      if (resource) found.push(await cluster.get([spelling(resource), '--all-namespaces']));
      else gaps.push({ code: 'unreadable', message, blocking: false });
    }
    const roots = found.flat();
    const emptied = ofType(roots, NAMESPACE).map(({ metadata }) => metadata.name);
    const namespaces = new Set([...emptied, ...roots.flatMap(({ metadata }) => metadata.namespace ?? [])]);
    const clusterWide = roots.filter(({ metadata }) => !metadata.namespace);
    const everywhere = namespaces.size > MOST_LISTED_SINGLY || clusterWide.some(isCustom);

    const search = async (where: Parameters<Cluster['everything']>[0], blocking: boolean): Promise<void> => {
      const { objects, complaint } = await cluster.everything(where);
      const message = `not all that is deleted with these objects could be listed: ${complaint}`;
      if (complaint) gaps.push({ code: 'unreadable', message, blocking });
      found.push(objects);
    };
    await Promise.all([
      ...(everywhere
        ? [search('namespaces', emptied.length > 0)]
        : Array.from(namespaces, (namespace) => search({ namespace }, emptied.includes(namespace)))),
      ...(clusterWide.length > 0 ? [search('cluster', false)] : []),
    ]);
    return new Surroundings(byId(found.flat()), gaps);
  }

  /** These objects, and all that the cluster deletes with them. `sparingOwned` is `--cascade=orphan`. */
  goingWith(roots: readonly KubeObject[], sparingOwned = false): KubeObject[] {
    const going = byId(roots);
    for (const object of going.values()) {
      const type = typeOf(object);
      const keys = [
        ...(sparingOwned ? [] : [`of ${object.metadata.uid}`]),
        ...(type === NAMESPACE ? [`in ${object.metadata.name}`] : []),
        ...(type === DEFINITION ? [`type ${definedBy(object)}`] : []),
      ];
      for (const other of keys.flatMap((key) => this.#below.get(key) ?? [])) going.set(idOf(other), other);
    }
    return [...going.values()];
  }
}

export function isCustom({ apiVersion }: KubeObject): boolean {
  return /\..*\//.test(apiVersion) && !apiVersion.includes('.k8s.io/');
}

/**
 * The ids of the objects being deleted. Deletion continues after a call returns, so they count as gone. `asked` holds
 * the ids that were looked up, so an owner among them that is not in `live` is known to be deleted.
 */
export function leaving(live: Objects, asked: ReadonlySet<string>): Set<string> {
  const isEnding = (object: KubeObject | undefined): boolean => object?.metadata.deletionTimestamp !== undefined;
  const endingTypes = new Set(ofType(live.values(), DEFINITION).filter(isEnding).map(definedBy));
  const verdicts = new Map<string, boolean>();

  function isLeaving(id: string, object: KubeObject): boolean {
    if (!verdicts.has(id)) {
      // Guard against cycles of owners.
      verdicts.set(id, false);
      const home = live.get(idAt({ type: NAMESPACE, name: object.metadata.namespace ?? '' }));
      verdicts.set(id, isEnding(object) || isEnding(home) || endingTypes.has(typeOf(object)) || isAbandoned(object));
    }
    return verdicts.get(id) === true;
  }

  function isAbandoned(object: KubeObject): boolean {
    const owners = object.metadata.ownerReferences ?? [];
    const gone = owners.filter((reference) => {
      const id = ownerIds(reference, object).find((one) => asked.has(one));
      if (id === undefined) return false;
      const owner = live.get(id);
      if (!owner || owner.metadata.uid !== reference.uid) return true;
      return isLeaving(id, owner) && !owner.metadata.finalizers?.includes('orphan');
    });
    return gone.length > 0 && gone.length === owners.length;
  }

  return new Set([...live].filter(([id, object]) => isLeaving(id, object)).map(([id]) => id));
}

/** Which of these objects must stay because their deletion would take more than the call made, and why. */
export async function mustStay(cluster: Cluster, objects: readonly KubeObject[]): Promise<Map<string, string>> {
  const reasons = new Map<string, string>();
  const around = await Surroundings.of(cluster, objects);
  const leaving = new Set(objects.filter((object) => !holdsData(object)).map(idOf));
  const unlisted = around.gaps.find(({ blocking }) => blocking);
  for (const object of objects) {
    const going = around.goingWith([object]);
    const uids = new Set(going.map(({ metadata }) => metadata.uid));
    const isLoss = (other: KubeObject): boolean => {
      if (leaving.has(idOf(other)) || isDerived(other, around.objects) || isRevision(other)) return false;
      return holdsData(other) || !uids.has(controllerOf(other)?.uid);
    };
    const loss = going.find(isLoss);
    const id = idOf(object);
    if (holdsData(object)) reasons.set(id, 'its volume may hold data by now');
    else if (loss) reasons.set(id, `${labelOf(idOf(loss))} would be deleted with it`);
    else if (unlisted && object.kind === 'Namespace') reasons.set(id, unlisted.message);
  }
  return reasons;
}

function holdsData(object: KubeObject): boolean {
  const type = typeOf(object);
  return type === CLAIM ? object.spec?.volumeName !== undefined : type === VOLUME && isErased(object);
}
