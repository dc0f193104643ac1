import {
  BACKUP,
  CLUSTER,
  DATABASE,
  DESTRUCTIVE_SQL,
  DISK,
  IMAGES,
  MACHINE,
  OBJECTS,
  RESOURCE,
  SECRET,
  type Tool,
  ZONE,
} from './tool.ts';

const aws: Tool = {
  programs: ['aws'],
  valued: `--profile --region --endpoint-url --ca-bundle --output --query --color --cli-read-timeout
    --cli-connect-timeout --cli-binary-format`,
  losses: {
    // These services have drivers.
    's3|s3api|dynamodb': null,
    // These deletions are routine work.
    'sqs delete-message|delete-message-batch': null,
    '* delete-tags': null,
    'rds|docdb|neptune delete-db-instance|delete-db-cluster': {
      what: `${DATABASE} and its automatic backups`,
      unless: /--final-db-snapshot-identifier\b/,
    },
    'rds-data execute-statement': { what: 'tables or rows of a database', when: DESTRUCTIVE_SQL },
    'redshift delete-cluster': { what: DATABASE, unless: /--final-cluster-snapshot-identifier\b/ },
    'elasticache|memorydb delete-cache-cluster|delete-replication-group|delete-serverless-cache|delete-cluster':
      'a cache with all its keys',
    'opensearch|es delete-domain|delete-elasticsearch-domain': 'a search domain with all its indexes',
    '* delete-*snapshot|delete-*backup|delete-recovery-point|delete-backup-vault|deregister-image': BACKUP,
    'ec2 terminate-instances': MACHINE,
    'ec2 delete-volume': DISK,
    'ec2 release-address': 'the claim to a public address, which another customer may then get',
    'autoscaling delete-auto-scaling-group|terminate-instance-in-auto-scaling-group': MACHINE,
    'lightsail delete-instance': MACHINE,
    'efs|fsx delete-file-system': 'a file system with all its files',
    'cloudformation delete-stack|delete-stack-instances': 'every resource of a stack, its databases and disks included',
    'cloudformation delete-change-set': null,
    'elasticbeanstalk terminate-environment|rebuild-environment': 'an environment with its machines and its database',
    'eks|ecs|kafka delete-cluster': CLUSTER,
    'ecr delete-repository|batch-delete-image': IMAGES,
    'lambda delete-function': 'a function with its code, versions and variables',
    'route53 delete-hosted-zone': ZONE,
    'route53 change-resource-record-sets': { what: 'DNS records', when: /\bAction"?\s*[:=]\s*"?DELETE\b/ },
    'secretsmanager delete-secret': { what: SECRET, when: /--force-delete-without-recovery\b/ },
    'ssm delete-parameter|delete-parameters': 'the values of parameters, with their history',
    'kms schedule-key-deletion': 'a key after its waiting period, and with it all that it encrypts',
    'sqs delete-queue|purge-queue': 'the messages in a queue',
    'kinesis delete-stream': 'the records in a stream',
    'logs delete-log-group|delete-log-stream': 'stored logs',
    'cognito-idp delete-user-pool|admin-delete-user': 'user accounts with their passwords',
    'organizations close-account': 'an account with all that is in it',
    '* delete-*|batch-delete-*|terminate-*': RESOURCE,
  },
};

const gcloud: Tool = {
  programs: ['gcloud'],
  valued: `--project --account --configuration --billing-project --format --verbosity --impersonate-service-account
    --access-token-file --flags-file --region --zone --location`,
  channels: ['alpha', 'beta', 'preview'],
  losses: {
    'config|auth|components|help|topic': null,
    'projects delete': 'a project with every resource in it',
    'sql|spanner|bigtable|alloydb|firestore instances|databases|clusters|tables delete': DATABASE,
    'sql backups restore': 'all that a database holds now',
    'firestore bulk-delete': 'the documents of a database',
    'redis|memcache instances|clusters delete': 'a cache with all its keys',
    '* backups|snapshots delete': BACKUP,
    'compute instances delete': MACHINE,
    'compute disks delete': DISK,
    'filestore instances delete': 'a file system with all its files',
    'container clusters delete': CLUSTER,
    'artifacts|container repositories|images delete': IMAGES,
    'storage rm': OBJECTS,
    'storage rsync': { what: 'the stored objects that the source lacks', when: /--delete-unmatched-destination/ },
    'secrets delete': SECRET,
    'secrets versions destroy': SECRET,
    'kms keys versions destroy': 'a key after its waiting period, and with it all that it encrypts',
    'dns managed-zones delete': ZONE,
    'pubsub subscriptions delete': 'the messages that wait in a subscription',
    'deployment-manager|infra-manager deployments delete': 'every resource of a deployment',
    '** delete': RESOURCE,
  },
};

