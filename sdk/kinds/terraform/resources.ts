import type { ContainersTarget } from '../../../shared/kinds/containers/target.ts';
import type { DynamoTarget } from '../../../shared/kinds/dynamodb/target.ts';
import type { FilesTarget } from '../../../shared/kinds/files/target.ts';
import type { KubernetesTarget, Selection } from '../../../shared/kinds/kubernetes/target.ts';
import { BucketSetting, type S3Target } from '../../../shared/kinds/s3/target.ts';
import type { VaultKvTarget } from '../../../shared/kinds/vault-kv/target.ts';
import type { Stake } from './plan.ts';
import { inFolder, type Provider, Unreachable } from './providers.ts';
import type { Attributes } from './state.ts';

/** A target for another driver. Those with an equal `place` are one step, whose lists are joined. */
export type Handing = {
  place: unknown;
  /** The attributes of the resource that this driver does not save. */
  leavesOut?: RegExp;
} & (
  | { kind: 'files'; target: FilesTarget }
  | { kind: 's3'; target: S3Target }
  | { kind: 'dynamodb'; target: DynamoTarget }
  | { kind: 'vault-kv'; target: VaultKvTarget }
  | { kind: 'kubernetes'; target: KubernetesTarget }
  | { kind: 'containers'; target: ContainersTarget }
);

type Handler = (stake: Stake, provider: Provider, folder: string) => Handing | undefined;

/** Whether resources of this type exist only in the state. */
export function livesInState(type: string): boolean {
  return /^(?:terraform_data$|null_resource$|random_|tls_|time_)/.test(type);
}

const HOLDS_DATA =
  /(?:^|_)(?:database|db|(?:db|sql|redis|spanner|bigtable|filestore|compute|database|cluster|lightsail)_instance|(?:sql|postgresql|mysql|mariadb|flexible)_server|replication_group|redis_cache|cluster|droplet|virtual_machine|bucket|(?:s3|bucket)_object|blob|storage_(?:account|container|share)|cosmosdb_account|volume|volume_claim|disk|file_system|(?:dynamodb|bigquery|bigtable|keyspaces|timestreamwrite)_table|table_item|dataset|snapshot|backup_vault|secret|key_vault|kms_(?:crypto_)?key|(?:opensearch|elasticsearch)_domain|queue|kinesis_stream|log_group|user_pool|repository|namespace|resource_group|cloudformation_stack)(?:_v\d)?$|^(?:aws_instance|hcloud_server|vault_mount|linode_instance|helm_release|docker_container|postgresql_schema|(?:google|supabase|neon|mongodbatlas)_project|heroku_(?:app|addon))$/;
const HOLDS_NONE = /^aws_ecs_cluster$|^aws_glue_catalog|_(?:iam|policy)_|service_discovery/;

/** Whether a resource holds what applying its configuration again cannot bring back. Judged by its type's name. */
export function holdsData(type: string): boolean {
  return HOLDS_DATA.test(type) && !HOLDS_NONE.test(type);
}

const BUCKET_SETTINGS: Record<string, BucketSetting> = {
  accelerate_configuration: 'accelerate',
  acl: 'acl',
  cors_configuration: 'cors',
  lifecycle_configuration: 'lifecycle',
  logging: 'logging',
  notification: 'notification',
  object_lock_configuration: 'object-lock',
  ownership_controls: 'ownership',
  policy: 'policy',
  public_access_block: 'public-access',
  replication_configuration: 'replication',
  request_payment_configuration: 'request-payment',
  server_side_encryption_configuration: 'encryption',
  versioning: 'versioning',
  website_configuration: 'website',
};

const KUBERNETES_KINDS =
  /^kubernetes_(namespace|config_map|secret|service|service_account|deployment|stateful_set|daemon_?set|job|cron_job|pod|ingress|network_policy|persistent_volume(?:_claim)?|storage_class|(?:cluster_)?role(?:_binding)?|resource_quota|limit_range|horizontal_pod_autoscaler|pod_disruption_budget)(?:_v\d\w*)?$/;

const HANDLERS: [types: RegExp, Handler][] = [
  [/^local_(?:sensitive_)?file$/, file],
  [/^aws_s3_(?:bucket|object)(?:_|$)/, bucket],
  [/^aws_dynamodb_table$/, table],
  [/^vault_(?:generic_secret|kv_secret|kv_secret_v2)$/, secret],
  [KUBERNETES_KINDS, clusterObject],
  [/^kubernetes_manifest$/, manifest],
  [/^helm_release$/, release],
  [/^docker_(?:volume|container)$/, container],
];

/** The driver target that saves a resource, if any. Throws `Unreachable` if a driver fits but cannot reach it. */
export function handingOf(stake: Stake, provider: Provider, folder: string): Handing | undefined {
  return HANDLERS.find(([types]) => types.test(stake.type))?.[1](stake, provider, folder);
}

