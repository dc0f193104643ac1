import { messageOf } from '../../system/errors.ts';
import { writeJson } from '../common/json.ts';
import { retried } from '../common/retry.ts';
import type { Cluster } from './cluster.ts';
import { parseObjects } from './json.ts';
import { idOf, type KubeObject, placeOf } from './objects.ts';

/** Writes go as raw requests, because `kubectl create` and `replace` rewrite the annotation that `apply` keeps. */

const ATTEMPTS = 8;
const PASSING_SECONDS = 20;
/**
 * Transient errors: a new namespace has no service account at first, a new webhook no pod, and a busy server asks for a
 * retry.
 */
const PASSING =
  /serviceaccount .* not found|failed calling webhook|\((TooManyRequests|ServiceUnavailable|ServerTimeout)\)/;

export async function create(cluster: Cluster, object: KubeObject, manager?: string): Promise<KubeObject> {
  const collection = await cluster.pathOf({ ...placeOf(idOf(object)), name: '' }, object.apiVersion);
  return send(cluster, 'create', collection, object, manager);
}

/** The server refuses the write unless the object's `resourceVersion` is still the newest. */
async function replace(cluster: Cluster, object: KubeObject, manager?: string): Promise<KubeObject> {
  return send(cluster, 'replace', await cluster.pathOf(placeOf(idOf(object)), object.apiVersion), object, manager);
}

/** Starts deleting this object by its uid, so that a later object of the same name is safe. */
export async function remove(cluster: Cluster, object: KubeObject): Promise<void> {
  const options = { propagationPolicy: 'Background', preconditions: { uid: object.metadata.uid } };
  const path = await cluster.pathOf(placeOf(idOf(object)), object.apiVersion);
  await cluster.run(['delete', `--raw=${path}`, '--filename=-'], writeJson(options)).catch((error) => {
    if (!messageOf(error).includes('(NotFound)')) throw error;
  });
}

export async function current(cluster: Cluster, object: KubeObject): Promise<KubeObject> {
  const path = await cluster.pathOf(placeOf(idOf(object)), object.apiVersion);
  return objectIn(await cluster.run(['get', `--raw=${path}?pretty=true`]));
}

/** Replaces an object with the result of `edit`, and retries if a controller wrote in between. */
export async function update(
  cluster: Cluster,
  known: KubeObject,
  edit: (live: KubeObject) => KubeObject,
  manager?: string,
): Promise<KubeObject> {
  for (let live = known, attempt = 1; ; attempt++, live = await current(cluster, known)) {
    try {
      return await replace(cluster, edit(live), manager);
    } catch (error) {
      if (attempt === ATTEMPTS || !messageOf(error).includes('(Conflict)')) throw error;
    }
  }
}

async function send(
  cluster: Cluster,
  verb: string,
  path: string,
  object: KubeObject,
  manager = 'unregret',
): Promise<KubeObject> {
  const address = `${path}?pretty=true&fieldManager=${encodeURIComponent(manager)}`;
  const request = (): Promise<string> => cluster.run([verb, `--raw=${address}`, '--filename=-'], writeJson(object));
  const timeout = { seconds: PASSING_SECONDS, signal: cluster.door.signal };
  return objectIn(await retried(request, (error) => PASSING.test(messageOf(error)), timeout));
}

function objectIn(output: string): KubeObject {
  const [object] = parseObjects(output);
  if (!object) throw new Error('the server did not answer with the object');
  return object;
}
