import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { type Ending, failed } from '../common/attempt.ts';
import type { FileMeta } from '../common/file-meta.ts';
import { until } from '../common/retry.ts';
import type { Change, Outcome, Restoring } from '../driver.ts';
import { mustStay } from './cascade.ts';
import type { Cluster } from './cluster.ts';
import { byId, DEFINITION, idOf, type KubeObject, ownerIds, typeOf } from './objects.ts';
import { STAGES, type Stage, stageOf } from './order.ts';
import { type Present, presentOf } from './read.ts';
import { recordsOf } from './releases.ts';
import { remove } from './requests.ts';
import { metaOf, type ObjectMeta, sameObject } from './saved.ts';
import { type ClusterScope, type Meta, objectKey, parseKey, reconnect } from './scope.ts';
import { writeVolume } from './volumes.ts';
import { overwrite, recreate, relink, type Written } from './write.ts';

const REQUESTS_AT_ONCE = 6;
const PATIENCE_SECONDS = 90;
const IMMUTABLE = /immutable|may not change|updates to statefulset spec|pod updates may not/;

type Source = Restoring<Meta, ClusterScope>;

export async function* apply(changes: AsyncIterable<Change<Meta>>, door: Door, source: Source): AsyncIterable<Outcome> {
  const objects = new Map<string, ObjectMeta | undefined>();
  const files = new Map<string, Change<FileMeta>[]>(source.scope.volumes.map(({ claim }) => [claim, []]));
  const outcomes: Outcome[][] = [];
  for await (const change of changes) {
    const { id = '', path } = parseKey(source.scope, change.key) ?? {};
    const saved = change.to?.meta as ObjectMeta | undefined;
    if (path !== undefined && files.has(id)) files.get(id)?.push(change as Change<FileMeta>);
    else if (id && path === undefined && (!saved || idOf(saved.object) === id)) objects.set(id, saved);
    else outcomes.push([{ key: change.key, status: 'failed', detail: 'it lies outside what the backup was made of' }]);
  }

  const cluster = await reconnect(source.scope, door);
  const batch = new Batch(cluster, source, objects);
  await batch.prepare();
  await batch.removeCreated();
  for (const stage of STAGES) {
    await batch.write(stage);
    for (const volume of stage === 'claims' ? source.scope.volumes : []) {
      const written = files.get(volume.claim) ?? [];
      const refusal = batch.refusalOf(volume.claim);
      if (refusal) outcomes.push(written.map(({ key }) => ({ ...refusal, key })));
      else if (written.length > 0) outcomes.push(await writeVolume(cluster, volume, written, source));
    }
  }
  await batch.relink();
  yield* [...outcomes.flat(), ...batch.outcomes()];
}

/** The objects of one undo. */
class Batch {
  #present: Present = { live: new Map(), going: new Set() };
  readonly #written = new Map<string, Written>();
  /** Objects that are not written, or not as they were. */
  readonly #settled = new Map<string, Ending>();

  constructor(
    private readonly cluster: Cluster,
    private readonly source: Source,
    /** The desired state of each object, by id. `undefined` means remove it. */
    private readonly wanted: Map<string, ObjectMeta | undefined>,
  ) {}

  /** Excludes what must not be written, and waits for the call's own deletions to finish. */
  async prepare(): Promise<void> {
    await this.#spareLaterRevisions();
    await this.#awaitDeletions(this.#writes().map(([id]) => id));
    for (const [id, { finished, erased }] of this.#writes()) {
      if (this.#present.live.has(id)) continue;
      if (finished) this.#settled.set(id, { status: 'kept', detail: 'it had finished, and would run again' });
      if (erased)
        this.#settled.set(id, { status: 'kept', detail: 'its storage was erased, so its claim gets a new one' });
    }
  }

  async removeCreated(): Promise<void> {
    const created = [...this.wanted].filter(([id, saved]) => !saved && !this.#settled.has(id));
    const objects = created.flatMap(([id]) => this.#present.live.get(id) ?? []);
    const reasons = await mustStay(this.cluster, objects);
    for (const [id, detail] of reasons) this.#settled.set(id, { status: 'kept', detail, final: true });
    for (const stage of STAGES.toReversed()) {
      const leaving = objects.filter((object) => stageOf(object) === stage && !reasons.has(idOf(object)));
      await this.#each([...byId(leaving)], (_, object) => remove(this.cluster, object));
    }
  }

  async write(stage: Stage): Promise<void> {
    const writes = this.#writes().filter(([, { object }]) => stageOf(object) === stage);
    await this.#each(writes, async (id, saved) => {
      const live = this.#present.live.get(id);
      this.#written.set(id, await (live ? this.#revert(saved, live) : recreate(this.cluster, saved)));
    });
    const definitions = writes.filter(([id, { object }]) => typeOf(object) === DEFINITION && this.#written.has(id));
    await this.#each(definitions, async (_, { object }) => {
      const name = `customresourcedefinition/${object.metadata.name}`;
      await this.cluster.run(['wait', name, '--for=condition=Established', `--timeout=${PATIENCE_SECONDS}s`]);
      this.cluster.forgetTypes();
    });
  }

