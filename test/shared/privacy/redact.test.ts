import { expect, test } from 'vitest';
import { Redactor } from '../../../shared/privacy/redact.ts';
import { seeded } from '../../support/random.ts';

// Put together here, so that no scanner takes this file for a leak.
const filler = 'a1B2c3D4'.repeat(5);
const pem = (lines: string[], gap: string) =>
  ['-----BEGIN RSA PRIVATE', ' KEY-----', gap, lines.join(gap), gap, '-----END RSA PRIVATE KEY-----'].join('');

/** The secrets are between « and ». */
const SECRETS = [
  ...['ghp_', 'github_pat_', 'glpat-', 'sk-ant-', 'sk_live_', 'xoxb-', 'npm_', 'AIza'].map(
    (start) => `x «${start}${filler}»`,
  ),
  `aws «AKIA${'A2'.repeat(8)}»`,
  `echo «eyJ${filler}.eyJ${filler}.${filler}» | cut -d. -f2`,
  'psql postgres://app:«hunter2»@db/app',
  ...['123/x', '123?x', '123#x', 'p@ss/word', '@home', 'a@b@c@d@e@f@g', "it's"].map(
    (password) => `psql "postgres://u:«${password}»@h/db?user=me@corp"`,
  ),
  'redis://:«1/x»@cache https://me:«123456/x»@example.com/@scope/a http://me:«123/x»@search:9200/_doc',
  `pip install -i https://aws:«${filler.repeat(40)}»@example.com/simple a`,
  'curl http://ada:«123/x»@example.com/a',
  'psql postgres://u:«abc»@h/db;me@there',
  "redis-cli -u 'redis://:«p/ss@w$rd»@cache:6379'",
  `git clone https://«${filler}»@example.com/a.git`,
  "curl 'https://example.com/a?page=2&access_token=«abc»&sig=«0123456789»'",
  'curl -H "Authorization: Bearer «abc.def»" -H \'X-Api-Key:«k»\' example.com',
  "curl -H 'Cookie: «sid=abc; theme=dark»' -b «a=b» example.com",
  "curl -su admin:«hunter2» example.com; curl --user 'admin:«two words»' example.com",
  'deploy --password «hunter2» --token=«abc» --client-secret "«a b»" --verbose',
  "mysql -e 'select 1; select 2' \\\n -p«hunter2» app && mkdir -pv a",
  'deploy --client-secret \\\n  «abc» --password\t«def» --token \\\n  --verbose',
  'curl -u \\\r\n  admin:«hunter2» -H Authorization:«abc» example.com',
  'npm config set //example.com/:_authToken «abc»',
  'echo "«hunter2»" | docker login -u me --password-stdin',
  'redis-cli -a «hunter2» ping',
  'redis-cli -u redis://«hunter2»@cache auth bo «abc»; redis-cli config set requirepass «def»',
  "redis-cli <<END\nAUTH «hunter2»\nDEL a\nEND\nprintf 'auth bo «abc»\\nDEL a' | redis-cli",
  "redis-cli acl setuser bo on '>«hunter2»' +@all",
  'echo "db:5432:*:app:«hunter2»" >>~/.pgpass',
  "mysqladmin -u root password «abc»; mysql -Bp«def» -e \"SET PASSWORD FOR bo@'%' = '«ghi»'\"",
  'mongosh --eval \'db.auth("bo", "«hunter2»")\'',
  'P=«hunter2»; Q=1; mysql -p$P',
  'sshpass -p «hunter2» ssh -p 22 host',
  'docker login -u me -p «hunter2»',
  'aws configure set aws_secret_access_key «abc»',
  'vault kv put -mount=secret app stripe=«abc» db="«def»"',
  `PGPASSWORD=«postgres» psql -U postgres; export AWS_SECRET_ACCESS_KEY=«/${filler}»`,
  "MYSQL_PWD='«it'\\''s; $ecret»' mysql",
  'DEBUG=1\r\nSTRIPE_KEY=«abc»\r\nSECRET_KEY_BASE = «def»\r\n',
  "printf 'TOKEN=«abc»\\nPORT=1\\n'",
  "sed -i 's/^API_KEY=«old»/API_KEY=«new»/g' .env",
  '{"user":"me","password":"«a\\"b»","apiKey": "«c»"}',
  'curl -d "{\\"password\\":\\"«hunter2»\\"}" example.com',
  'db:\n  password: «hunter2»\n  host: db',
  '<password>«hunter2»</password>',
  "ALTER USER app WITH PASSWORD '«hunter2»'; CREATE USER b IDENTIFIED WITH plugin BY '«x y»'",
  pem([`«${filler}»`, `«${filler}+/»`, '«Ab==»'], '\n'),
  pem([`«${filler}»`, '«Ab==»'], '\\n'),
];

