import { describe, expect, test } from 'vitest';
import { Bounds } from '../../../shared/planner/bounds.ts';
import { stepsFor } from '../../../shared/planner/organisation-rules/apply.ts';
import { Inquiry } from '../../../shared/shell/inquiry.ts';

const CWD = '/home/dev/app';
const ENV = {
  HOME: '/home/dev',
  DB: 'postgres://ada:s3cretPw9@db.example.com:5433/shop',
  API: 'https://api.example.com',
  TOKEN: 'tok4Zq81LmXw93kd',
  OTHER_TOKEN: 'unrelated9Secret1',
  SHOP_URL: 'https://shop.example.com',
  SHOP_TOKEN: 'shop4Zq81LmXw93kd',
};
const FACTS = [
  { kind: 'workspace', value: { root: CWD, protect: [] } },
  ...'KUBECONFIG DOCKER_HOST DOCKER_CONTEXT CONTAINER_HOST CONTAINER_CONNECTION'
    .split(' ')
    .map((name) => ({ kind: 'env', name, value: null })),
  ...Object.entries(ENV).map(([name, value]) => ({ kind: 'env', name, value })),
];

/** Why the step is refused for this call. A list of words stands for the step that the built-in rules give for it. */
function refusal(command: string, step) {
  const inquiry = new Inquiry(FACTS);
  const found = Array.isArray(step) && stepsFor({ kind: 'like', command: step, reason: 'r' }, { cwd: CWD, inquiry });
  if (typeof found === 'string') throw new Error(found);
  const bounds = new Bounds({ tool: 'shell', input: { command }, cwd: CWD }, ENV, FACTS);
  return bounds.refuseStep(found ? found.steps[0] : { tier: 2, reason: 'r', ...step });
}

const DELETE = ['-c', 'DELETE FROM orders WHERE id = 7'];
const curl = (url: string, ...more: string[]) => ['curl', '-X', 'DELETE', ...more, url];
const bearer = (token: string) => ['-H', `Authorization: Bearer ${token}`];
const sql = (connection: object, effects = [{ does: 'anything' }]) => ({
  kind: 'sql',
  target: {
    connection: { engine: 'postgres', settings: { host: 'db.example.com', port: '5433' }, ...connection },
    effects,
  },
});

describe('a typed step is accepted', () => {
  test.each([
    ['tool --db "$DB" purge 7', ['psql', '${DB}', ...DELETE]],
    [`tool --db ${ENV.DB} --docs https://docs.example.com`, ['psql', ENV.DB, ...DELETE]],
    ['tool --host db.example.com --port 5433', ['psql', '-h', 'db.example.com', '-p', '5433', 'shop', ...DELETE]],
    ['tool -h db.example.com -u ada', ['mysql', '-h', 'db.example.com', '-u', 'ada', 'shop', '-e', 'DROP TABLE a']],
    ['tool purge', ['sqlite3', '~/.tool/notes.db', 'DELETE FROM notes']],
    ['tool rm 7 --server $API --token $TOKEN', curl('${API}/items/7', ...bearer('${TOKEN}'))],
    ['shopctl rm 7', curl('${SHOP_URL}/items/7', ...bearer('${SHOP_TOKEN}'))],
    ['tool flush redis://cache.example.com:6380', ['redis-cli', '-u', 'redis://cache.example.com:6380', 'del', 'a']],
    ['tool mongodb://m.example.com/a', ['mongosh', 'mongodb://m.example.com/a', '--eval', 'db.b.deleteMany({c: 1})']],
    ['tool imaps://mail.example.com', ['curl', 'imaps://mail.example.com/INBOX', '-X', 'EXPUNGE']],
    ['tool unpublish s3://assets/v1', ['aws', 's3', 'rm', '--recursive', 's3://assets/v1/']],
    ['tool drop orders', ['aws', 'dynamodb', 'delete-table', '--table-name', 'orders']],
    ['tool retire web', ['kubectl', 'delete', 'deployment', 'web']],
    ['tool reset pgdata', ['docker', 'volume', 'rm', 'pgdata']],
    ['tool rotate secret/app', ['vault', 'kv', 'delete', 'secret/app']],
    ['tool unschedule', ['crontab', '-r']],
    ['tool squash', ['git', 'branch', '-D', 'old']],
    ['tool publish origin', ['git', 'push', '--force', 'origin', 'main']],
    ['tool prune', ['pip', 'uninstall', '-y', 'six']],
    ['tool forget infra', { kind: 'terraform', target: { program: 'tofu', folder: `${CWD}/infra`, variables: {} } }],
    ['sudo tool unschedule', { kind: 'crontab', target: {}, door: [{ via: 'sudo' }] }],
  ])('for %s', (command, step) => expect(refusal(command, step)).toBeUndefined());
});

