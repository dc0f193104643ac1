import { messageOf } from '../../system/errors.ts';
import type { FileMeta } from '../common/file-meta.ts';
import { digestOf } from '../common/items.ts';
import type { Change, Content, Item, Outcome, Restoring, Unread } from '../driver.ts';
import { type FilesScope, remote } from '../files/index.ts';
import type { Cluster } from './cluster.ts';
import { doorInto, findMount, type Mount, withHelper } from './mounts.ts';
import { labelOf } from './objects.ts';
import { type ClusterScope, type Meta, type Volume, volumeKey } from './scope.ts';

type Found = Item<FileMeta> | Unread;

/** A claim's files as one container sees them, under keys that do not depend on where it mounts them. */
class Mounted {
  private constructor(
    private readonly door: Cluster['door'],
    private readonly scope: FilesScope,
    private readonly folder: string,
    private readonly prefix: string,
  ) {}

  static async open(cluster: Cluster, scope: ClusterScope, claim: string, mount: Mount): Promise<Mounted> {
    const door = doorInto(cluster, mount);
    const target = { paths: [{ path: `${mount.path}/`, recursive: true }] };
    const resolved = await (await remote()).resolve(target, door, { never: scope.never, ownFolder: '', home: '' });
    return new Mounted(door, resolved, resolved.roots[0]?.path ?? mount.path, volumeKey(scope, claim));
  }

  /** The top folder and `lost+found` belong to the volume itself, and a new one has its own. */
  async *read(): AsyncIterable<Found> {
    for await (const found of (await remote()).read(this.scope, this.door)) {
      const path = found.key.startsWith(this.folder) ? found.key.slice(this.folder.length) : undefined;
      if (path !== undefined && /^\/lost\+found(\/|$)/.test(path)) continue;
      if (path?.startsWith('/')) yield { ...found, key: this.prefix + path };
      // Put the gap under a key that sorts after every file name.
      else if ('gap' in found && path === undefined) yield { ...found, key: `${this.prefix}/\uffff` };
    }
  }

  async apply(changes: Change<FileMeta>[], from: Restoring<Meta, ClusterScope>): Promise<Outcome[]> {
    const inside = <One extends { key: string }>(one: One): One => ({
      ...one,
      key: this.folder + one.key.slice(this.prefix.length),
    });
    const outside = (path: string): string => this.prefix + path.slice(this.folder.length);
    const moved = changes.map((change) => ({
      ...inside(change),
      from: change.from && inside(change.from),
      to: change.to && inside(change.to),
    }));
    const saved: Restoring<FileMeta, FilesScope>['saved'] = async (path) => {
      const item = path.startsWith(`${this.folder}/`) ? await from.saved(outside(path)) : undefined;
      return item && inside({ ...item, meta: item.meta as FileMeta });
    };
    const source = { scope: this.scope, payload: from.payload, saved };
    const outcomes = await (await remote()).apply(moved, this.door, source);
    return outcomes.map((outcome) => ({ ...outcome, key: outside(outcome.key) }));
  }
}

/** The files of a claim that exists, or why they cannot be read. */
export async function* readVolume(cluster: Cluster, scope: ClusterScope, claim: string): AsyncIterable<Found> {
  let mounted: Mounted;
  try {
    const mount = await findMount(cluster, claim);
    if (!mount) throw new Error('no running pod mounts all of it');
    mounted = await Mounted.open(cluster, scope, claim, mount).catch((error) => {
      throw new Error(
        `it takes sh, find and tar in the pod ${mount.pod.metadata.name}, which said: ${messageOf(error)}`,
      );
    });
  } catch (error) {
    cluster.door.signal.throwIfAborted();
    const message = `the data of ${labelOf(claim)} is erased with that claim, and cannot be read: ${messageOf(error)}`;
    yield { key: `${volumeKey(scope, claim)}/`, prefix: true, gap: { code: 'unreadable', message, blocking: true } };
    return;
  }
  yield* mounted.read();
}

/** Writes through a pod that already mounts the claim, or else through one that is started for it. */
export async function writeVolume(
  cluster: Cluster,
  { claim, helper }: Volume,
  changes: Change<FileMeta>[],
  from: Restoring<Meta, ClusterScope>,
): Promise<Outcome[]> {
  const open = (mount: Mount): Promise<Mounted> => Mounted.open(cluster, from.scope, claim, mount);
  try {
    const running = await findMount(cluster, claim);
    if (running?.writable) return await (await open(running)).apply(changes, from);
    if (!helper) throw new Error('no running pod mounts it');
    return await withHelper(cluster, claim, helper, async (mount) => {
      const mounted = await open(mount);
      return checked(mounted, changes, await mounted.apply(changes, from));
    });
  } catch (error) {
    const detail = `${messageOf(error)}. \`unregret export ID DIR\` gives you the saved files`;
    return changes.map(({ key }) => ({ key, status: 'failed', detail }));
  }
}

/** Verifies the files now: after the helper pod is gone they may be unreadable, or a workload may have changed them. */
async function checked(mounted: Mounted, changes: Change<FileMeta>[], outcomes: Outcome[]): Promise<Outcome[]> {
  const wanted = new Map<string, string>();
  for (const { key, to } of changes) if (to) wanted.set(key, await essenceOf(to));
  const present = new Map<string, string>();
  for await (const found of mounted.read()) present.set(found.key, 'gap' in found ? '' : await essenceOf(found));
  return outcomes.map((outcome) => {
    const { key, status } = outcome;
    if (status !== 'applied') return outcome;
    return present.get(key) === wanted.get(key)
      ? { key, status: 'recreated', detail: 'it was written to a new volume, and read back from there' }
      : { key, status: 'failed', detail: 'it reads back differently' };
  });
}

async function essenceOf({ meta, content }: { meta: FileMeta; content?: Content }): Promise<string> {
  return `${meta.type} ${meta.target}\0${await digestOf(content)}`;
}
