import { describe, expect, it } from 'vitest';
import { sortOut } from '../../../../sdk/kinds/terraform/hand-over.ts';
import { addsExpiry, lostAttributes } from '../../../../sdk/kinds/terraform/losses.ts';
import { COMPUTED, type Stake } from '../../../../sdk/kinds/terraform/plan.ts';
import { DynamoTarget } from '../../../../shared/kinds/dynamodb/target.ts';
import { KubernetesTarget } from '../../../../shared/kinds/kubernetes/target.ts';
import { CWD, planOn } from '../../../support/planner.ts';

const machine = { files: { 'main.tf': '', 'infra/main.tf': '' } };
const targetOf = (command: string) => planOn(command, machine).steps.find(({ kind }) => kind === 'terraform')?.target;

describe('the rule for OpenTofu and Terraform', () => {
  it.each([
    [
      'tofu -chdir=infra apply --target a.b -var=x=1',
      { folder: `${CWD}/infra`, rollout: { options: ['-target=a.b', '-var=x=1'] } },
    ],
    ['TF_CLI_ARGS_apply=-destroy terraform apply', { rollout: { destroy: true } }],
    ['terraform apply -lock-timeout 5s saved', { rollout: { file: 'saved' } }],
    ['tofu plan -destroy -target=a.b -out=p && tofu apply p', { rollout: { destroy: true, options: ['-target=a.b'] } }],
    ['sed -i s/a/b/ main.tf && tofu apply', { rollout: { blind: expect.stringContaining('main.tf') } }],
    ['tofu workspace select prod && tofu state rm a.b', { workspace: 'prod' }],
  ])('%s', (command, target) => {
    expect(targetOf(command)).toMatchObject(target);
  });

  it.each(['cp old terraform.tfstate && tofu apply', 'tofu init -backend-config=prod; tofu apply', 'tofu destroy'])(
    'has a blocking gap for %s until the resources are looked at',
    (command) => {
      expect(planOn(command, machine).gaps.some(({ blocking }) => blocking)).toBe(true);
    },
  );
});

describe('an update in place', () => {
  const policy = (...actions) => JSON.stringify({ Statement: actions.map((Action) => ({ Action })) });
  const rule = (id, days) => ({ id, days, prefix: '' });

  it.each([
    ['removes a tag', { a: '1', b: '2' }, { a: '1' }],
    ['removes a block', [rule('a', 1), rule('b', 2)], [rule('b', 3)]],
    ['removes a statement of a policy', policy('get', 'put'), policy('put')],
    ['unsets a value', 'https://hooks.test', null],
    ['empties a block', [{ variables: { A: '1' } }], [{ variables: null }]],
    ['overwrites what was set by hand', 512, 128, 128],
    ['overwrites a member that was set by hand', [rule('a', 90)], [rule('a', 1)], [rule('a', 1)]],
  ])('loses an attribute when it %s', (_, before, after, recorded = before) => {
    expect(lostAttributes({ x: before, y: 1 }, { x: after, y: 1 }, {}, { x: recorded })).toEqual(['x']);
  });

  it.each([
    ['adds a tag', { a: '1' }, { a: '1', b: '2' }],
    ['adds a block before the others', [rule('b', 2)], [rule('a', 1), rule('b', 2)]],
    ['changes a value that the state records', [rule('a', 1)], [rule('a', 2)]],
    ['only spells a policy otherwise', policy('get', 'put'), ` ${policy('put', 'get')}`],
    ['unsets what was never set', [{ on: false, name: '' }], []],
    ['leaves it to the provider', '2026-01-01', undefined, true],
  ])('loses nothing when it %s', (_, before, after, unknown = false) => {
    expect(lostAttributes({ x: before }, { x: after }, { x: unknown }, { x: before })).toEqual([]);
  });
});

it.each([
  ['aws_s3_bucket_lifecycle_configuration', null, { rule: [{ expiration: [{ days: 1 }] }] }, true],
  ['aws_s3_bucket_lifecycle_configuration', null, { rule: [{ expiration: [] }] }, false],
  ['aws_dynamodb_table', { ttl: [{ enabled: false }] }, { ttl: [{ enabled: true }] }, true],
  ['aws_dynamodb_table', null, { ttl: [{ enabled: true }] }, false],
])('whether %s from %j to %j expires present data is %s', (type, before, after, expires) => {
  expect(addsExpiry(type, { before, after })).toBe(expires);
});

describe('the resources of a plan', () => {
  const sort = (...stakes: [string, Stake['attributes'], Stake['provider']?][]) =>
    sortOut(
      stakes.map(([type, attributes, provider = {}]) => ({
        address: `${type}.a`,
        type,
        action: 'delete',
        attributes,
        lost: [],
        provider,
      })),
      'tofu',
      { folder: '/app', variables: {}, env: { HOME: '/h' } },
    );

  it("become targets with their provider's settings, one for each cluster", () => {
    const { steps, gaps } = sort(
      ['aws_dynamodb_table', { name: 'orders', arn: 'arn:aws:dynamodb:eu-west-1:1:table/orders' }, { profile: 'prod' }],
      ['kubernetes_config_map_v1', { metadata: [{ name: 'c', namespace: 'shop' }] }, { config_path: '~/kc' }],
      ['helm_release', { name: 'web' }, { kubernetes: { config_path: '/h/kc' } }],
    );
    expect([steps.length, gaps]).toEqual([2, []]);
    expect(DynamoTarget.parse(steps[0].target)).toMatchObject({
      connection: { profile: 'prod', region: 'eu-west-1' },
      items: true,
    });
    expect(KubernetesTarget.parse(steps[1].target)).toMatchObject({
      access: { options: ['--kubeconfig', '/h/kc'] },
      selections: [
        { type: 'configmap', names: ['c'], namespace: 'shop' },
        { by: 'release', name: 'web' },
      ],
    });
  });

  it.each([
    ['aws_db_instance', {}, true],
    ['google_sql_database_instance', {}, true],
    ['azurerm_postgresql_flexible_server', {}, true],
    ['aws_s3_bucket', { profile: COMPUTED }, true],
    ['aws_s3_bucket', { 'assume_role.role_arn': 'r' }, true],
    ['aws_db_subnet_group', {}, false],
    ['aws_route_table', {}, false],
  ])('%s with %o is a gap that blocks: %s', (type, provider, blocking) => {
    expect(sort([type, { bucket: 'b' }, provider])).toMatchObject({ steps: [], saved: [], gaps: [{ blocking }] });
  });
});