  async relink(): Promise<void> {
    const writes = this.#writes().filter(([id]) => this.#written.has(id));
    const ownersOf = (object: KubeObject): string[] =>
      object.metadata.ownerReferences?.flatMap((one) => ownerIds(one, object)) ?? [];
    const owners = await this.cluster.fetch(writes.flatMap(([, { object }]) => ownersOf(object)));
    for (const [id, { metadata }] of owners) if (metadata.deletionTimestamp) owners.delete(id);
    await this.#each(writes, async (id, saved) => {
      const { differs } = await relink(this.cluster, saved, this.#written.get(id) as Written, owners);
      if (differs) this.#settled.set(id, { status: 'recreated', detail: differs });
    });
  }

  /** Why a claim was not restored, which applies to its files too. */
  refusalOf(id: string): Ending | undefined {
    return this.wanted.get(id) && this.#settled.get(id);
  }

  outcomes(): Outcome[] {
    const { scope } = this.source;
    return Array.from(this.wanted.keys(), (id) => ({
      status: 'applied',
      ...this.#settled.get(id),
      key: objectKey(scope, id),
    }));
  }

  #writes(): [string, ObjectMeta][] {
    return [...this.wanted].filter(
      (entry): entry is [string, ObjectMeta] => !!entry[1] && !this.#settled.has(entry[0]),
    );
  }

  /** An immutable field differs only if the call recreated the object, so undo then recreates it too. */
  async #revert(saved: ObjectMeta, live: KubeObject): Promise<Written> {
    try {
      return await overwrite(this.cluster, saved, live);
    } catch (error) {
      const isAnother = saved.uid !== live.metadata.uid || live.immutable === true;
      if (!isAnother || !IMMUTABLE.test(messageOf(error))) throw error;
      const [reason] = (await mustStay(this.cluster, [live])).values();
      if (reason) throw new Error(`it can be put back only by deleting it, but ${reason}`);
      await remove(this.cluster, live);
      if (!(await this.#until(async () => (await this.cluster.fetch([idOf(live)])).size === 0))) throw error;
      return recreate(this.cluster, saved);
    }
  }

  /** Helm reads a release's records as one history, so they go back only if no revision has been made since. */
  async #spareLaterRevisions(): Promise<void> {
    const { scope } = this.source;
    for (const release of scope.releases) {
      for (const record of await recordsOf(this.cluster, release)) {
        if (this.wanted.has(idOf(record))) continue;
        const saved = (await this.source.saved(objectKey(scope, idOf(record))))?.meta as ObjectMeta | undefined;
        if (saved && sameObject(saved.object, metaOf(record).object)) continue;
        const start = idOf(record).replace(/\d+$/, '');
        const detail = `the release ${release.name} has a later revision`;
        for (const id of this.wanted.keys())
          if (id.startsWith(start)) this.#settled.set(id, { status: 'conflict', detail });
      }
    }
  }

  async #awaitDeletions(ids: string[]): Promise<void> {
    const stuck = (): string[] => ids.filter((id) => this.#present.going.has(id));
    await this.#until(async () => {
      this.cluster.forgetTypes();
      this.#present = await presentOf(this.cluster, [...this.source.scope.objects, ...this.wanted.keys()]);
      return stuck().length === 0;
    });
    // The collector never takes an orphan whose owner's type went before it had learned of that type. It is relinked.
    const isEnding = (id: string): boolean => this.#present.live.get(id)?.metadata.deletionTimestamp !== undefined;
    for (const id of stuck().filter(isEnding)) {
      const finalizers = this.#present.live.get(id)?.metadata.finalizers?.join(', ');
      const detail = `it is still being deleted${finalizers ? `, held by ${finalizers}` : ''}. Undo again once it has gone`;
      this.#settled.set(id, { status: 'failed', detail });
    }
  }

  #until(isDone: () => Promise<boolean>): Promise<boolean> {
    return until(isDone, { seconds: PATIENCE_SECONDS, signal: this.cluster.door.signal });
  }

  /** Works on several objects concurrently. An error fails only its own object. */
  async #each<Value>(all: [string, Value][], work: (id: string, value: Value) => Promise<void>): Promise<void> {
    const queue = all.values();
    const worker = async (): Promise<void> => {
      for (const [id, value] of queue) await work(id, value).catch((error) => this.#settled.set(id, failed(error)));
    };
    await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, worker));
  }
}