function optional(attributes: unknown, name: string): string | undefined {
  const value = (attributes as Attributes | undefined)?.[name];
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function text(attributes: unknown, name: string): string {
  const value = optional(attributes, name);
  if (value === undefined) throw new Unreachable(`its ${name} is known only once it is applied`);
  return value;
}

function file({ attributes }: Stake, _: Provider, folder: string): Handing {
  const path = inFolder(folder, text(attributes, 'filename'));
  return { kind: 'files', place: null, target: { paths: [{ path, follow: true }] } };
}

function bucket({ type, action, attributes }: Stake, provider: Provider): Handing | undefined {
  const setting = BUCKET_SETTINGS[type.slice('aws_s3_bucket_'.length)];
  const isObject = type === 'aws_s3_object' || type === 'aws_s3_bucket_object';
  if (!setting && !isObject && type !== 'aws_s3_bucket') return undefined;
  const place = { connection: provider.aws('s3', optional(attributes, 'region')), bucket: text(attributes, 'bucket') };
  // Deleting an object's resource takes all its versions.
  const objects = (prefix: string, pattern?: string): Partial<S3Target> => ({
    ranges: [{ prefix, versions: true, ...(pattern && { filters: [{ include: false, pattern }] }) }],
  });
  if (setting) return { kind: 's3', place, target: { ...place, settings: [setting] } };
  if (isObject) {
    const key = text(attributes, 'key').replace(/^\/+/, '');
    const named = action === 'delete' ? objects(key, '?*') : { objects: [{ key }] };
    return { kind: 's3', place, leavesOut: /^object_lock_/, target: { ...place, ...named } };
  }
  const target = { ...place, settings: BucketSetting.options, ...(action === 'delete' && objects('')) };
  return { kind: 's3', place, target };
}

function table({ action, attributes }: Stake, provider: Provider): Handing {
  const region = optional(attributes, 'region') ?? optional(attributes, 'arn')?.split(':')[3];
  const place = { connection: provider.aws('dynamodb', region), table: text(attributes, 'name') };
  const target: DynamoTarget = { ...place, settings: true, ...(action === 'delete' && { items: true }) };
  return { kind: 'dynamodb', place, leavesOut: /^replica$/, target };
}

function secret({ type, action, attributes, lost }: Stake, provider: Provider, folder: string): Handing {
  if (optional(attributes, 'namespace')) throw new Unreachable('it is in a namespace of its own');
  const path =
    type === 'vault_kv_secret_v2'
      ? `${text(attributes, 'mount')}/${text(attributes, 'name')}`
      : text(attributes, 'path');
  const place = { variables: provider.vault(), cwd: folder, path };
  const erases = action === 'delete' && attributes.delete_all_versions === true;
  return {
    kind: 'vault-kv',
    place,
    target: {
      ...place,
      adds: action !== 'delete',
      ...(action === 'update' && lost.includes('custom_metadata') && { metadata: true }),
      ...(erases && { versions: true, erases, metadata: true }),
    },
  };
}

function inCluster(access: KubernetesTarget['access'], selection: Selection): Handing {
  return { kind: 'kubernetes', place: access, target: { access, selections: [selection] } };
}

function named({ action }: Stake, provider: Provider, type: string, metadata: unknown): Handing {
  const [names, namespace] = [[text(metadata, 'name')], optional(metadata, 'namespace') ?? 'default'];
  const effect = action === 'delete' ? 'delete' : 'change';
  return inCluster(provider.kubernetes(), { by: 'type', type, names, namespace, effect });
}

function clusterObject(stake: Stake, provider: Provider): Handing {
  const type = stake.type.replace(KUBERNETES_KINDS, '$1').replaceAll('_', '');
  return named(stake, provider, type, (stake.attributes.metadata as unknown[] | undefined)?.[0]);
}

function manifest(stake: Stake, provider: Provider): Handing {
  const object = stake.attributes.manifest as Attributes | undefined;
  const type = [text(object, 'kind'), ...text(object, 'apiVersion').split('/').slice(0, -1)].join('.');
  return named(stake, provider, type, object?.metadata);
}

function release({ action, attributes }: Stake, provider: Provider): Handing {
  const [name, namespace] = [text(attributes, 'name'), optional(attributes, 'namespace') ?? 'default'];
  const effect = action === 'delete' ? 'delete' : 'may-delete';
  return inCluster(provider.kubernetes('kubernetes.'), { by: 'release', name, namespace, storage: 'secrets', effect });
}

function container({ type, action, attributes }: Stake, provider: Provider): Handing | undefined {
  if (action !== 'delete') return undefined;
  const [engine, names] = [provider.docker(), [text(attributes, 'name')]];
  const removal = type === 'docker_volume' ? { volumes: names } : { containers: names, anonymous: true };
  return { kind: 'containers', place: engine, target: { engine, removals: [removal] } };
}
