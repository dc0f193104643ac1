import * as z from 'zod';
import { KubeAccess } from '../../protocol/servers/kubectl.ts';

const common = z.object({
  /**
   * `change` covers creating too. `delete` puts at stake all that goes with the objects: what they own, a namespace's
   * contents, a CRD's objects and a claim's data. `orphan` is a deletion that spares what they own. With `may-delete`
   * what goes with them is saved, but a claim's data is only named as a gap.
   */
  effect: z.enum(['change', 'delete', 'orphan', 'may-delete']),
  /** Defaults to the context's namespace. */
  namespace: z.string().optional(),
  allNamespaces: z.boolean().optional(),
});

/** What `kubectl get TYPE` finds. */
const ByType = common.extend({
  by: z.literal('type'),
  /** As kubectl takes it: `cm`, `deployments.apps`, `Widget.v1.example.com`, `all`, `svc,ing`. */
  type: z.string().regex(/^[A-Za-z][\w.,-]*$/),
  /** Object names, which need not exist. If absent, every object that the selectors match. */
  names: z.array(z.string()).optional(),
  selector: z.string().optional(),
  fieldSelector: z.string().optional(),
  /** The call scales them to this, which may delete a StatefulSet's claims. */
  replicas: z.number().int().nonnegative().optional(),
});

/** The objects that some manifests name. */
const ByManifest = common.extend({
  by: z.literal('manifest'),
  /** Files, folders and URLs. */
  paths: z.array(z.string()).optional(),
  recursive: z.boolean().optional(),
  kustomization: z.string().optional(),
  text: z.string().optional(),
  /** Objects of these types that were once applied, and that the manifests no longer name, are deleted. */
  prune: z.object({ type: ByType.shape.type, selector: z.string().optional() }).optional(),
});

/** Helm's records of a release, and the objects that they list. */
const ByRelease = common.extend({
  by: z.literal('release'),
  name: z.string().regex(/^[a-z\d][a-z\d.-]*$/),
  storage: z.enum(['secrets', 'configmaps']),
  /** The call rolls back to this revision; 0 is the one before the last. */
  rollback: z.number().int().nonnegative().optional(),
});

/** Every object in a namespace, for a call whose objects are known only when it runs. */
const ByNamespace = common.extend({ by: z.literal('namespace') });

export const Selection = z.discriminatedUnion('by', [ByType, ByManifest, ByRelease, ByNamespace]);
export type Selection = z.infer<typeof Selection>;
export type SelectionBy<By extends Selection['by']> = Extract<Selection, { by: By }>;
export type Effect = Selection['effect'];

/**
 * @example
 * { access: { options: ['--context', 'prod'], env: {} },
 *   selections: [{ by: 'type', type: 'deployments.apps', names: ['web'], namespace: 'shop', effect: 'delete' }] }
 */
export const KubernetesTarget = z.object({
  /** Without `--namespace`, which each selection has for itself. */
  access: KubeAccess,
  selections: z.array(Selection).min(1),
});
export type KubernetesTarget = z.infer<typeof KubernetesTarget>;

export function manifestUrls({ selections }: Pick<KubernetesTarget, 'selections'>): string[] {
  return selections
    .flatMap((one) => (one.by === 'manifest' ? [...(one.paths ?? []), one.kustomization ?? ''] : []))
    .filter((path) => /^\w+:\/\//.test(path));
}
