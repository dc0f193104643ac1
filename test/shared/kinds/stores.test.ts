import { describe, expect, it } from 'vitest';
import { ALL_SETTINGS as settings } from '../../../shared/kinds/s3/bucket-settings.ts';
import { CWD, planOn, saved } from '../../support/planner.ts';

const files = {
  'site/index.html': '',
  'report.pdf': '',
  'item.json': '\ufeff{\r\n"id": {"S": "a"}, "list": {"L": []}}',
  '.env': 'export AWS_SECRET_ACCESS_KEY=from-a-file-1\n',
};
const plan = (command: string) => planOn(command, { files, env: { OTHER: 'from-a-variable-1' } });
const targets = (command: string) =>
  plan(command).steps.flatMap(({ kind, target }) => (['s3', 'dynamodb', 'vault-kv'].includes(kind) ? [target] : []));
const stakes = (command: string) => targets(command).map(({ connection, variables, cwd, ...rest }) => rest);

const key = (key: string, more = {}) => ({ bucket: 'b', objects: [{ key, ...more }] });
const range = (prefix: string, more = {}) => ({ bucket: 'b', ranges: [{ prefix, ...more }] });
const item = { table: 't', items: [{ id: { S: 'a' } }] };

it.each([
  'aws s3 rm s3://b --recursive --dryrun',
  'aws s3 cp s3://b/k -',
  'aws --endpoint http://127.0.0.1:1 s3api get-bucket-policy --bucket b',
  'aws s3 rm help',
  'aws dynamodb scan --table-name t',
  `aws dynamodb execute-statement --statement 'select * from t'`,
  'rclone lsf -R r:b',
  'rclone sync -vn site r:b',
  'vault kv get -field=a secret/app',
  'vault kv put -output-curl-string secret/app a=1',
])('`%s` only reads', (command) => {
  expect(plan(command).verdict).toBe('read-only');
});

it.each([
  ['aws s3 rm s3://b/a/k', [key('a/k')]],
  ['aws s3 rm --rec s3://b/logs', [range('logs/')]],
  ['for k in 1 2; do aws s3 rm s3://b/$k; done', [key('1'), key('2')]],
  [
    `aws s3 rm s3://b --recursive --exclude '*' --include=*.log`,
    [
      range('', {
        filters: [
          { include: false, pattern: '*' },
          { include: true, pattern: '*.log' },
        ],
      }),
    ],
  ],
  [`aws s3 rm s3://b --recursive --exclude '[^a]*'`, [range('')]],
  ['aws s3 cp report.pdf s3://b/docs/ --sse --grants read=id=1 full=id=2', [key('docs/report.pdf')]],
  ['aws s3 cp --sse AES256 - s3://b/k', [key('k')]],
  ['aws s3 mv s3://b/old s3://b/new', [key('new'), key('old')]],
  ['aws s3 sync site s3://b/www', [range('www/', { namesIn: `${CWD}/site` })]],
  ['touch site/x; aws s3 sync site s3://b/www', [range('www/')]],
  ['aws s3 sync site s3://b/www --delete', [range('www/')]],
  ['aws s3 rb s3://b --force', [{ ...range(''), settings }]],
  ['aws s3api delete-object --bucket=b --key k --version-id 7', [key('k', { version: '7' })]],
  [`aws s3api delete-objects --bucket b --delete 'Objects=[{Key=a b}],Quiet=true'`, [key('a b')]],
  [
    `aws s3api delete-objects --bucket b --delete "$(aws s3api list-object-versions --bucket b)"`,
    [range('', { versions: true })],
  ],
  [`aws s3api put-object-tagging --cli-input-json '{"Bucket":"b","Key":"k"}'`, [key('k')]],
  ['aws s3api delete-bucket-lifecycle --bucket b', [{ bucket: 'b', settings: ['lifecycle'] }]],
  ['aws s3api put-bucket-policy --bucket b --policy file://p.json', [{ bucket: 'b', settings: ['policy'] }]],
  ['aws dynamodb delete-table --table t', [{ table: 't', items: true, settings: true }]],
  ['aws dynamodb put-item --table-name t --item file://item.json', [item]],
  [`aws dynamodb delete-item --table-name t --key 'id={S=a}'`, [item]],
  [`aws dynamodb batch-write-item --request-items '{"t":[{"DeleteRequest":{"Key":{"id":{"S":"a"}}}}]}'`, [item]],
  [
    `aws dynamodb transact-write-items --transact-items '[{"Update":{"TableName":"t","Key":{"id":{"S":"a"}}}}]'`,
    [item],
  ],
  [`aws dynamodb execute-statement --statement 'DELETE FROM "t" WHERE id = 1'`, [{ table: 't', items: true }]],
  ['rclone purge r:b', [{ ...range('', { versions: true }), settings }]],
  ['rclone --transfers 8 -P delete r:/b//logs/ --min-age 3d', [{ ...key('logs'), ...range('logs/') }]],
  ['rclone copy report.pdf r:b/docs', [key('docs/report.pdf')]],
  ['rclone copy site r:b', [range('', { namesIn: `${CWD}/site` })]],
  ['vault kv put -mount secret /app a=1', [{ path: 'secret/app', adds: true }]],
  [
    'vault kv destroy -versions=1,2 -versions 4 secret/app',
    [{ path: 'secret/app', versions: [1, 2, 4], erases: true }],
  ],
])('`%s` saves what it changes', (command, expected) => {
  expect(stakes(command)).toEqual(expected);
  expect(plan(command)).toMatchObject({ verdict: 'known', gaps: [] });
});

