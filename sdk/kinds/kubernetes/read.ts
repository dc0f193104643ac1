import type { Door } from '../../system/doors/door.ts';
import { inKeyOrder } from '../common/items.ts';
import type { Item, Unread } from '../driver.ts';
import { leaving } from './cascade.ts';
import type { Cluster } from './cluster.ts';
import { idOf, labelOf, type Objects } from './objects.ts';
import { contentsOf, currentOf, recordsOf } from './releases.ts';
import { metaOf } from './saved.ts';
import { type ClusterScope, gapKey, type Meta, objectKey, reconnect, volumeKey } from './scope.ts';
import { readVolume } from './volumes.ts';

/** Some objects as they are now. */
export interface Present {
  live: Objects;
  /** The ids of the live objects that are being deleted. */
  going: Set<string>;
}

export async function presentOf(cluster: Cluster, ids: readonly string[]): Promise<Present> {
  const asked = new Set(await Promise.all(ids.map((id) => cluster.settle(id))));
  const live = await cluster.fetch(asked);
  return { live, going: leaving(live, asked) };
}

export async function* read(scope: ClusterScope, door: Door): AsyncIterable<Item<Meta> | Unread> {
  const cluster = await reconnect(scope, door);
  const joined = await newcomers(cluster, scope);
  const { live, going } = await presentOf(cluster, [...scope.objects, ...joined.keys()]);

  const found: (Item<Meta> | Unread)[] = scope.gaps.map((gap, index) => ({ key: gapKey(scope, index), gap }));
  for (const [id, object] of live) {
    if (going.has(id)) continue;
    const key = objectKey(scope, id);
    // The object predates joining the release, so its absence from the backup does not mean that the call made it.
    if ((object.metadata.creationTimestamp ?? '') < (joined.get(id) ?? '')) {
      found.push({ key, gap: { code: 'unresolved', message: `Helm took over ${labelOf(id)}`, blocking: false } });
    } else found.push({ key, meta: metaOf(object) });
  }
  yield* inKeyOrder(found);

  const volumes = scope.volumes.map((one) => ({ ...one, key: `${volumeKey(scope, one.claim)}/` }));
  for (const { claim, ending } of inKeyOrder(volumes)) {
    const isBound = live.get(claim)?.spec?.volumeName !== undefined;
    if (isBound && (ending || !going.has(claim))) yield* readVolume(cluster, scope, claim);
  }
}

/** What the scope's releases hold by now beyond the pinned objects, each with the time of the revision that has it. */
async function newcomers(cluster: Cluster, { releases, objects }: ClusterScope): Promise<Map<string, string>> {
  const joined = new Map<string, string>();
  for (const release of releases) {
    const records = await recordsOf(cluster, release);
    // A failed upgrade that rolled itself back may have left objects that only its own revision lists.
    const pinned = new Set(objects);
    const recent = new Set([...records.filter((record) => !pinned.has(idOf(record))), ...currentOf(records)]);
    for (const record of recent) {
      const contents = contentsOf(record);
      joined.set(idOf(record), '');
      for (const listed of [...contents.objects, ...contents.hooks]) {
        const id = await cluster.settle(listed);
        if (!pinned.has(id) && !joined.has(id)) joined.set(id, record.metadata.creationTimestamp ?? '');
      }
    }
  }
  return joined;
}