describe('a typed step is refused', () => {
  const http = (access: object, url = `${ENV.API}/items/7`) => ({
    kind: 'http',
    target: { method: 'DELETE', url, access },
  });
  const [withDb, withApi] = ['tool --db "$DB"', 'tool $API --token $TOKEN'];
  test.each([
    ['a host', 'tool purge 7', ['psql', '${DB}', ...DELETE]],
    ['a host', withDb, sql({ settings: { host: 'db.example.com', port: '5432' } })],
    ['a host', withDb, sql({ settings: { host: 'db.example.com' } })],
    ['a host', withDb, sql({ settings: { host: 'db.example.com,other.example.com', port: '5433' } })],
    ['a host', withApi, sql({ settings: { host: 'api.example.com', port: '443' } })],
    ['a host', withApi, curl('http://api.example.com/items/7')],
    ['a host', 'tool deploy.sh --token $TOKEN', curl('https://deploy.sh/items/7')],
    ['a host', 'tool https://api.example.com@other.example.com', curl('${API}/items/7')],
    ['a host', 'tool imaps://mail.example.com', ['curl', 'imap://mail.example.com/INBOX', '-X', 'EXPUNGE']],
    ['a credential', withApi, curl('${API}/items/7', ...bearer('${OTHER_TOKEN}'))],
    ['a credential', withApi, curl('${API}/items/7', ...bearer('guessed9Secret12'))],
    ['a credential', `${withApi} https://b.example.com`, curl('https://b.example.com/a/7', ...bearer('${TOKEN}'))],
    ['a credential', 'shopctl rm $API', curl('${API}/items/7', ...bearer('${SHOP_TOKEN}'))],
    ['a credential', withDb, sql({ login: { file: '/home/dev/.ssh/id_rsa' } })],
    ['a user', withDb, sql({ settings: { host: 'db.example.com', port: '5433', user: 'root' } })],
    ['a resource', 'tool unpublish', ['aws', 's3', 'rm', 's3://assets/a']],
    ['a resource', 'tool retire web', ['kubectl', 'delete', 'secret', 'keys']],
    ['a resource', 'tool rotate', ['vault', 'kv', 'delete', 'secret/app']],
    ['settings', withDb, sql({ database: 'host=other.example.com' })],
    ['settings', withDb, sql({ settings: { host: 'db.example.com', port: '5433', hostaddr: '192.0.2.1' } })],
    ['settings', withApi, http({ transport: [{ option: 'proxy', value: 'http://other.example.com' }] })],
    ['settings', withApi, http({ headers: ['X-HTTP-Method-Override: DELETE'] })],
    ['settings', 'tool a', { kind: 's3', target: { connection: { region: 'other.example.com/' }, bucket: 'a' } }],
    ['settings', 'tool a', { kind: 'packages', target: { manager: 'pip', programs: [`${CWD}/a`], options: [] } }],
    [
      'settings',
      'tool ext::a',
      { kind: 'git-remote', target: { repository: { cwd: CWD }, remote: 'ext::a', refs: [] } },
    ],
    [
      'settings',
      'tool a',
      {
        kind: 'containers',
        target: {
          engine: { client: 'docker', options: [], env: { DOCKER_HOST: 'tcp://b' } },
          removals: [{ volumes: ['a'] }],
        },
      },
    ],
    ['another request', withApi, http({}, `${ENV.API}/items/7?_method=DELETE`)],
    ['no plain literal', withDb, sql({}, [{ does: 'insert', table: ['a'], rows: [['1); DROP TABLE a; --']] }])],
    ['credentials that the call does not name', 'tool', ['sqlite3', '~/.aws/cache.db', 'DELETE FROM a']],
    ['through sudo', 'tool unschedule', { kind: 'crontab', target: {}, door: [{ via: 'sudo' }] }],
    ['through sudo', 'ssh a tool', { kind: 'crontab', target: {}, door: [{ via: 'ssh', host: 'b', options: [] }] }],
    ['does not name', 'sudo tool', { kind: 'files', target: { paths: [{ path: '/etc' }] }, door: [{ via: 'sudo' }] }],
    ['not valid', withDb, { kind: 'sql', target: {} }],
    ['its kind is none of', 'tool', { kind: 'constructor', target: {} }],
    [
      'runs code',
      'tool mongodb://m',
      {
        kind: 'mongodb',
        target: {
          connection: { hosts: ['m'], options: {} },
          effects: [{ does: 'delete', filter: { fields: [['$where', 'sleep(9)']] } }],
        },
      },
    ],
  ])('for %s, before %s', (why, command, step) => expect(refusal(command, step)).toContain(why));
});