it.each([
  ['aws s3 cp s3://b/a/k site', ['site/k']],
  ['aws s3 sync s3://b site --delete', ['site/...']],
  ['aws s3 mv report.pdf s3://b', ['report.pdf']],
  ['aws s3api get-object --bucket b --key k report.pdf', ['report.pdf']],
  ['rclone sync r:b site --log-file=log', ['log', 'site/...']],
  ['rclone move ./report.pdf :local:site', ['report.pdf/...', 'site/report.pdf']],
])('`%s` saves its local side', (command, paths) => {
  expect(saved(plan(command))).toEqual(paths);
});

it.each([
  ['aws s3 rm --recursive "s3://$(pick)/x"', 'unresolved'],
  ['aws --profile "$(pick)" s3 rm s3://b/k', 'unresolved'],
  ['aws s3 sync site "$(pick)" --delete', 'unresolved'],
  ['aws dynamodb delete-table --cli-input-yaml file://t.yaml', 'unresolved'],
  ['aws dynamodb delete-backup --backup-arn a', 'unsupported'],
  ['rclone purge "$(pick)"', 'unresolved'],
  ['rclone cleanup r:b', 'unsupported'],
  ['vault kv metadata delete "secret/$(pick)"', 'unresolved'],
  ['vault secrets disable secret', 'unsupported'],
])('`%s` is stopped as %s', (command, code) => {
  expect(plan(command).gaps.flatMap((gap) => (gap.blocking ? [gap.code] : []))).toEqual([code]);
});

describe('the way to the server', () => {
  it('is read from options in any place and spelling', () => {
    expect(targets('aws --profile=p s3 --region r rm s3://b/k --endpoint http://127.0.0.1:1')[0].connection).toEqual({
      profile: 'p',
      region: 'r',
      endpoint: 'http://127.0.0.1:1',
    });
    expect(targets(`rclone delete --s3-region r ":s3,endpoint='http://127.0.0.1:1':b"`)[0].connection).toEqual({
      remote: ':s3',
      parameters: { region: 'r', endpoint: 'http://127.0.0.1:1' },
    });
    expect(targets('VAULT_ADDR=a vault kv delete -address=b -ns n secret/x')[0].variables).toEqual({
      VAULT_ADDR: 'b',
      VAULT_NAMESPACE: 'n',
    });
  });

  it.each([
    ['AWS_SECRET_ACCESS_KEY=$OTHER', { variable: 'OTHER' }],
    ['. ./.env;', { variable: 'AWS_SECRET_ACCESS_KEY', file: `${CWD}/.env` }],
    ['AWS_SECRET_ACCESS_KEY=written', { password: 'written' }],
  ])('holds a secret from `%s` as %j', (start, kept) => {
    const command = `${start} aws s3 rm s3://b/k`;
    expect(targets(command)[0].connection).toMatchObject({ variables: { AWS_SECRET_ACCESS_KEY: kept } });
    expect(JSON.stringify(plan(command).steps)).not.toContain('from-a-');
  });
});

const lifecycle = (rule) =>
  `aws s3api put-bucket-lifecycle-configuration --bucket b --lifecycle-configuration '{"Rules":[{${rule}}]}'`;
const life = (on) =>
  `aws dynamodb update-time-to-live --table-name t --time-to-live-specification Enabled=${on},AttributeName=a`;

it.each([
  [lifecycle('"Expiration":{"Days":1}'), ['lifecycle rules of b delete later']],
  [lifecycle('"NoncurrentVersionExpiration":{"NoncurrentDays":1}'), ['lifecycle rules of b delete later']],
  [lifecycle('"Transitions":[]'), []],
  [life(true), ['time to live of t deletes later']],
  [life(false), []],
])('names what %s deletes later', (command, named) => {
  expect(plan(command).gaps).toMatchObject(
    named.map((text) => ({ message: expect.stringContaining(text), blocking: false })),
  );
});