test.for(SECRETS)('hides %j', (marked) => {
  const text = marked.replace(/[«»]/g, '');
  const redactor = new Redactor();
  const hidden = redactor.hide(text);
  const skeleton = (of: string) => of.replace(/«[^»]*»/g, (secret) => secret.replace(/[^\s'"\\$;?]+/g, '#'));
  expect(hidden.replace(/UNREGRET_SECRET_\d+_/g, '#').replaceAll('#', '')).toBe(skeleton(marked).replaceAll('#', ''));
  expect(redactor.reveal(hidden)).toBe(text);
  expect(new Redactor().mask(text)).toBe(marked.replace(/«[^»]*»/g, '***'));
});

test.for([
  'curl -H "Authorization: Bearer $TOKEN" -u "me:${PASSWORD}" "https://me:$pw@example.com"',
  'TOKEN=$(cat ~/.token) API_KEY="$(pass show key)" deploy --token "$1"',
  'mkdir -p a && ssh -p 22 host && docker run -p 80:80 -u 1:1 image && mysql -p app',
  'git checkout 3f786850e387550fdab836ed7e6dc881de23001b',
  'PWD=/srv OLDPWD=/ TOKEN_FILE=token.txt SSH_KEY=~/.ssh/id USE_AUTH=true max_tokens=100',
  'TOKEN= rm -rf build; grep "password=" a "b"; sort --key 2 a',
  'docker login --password-stdin registry; psql --no-password app',
  'scp a secret:folder; curl http://localhost:8080/users/me@example.com',
  'psql postgres://db:5432/app?user=me@corp; curl http://[::1]:8080/me@a; psql postgres://me:@db/app',
  "printf 'DB=postgres://db:5432/app\\nMAIL=me@example.com'",
  'pip install git+ssh://git@host:22/a.git@v1; skopeo inspect docker://registry:5000/a@sha256:1f',
  "find / -name mysql -print; alias pwd='pwd -P'",
  'token = os.remove("a")',
  'rm -rf task-runner-with-a-rather-long-name sk-learn-notes-and-other-things',
])('leaves alone %j', (text) => {
  expect([new Redactor().hide(text), new Redactor().mask(text)]).toEqual([text, text]);
});

test('the secrets of the environment are hidden wherever they appear, under one placeholder', () => {
  const redactor = new Redactor({ DEPLOY_TOKEN: 'hunter2', PWD: '/srv/app', PGPASSWORD: 'postgres', EMPTY_TOKEN: '' });
  expect(redactor.hide(['echo hunter2 >/srv/app/xhunter2', 'psql postgres://db'])).toEqual([
    'echo UNREGRET_SECRET_1_ >/srv/app/xUNREGRET_SECRET_1_',
    'psql postgres://db',
  ]);
});

test('a secret name hides its value in facts and arguments, and in the texts before them', () => {
  const request = {
    call: { input: { note: 'use abc12345', credentials: { pin: 1234, list: ['x'] }, count: 7 } },
    facts: [
      { kind: 'env', name: 'API_TOKEN', value: 'abc12345' },
      { kind: 'env', name: 'HOME', value: '/home/me' },
      { kind: 'env', name: 'DB_PASSWORD', value: null },
    ],
  };
  const redactor = new Redactor();
  const hidden = redactor.hide(request);
  expect(hidden.call.input).toEqual({
    note: 'use UNREGRET_SECRET_1_',
    credentials: { pin: 'UNREGRET_SECRET_2_', list: ['UNREGRET_SECRET_3_'] },
    count: 7,
  });
  expect(hidden.facts.map(({ value }) => value)).toEqual(['UNREGRET_SECRET_1_', '/home/me', null]);
  expect(redactor.reveal(hidden)).toEqual(request);
});

test('a list of arguments hides the value after a secret option', () => {
  const redactor = new Redactor();
  const args = ['--password', 'two words', '--token', '--verbose', 'app'];
  const hidden = redactor.hide(args);
  expect(hidden).toEqual(args.with(1, 'UNREGRET_SECRET_1_ UNREGRET_SECRET_2_'));
  expect(redactor.reveal(hidden)).toEqual(args);
});

test('a fact repeats its question as the planner spelled it', () => {
  const redactor = new Redactor();
  expect(redactor.hide('TOKEN=abc; cp a /srv/$TOKEN')).toBe('TOKEN=UNREGRET_SECRET_1_; cp a /srv/$TOKEN');
  const question = { kind: 'path', path: '/srv/UNREGRET_SECRET_1_' };
  expect(redactor.reveal(question).path).toBe('/srv/abc');
  expect(redactor.hide(redactor.reveal(question))).toEqual(question);
});

test('any text comes back, and no placeholder stands for shell syntax', () => {
  const pieces = ['UNREGRET_SECRET_1_', 'UNREGRET_SECRET_', '2_', 'password=', '--token ', 'mysql -p', '://a:', '@'];
  const alphabet = [...pieces, 'abc12345', '$A', '${', '$(', ...' \n\'"`\\;&|)}#'];
  const random = seeded(1);
  for (let round = 0; round < 2000; round++) {
    const text = Array.from({ length: 12 }, () => random.pick(alphabet)).join('');
    const redactor = new Redactor();
    const hidden = redactor.hide(text);
    expect(redactor.reveal(hidden)).toBe(text);
    const syntax = (of: string) => of.replace(/[^\s'"`\\$;&|<>()]/g, '');
    expect(syntax(hidden)).toBe(syntax(text));
  }
});
