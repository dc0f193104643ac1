import { manifestOptions, namespaceOptions, selectorOptions } from '../../../shared/kinds/kubernetes/commands.ts';
import type { Effect, Selection, SelectionBy } from '../../../shared/kinds/kubernetes/target.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { GapError } from '../../system/gap-error.ts';
import { type Cluster, complaintIn, type Resource } from './cluster.ts';
import { parseObjects } from './json.ts';
import {
  byId,
  CLAIM,
  idAt,
  idOf,
  isDerived,
  isRevision,
  type KubeObject,
  NAMESPACE,
  ofType,
  placeOf,
  typeOf,
} from './objects.ts';
import { contentsOf, currentOf, type Release, recordsOf, revisionOf } from './releases.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const STATEFUL_SET = 'StatefulSet.apps';
const NAMES_A_REQUEST = 500;

type Placed<By extends Selection['by']> = SelectionBy<By> & { namespace: string };

/** The objects that a call's selections name, and what it does to each. */
export class Selected {
  /** Object ids by effect. The objects need not exist. */
  readonly ids: Record<Effect, Set<string>> = {
    change: new Set(),
    delete: new Set(),
    orphan: new Set(),
    'may-delete': new Set(),
  };
  readonly releases: Release[] = [];
  readonly gaps: Gap[] = [];
  /** The StatefulSets whose new size the call spells out. */
  readonly #scaled = new Set<string>();

  constructor(private readonly cluster: Cluster) {}

  add(selection: Selection & { namespace: string }): Promise<void> {
    switch (selection.by) {
      case 'type':
        return this.#byType(selection);
      case 'manifest':
        return this.#byManifest(selection);
      case 'release':
        return this.#byRelease(selection);
      case 'namespace':
        return this.#byNamespace(selection);
    }
  }

  /** Any other change to a StatefulSet may shrink it too. */
  async finish(): Promise<void> {
    const changed = [...this.ids.change].filter((id) => placeOf(id).type === STATEFUL_SET && !this.#scaled.has(id));
    for (const set of (await this.cluster.fetch(changed)).values()) await this.#mark('may-delete', claimsPast(0, set));
  }

  async #mark(effect: Effect, ids: Iterable<string>, except?: Set<string>): Promise<void> {
    for (const id of ids) if (!except?.has(id)) this.ids[effect].add(await this.cluster.settle(id));
  }

  async #byType(selection: Placed<'type'>): Promise<void> {
    const { type, names, effect, namespace, replicas } = selection;
    const args = [...namespaceOptions(selection), ...selectorOptions(selection), '--', type];
    const { resources } = await this.cluster.discover();
    const meant = [...resources.values()].filter((resource) => isSpelled(resource, type));
    const idsOf = (resource: Resource): string[] =>
      names?.map((name) => idAt({ type: resource.type, namespace, name })) ?? [];
    // If two groups have a type of this name, only kubectl knows which it means. A change may also create the object.
    if (names && (meant.length === 1 || effect === 'change')) await this.#mark(effect, meant.flatMap(idsOf));
    if (names && meant.length === 1 && replicas === undefined) return;

