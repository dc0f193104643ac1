import { Surroundings } from './cascade.ts';
import type { Cluster } from './cluster.ts';
import {
  CLAIM,
  controllerOf,
  idOf,
  isDerived,
  isRevision,
  type KubeObject,
  labelOf,
  typeOf,
  VOLUME,
} from './objects.ts';
import { isErased } from './saved.ts';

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
