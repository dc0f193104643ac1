import { APP, BACKUP, DATABASE, DESTRUCTIVE_SQL, DISK, OBJECTS, SECRET, type Tool, ZONE } from './tool.ts';

const SITE = 'a site with its deployments, domains and variables';
const STACK = 'every resource of a stack, its databases and disks included';
const LOCAL = /--local\b/;

/** The command lines of application hosts, hosted databases and the tools that deploy whole stacks. */
export const HOSTS: readonly Tool[] = [
  {
    programs: ['heroku'],
    valued: '-a --app -r --remote',
    losses: {
      'apps:destroy|apps:delete|destroy': APP,
      'addons:destroy|addons:remove': 'an add-on with all its data',
      'pg:reset|pg:backups:restore|pg:copy': 'all that a database holds now',
      'pg:backups:delete': BACKUP,
      'pg:psql|psql': { what: 'tables or rows of a database', when: DESTRUCTIVE_SQL },
    },
  },
  {
    programs: ['fly', 'flyctl'],
    valued: '-a --app -c --config -t --access-token',
    losses: {
      destroy: APP,
      'apps|app destroy|delete|remove|rm': APP,
      'volumes|volume|vol|v destroy|delete|remove|rm': DISK,
      'machine|machines|m destroy|remove|rm': 'a machine with the files that are not on a volume',
      'mpg|redis destroy|delete|remove|rm': DATABASE,
      'storage|tigris destroy|delete': OBJECTS,
      'secrets unset': SECRET,
    },
  },
  {
    programs: ['vercel', 'vc'],
    valued: '--scope -S --token -t --cwd --team -T --global-config -Q --local-config -A',
    losses: {
      'remove|rm': 'deployments, or a whole project with its variables',
      'project|projects remove|rm': SITE,
      'env remove|rm': SECRET,
      'domains|domain remove|rm': ZONE,
      'dns remove|rm': 'a DNS record',
      'blob del|delete-store|empty-store': OBJECTS,
      'blob store remove|rm': OBJECTS,
      'integration-resource|ir remove|rm': 'a connected resource, such as a database, with all its data',
    },
  },
  {
    programs: ['netlify', 'ntl', 'netlify-cli'],
    valued: '--auth --filter',
    losses: {
      'sites:delete': SITE,
      'env:unset|env:delete|env:remove': SECRET,
      'env:import': { what: 'every variable of a site', when: /\s(?:-r|--replace-?existing)\b/i },
      'blobs:delete': OBJECTS,
      'api deleteSite': SITE,
      'api deleteDnsZone': ZONE,
    },
  },
  {
    programs: ['railway'],
    valued: '-s --service -e --environment -p --project',
    losses: {
      'delete|rm|remove': 'a project with all its services and volumes',
      'project|service delete|rm|remove': 'services with their volumes',
      'volume|volumes delete|remove|rm': `${DISK}, and its backups`,
      'environment|env delete|remove|rm': 'an environment with its variables and volumes',
    },
  },
  {
    programs: ['supabase'],
    valued: '--workdir --profile --project-ref --output -o --network-id --dns-resolver',
    losses: {
      'projects delete': 'a project with its database, users and stored files',
      'branches delete': 'a branch with its database',
      stop: { what: 'the volumes of the local stack, with its database', when: /--no-backup\b/ },
      'storage rm': OBJECTS,
      'secrets unset': SECRET,
    },
  },
  {
    programs: ['firebase', 'firebase-tools'],
    valued: '--project -P --account --token --config -c',
    losses: {
      'firestore:delete|firestore:bulkdelete': 'the documents of a database',
      'firestore:databases:delete': DATABASE,
      'firestore:backups:delete': BACKUP,
      'database:remove|database:set': 'all the data below a path of a database',
      'hosting:sites:delete': SITE,
      'functions:delete': 'deployed functions',
      'functions:secrets:destroy': SECRET,
    },
  },
  {
    programs: ['wrangler'],
    valued: '-c --config -e --env --cwd --env-file',
    losses: {
      delete: 'a Worker with its secrets and its Durable Objects',
      'd1 delete': DATABASE,
      'd1 execute': {
        what: 'tables or rows of a database',
        when: new RegExp(`^(?=.*--remote\\b).*${DESTRUCTIVE_SQL.source}`, 'is'),
      },
      'kv namespace|key|bulk delete': { what: 'stored keys', unless: LOCAL },
      'kv:namespace|kv:key|kv:bulk delete': { what: 'stored keys', unless: LOCAL },
      'r2 object delete': { what: OBJECTS, unless: LOCAL },
      'r2 bucket delete': 'a bucket with its settings',
      'queues delete|purge': 'the messages in a queue',
      'vectorize delete': 'an index with all its vectors',
      'pages project delete': SITE,
      'secret delete': SECRET,
    },
  },
  {
    programs: ['neon', 'neonctl'],
    valued: '--api-key --project-id --output -o',
    losses: { 'projects|project|branches|branch|databases|database|db delete|reset': DATABASE },
  },
  {
    programs: ['pscale'],
    valued: '--org --format -f --service-token --service-token-id',
    losses: { 'database|db|branch delete|rm': DATABASE, 'backup delete|rm': BACKUP },
  },
  { programs: ['turso'], losses: { 'db|group destroy': DATABASE } },
  { programs: ['atlas'], valued: '--profile -P', losses: { 'clusters|cluster|deployments delete|rm': DATABASE } },
  {
    programs: ['pulumi'],
    valued: '-C --cwd -s --stack --color -v --verbose',
    runsCode: true,
    losses: {
      'destroy|down|dn': STACK,
      'stack rm': { what: 'the record of which resources a stack has', when: /\s(?:-f|--force)\b/ },
    },
  },
  {
    programs: ['cdk', 'aws-cdk', 'cdktf', 'cdktf-cli'],
    valued: '-a --app -c --context --profile -o --output -r --role-arn',
    runsCode: true,
    losses: { destroy: STACK },
  },
  {
    programs: ['serverless', 'sls', 'sst'],
    valued: '-s --stage -r --region -c --config --aws-profile',
    runsCode: true,
    losses: { remove: STACK },
  },
  { programs: ['sam', 'amplify'], losses: { delete: STACK, 'env remove': STACK } },
  { programs: ['azd'], valued: '-C --cwd -e --environment', losses: { down: STACK } },
  {
    programs: ['terragrunt'],
    valued: '--working-dir --terragrunt-working-dir --config --terragrunt-config',
    runsCode: true,
    losses: {
      'destroy|destroy-all': STACK,
      'run|run-all destroy': STACK,
      apply: { what: STACK, when: /\s--?destroy\b/ },
    },
  },
];