    for (let at = 0; at < (names?.length ?? 1); at += NAMES_A_REQUEST) {
      const found = await this.cluster.get([...args, ...(names?.slice(at, at + NAMES_A_REQUEST) ?? [])]);
      await this.#mark(effect, found.map(idOf));
      if (replicas === undefined) continue;
      for (const set of ofType(found, STATEFUL_SET)) {
        this.#scaled.add(idOf(set));
        await this.#mark('delete', claimsPast(replicas, set));
      }
    }
  }

  async #byManifest(selection: Placed<'manifest'>): Promise<void> {
    const { effect, namespace, text, prune } = selection;
    // An empty local patch makes kubectl read and print the manifests as the call will, without contacting a server.
    const printing = ['kubectl', 'patch', '--local', '--type=merge', '--patch={}', '--output=json'];
    const { status, stdout, stderr } = await this.cluster.door.run([...printing, ...manifestOptions(selection)], {
      input: text,
      env: { KUBECONFIG: '/dev/null', KUBERC: 'off' },
    });
    const objects = parseObjects(String(stdout));
    const named = objects.filter(({ metadata }) => metadata?.name);
    const doubt = (code: Gap['code'], message: string): unknown => this.gaps.push({ code, message, blocking: false });
    if (status !== 0) doubt('unreadable', `a manifest could not be read: ${complaintIn(stderr)}`);
    if (named.length < objects.length)
      doubt('unresolved', 'undo leaves in place an object whose name the server makes up');

    const homeOf = ({ metadata }: KubeObject): string => metadata.namespace || namespace;
    const ids = named.map((one) => idAt({ type: typeOf(one), namespace: homeOf(one), name: one.metadata.name }));
    await this.#mark(effect, ids);
    if (!prune) return;
    const staying = new Set(await Promise.all(ids.map((id) => this.cluster.settle(id))));
    for (const home of new Set([namespace, ...named.map(homeOf)])) {
      const found = await this.cluster.get([`--namespace=${home}`, ...selectorOptions(prune), '--', prune.type]);
      const applied = found.filter(({ metadata }) => metadata.annotations?.[LAST_APPLIED]).map(idOf);
      await this.#mark('delete', applied, staying);
    }
  }

  async #byRelease({ name, namespace, storage, effect, rollback }: Placed<'release'>): Promise<void> {
    const release = { name, namespace, storage };
    this.releases.push(release);
    const records = await recordsOf(this.cluster, release);
    await this.#mark('change', records.map(idOf));

    const last = records.at(-1);
    const wanted = rollback === 0 && last ? revisionOf(last) - 1 : rollback;
    const returning = records.filter((record) => revisionOf(record) === wanted).map(contentsOf);
    const staying = new Set(returning.flatMap(({ objects }) => objects));
    for (const { objects, kept, hooks } of [...currentOf(records).map(contentsOf), ...returning]) {
      await this.#mark('change', [...objects, ...hooks]);
      for (const id of kept) staying.add(id);
      await this.#mark(effect, objects, staying);
    }
  }

  async #byNamespace({ namespace, allNamespaces, effect }: Placed<'namespace'>): Promise<void> {
    const { objects, complaint } = await this.cluster.everything(allNamespaces ? 'namespaces' : { namespace });
    if (complaint && objects.length === 0) throw new GapError('unreadable', complaint);
    if (complaint) this.gaps.push({ code: 'unreadable', message: complaint, blocking: effect !== 'change' });
    const near = byId(objects);
    await this.#mark(effect, objects.filter((one) => !isDerived(one, near) && !isRevision(one)).map(idOf));
    // The objects come back only into their namespace, which not every user may read.
    const home = allNamespaces ? [] : [idAt({ type: NAMESPACE, name: namespace })];
    await this.#mark('change', (await this.cluster.fetch(home).catch(() => byId([]))).keys());
  }
}

/** Whether a word is one of kubectl's spellings of a type: `deploy`, `Deployment.apps`, `deployments.v1.apps`. */
function isSpelled({ plural, kind, shortNames, apiVersion }: Resource, word: string): boolean {
  const [name = '', ...rest] = word.toLowerCase().split('.');
  const group = apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
  const qualifier = rest.join('.').replace(/^v\d\w*(\.|$)/, '');
  return [plural, kind.toLowerCase(), ...shortNames].includes(name) && (rest.length === 0 || qualifier === group);
}

/** The claims that a StatefulSet deletes when it is scaled down, if it is told to. */
function claimsPast(replicas: number, { metadata: { name, namespace }, spec = {} }: KubeObject): string[] {
  if (spec.persistentVolumeClaimRetentionPolicy?.whenScaled !== 'Delete') return [];
  const first = (spec.ordinals?.start ?? 0) + replicas;
  const ordinals = Array.from({ length: (spec.replicas ?? 1) - replicas }, (_, at) => first + at);
  return (spec.volumeClaimTemplates ?? []).flatMap(({ metadata }) =>
    ordinals.map((ordinal) => idAt({ type: CLAIM, namespace, name: `${metadata.name}-${name}-${ordinal}` })),
  );
}