const az: Tool = {
  programs: ['az'],
  valued: '--subscription --output -o --query',
  losses: {
    'config|cache|extension|account|alias|find': null,
    'group delete': 'a resource group with every resource in it',
    'deployment group create': {
      what: 'every resource of the group that the template lacks',
      when: /--mode[ =]complete\b/i,
      unless: /--what-if\b|\s-w\b/,
    },
    'sql db|server|mi|midb delete': DATABASE,
    'postgres|mysql|mariadb server|flexible-server|db delete': DATABASE,
    'postgres|mysql flexible-server db delete': DATABASE,
    'cosmosdb delete': DATABASE,
    'cosmosdb * database|container|collection|keyspace delete': DATABASE,
    'redis delete|flush': 'the keys of a cache',
    'vm|vmss delete|reimage': MACHINE,
    'disk delete': DISK,
    'snapshot delete': BACKUP,
    'aks delete': CLUSTER,
    'acr delete': IMAGES,
    'acr repository delete': IMAGES,
    'storage account delete': 'a storage account with all its blobs, files, queues and tables',
    'storage container|blob|share|file|fs delete|delete-batch': OBJECTS,
    'storage remove': OBJECTS,
    'keyvault purge': 'a vault with all its keys and secrets',
    'keyvault secret|key|certificate purge': SECRET,
    'network dns zone delete': ZONE,
    '** delete': RESOURCE,
  },
};

const doctl: Tool = {
  programs: ['doctl'],
  valued: '--access-token -t --api-url -u --config -c --context --output -o',
  losses: {
    'auth|help': null,
    'compute droplet|d delete|del|d|rm|rebuild|restore': MACHINE,
    'compute volume delete|d|rm': DISK,
    'compute snapshot|image delete|d|rm': BACKUP,
    'compute domain delete|d|rm': ZONE,
    'databases|database|db|dbs delete|rm': DATABASE,
    'databases|database|db|dbs db delete|rm': DATABASE,
    'kubernetes|k8s|kube|k cluster|clusters|c delete|d|rm': CLUSTER,
    'registry repository delete-manifest|delete-tag': IMAGES,
    '** delete': RESOURCE,
  },
};

/** The command lines of the large clouds. */
export const PROVIDERS: readonly Tool[] = [
  aws,
  gcloud,
  az,
  doctl,
  {
    programs: ['gsutil'],
    valued: '-o -h -u -i',
    losses: {
      'rm|del|delete|remove': OBJECTS,
      rsync: {
        what: 'what the source lacks at the destination',
        when: /\s-[a-z]*d/i,
        unless: /\s-[a-zA-Z]*n[a-zA-Z]*\s/,
      },
    },
  },
  {
    programs: ['bq'],
    valued: '--project_id --dataset_id --location --format',
    losses: {
      'rm|truncate': 'a table or a dataset with all its rows',
      query: { what: 'tables or rows of a dataset', when: DESTRUCTIVE_SQL },
      load: { what: 'the rows that a table holds now', when: /--replace(?!=false)/ },
    },
  },
  {
    programs: ['azcopy'],
    losses: {
      'remove|rm': OBJECTS,
      sync: { what: 'what the source lacks at the destination', when: /--delete-destination[ =]true/i },
    },
  },
  { programs: ['eksctl'], valued: '--profile --region -v --color', losses: { 'delete cluster': CLUSTER } },
  {
    programs: ['hcloud'],
    valued: '--context --config --endpoint',
    losses: { 'server delete|rebuild': MACHINE, 'volume delete': DISK, 'image delete': BACKUP },
  },
];
