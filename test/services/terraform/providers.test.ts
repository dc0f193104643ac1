import path from 'node:path';
import {
  GetBucketTaggingCommand,
  GetObjectCommand,
  PutBucketTaggingCommand,
  PutObjectCommand,
} from '@aws-sdk/client-s3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startMinio } from '../../support/minio.ts';
import { needs } from '../../support/programs.ts';
import { startVault } from '../../support/stores.ts';
import { deploy, tofu } from '../../support/terraform.ts';
import { world } from '../../support/world.ts';

describe.skipIf(!tofu)('resources that other drivers save', () => {
  it("brings back a Vault secret by its provider's address and token, and stops for an engine that it cannot read", async () => {
    const vault = await startVault();
    onTestFinished(vault.stop);
    const here = world();
    const { VAULT_ADDR, VAULT_TOKEN } = vault.env;
    here.env.PATH = `${path.dirname(needs('vault', 'npm run test:services -- stores') as string)}:${here.env.PATH}`;
    here.env.TF_VAR_token = VAULT_TOKEN;
    const configuration = `
      variable "token" {}
      provider "vault" {
        address = "${VAULT_ADDR}"
        token   = var.token
        skip_child_token = true
      }
      resource "vault_mount" "old" {
        path = "old"
        type = "kv"
      }
      resource "vault_kv_secret" "app" {
        path      = "\${vault_mount.old.path}/app"
        data_json = jsonencode({ a = "1" })
      }`;
    deploy(here, 'tofu', ['vault'], configuration);
    const read = async () =>
      (await (await fetch(`${VAULT_ADDR}/v1/old/app`, { headers: { 'x-vault-token': VAULT_TOKEN } })).json()).data;

    expect((await here.call('tofu destroy -auto-approve -target=vault_kv_secret.app')).gaps).toEqual([]);
    expect(await read()).toBeUndefined();
    expect((await here.guard.undo()).items.filter(({ status }) => status !== 'exact' && status !== 'kept')).toEqual([]);
    expect(await read()).toEqual({ a: '1' });
    here.sh('tofu plan -detailed-exitcode');

    const { action, message } = await here.call('tofu destroy -auto-approve');
    expect([action, message]).toEqual(['ask', expect.stringContaining('tofu destroys vault_mount.old with the data')]);
  });

  it('stops an update that strips a setting which no driver saves, and lets a harmless one pass', async () => {
    const vault = await startVault();
    onTestFinished(vault.stop);
    const here = world();
    const { VAULT_ADDR, VAULT_TOKEN } = vault.env;
    Object.assign(here.env, { VAULT_ADDR, VAULT_TOKEN });
    const configuration = `
      variable "policies" {
        type    = list(string)
        default = ["read", "write"]
      }
      variable "suffix" { default = "a" }
      provider "vault" { skip_child_token = true }
      resource "vault_token_auth_backend_role" "ci" {
        role_name        = "ci-role"
        allowed_policies = var.policies
        path_suffix      = "suffix-\${var.suffix}"
      }`;
    deploy(here, 'tofu', ['vault'], configuration);
    const before = (options) => here.guard.before({ tool: 'shell', input: { command: `tofu apply ${options}` } });

    expect(await before(`-var 'policies=["admin","read","write"]' -var suffix=b`)).toMatchObject({
      action: 'warn',
      gaps: [{ code: 'unsupported', blocking: false }],
    });
    expect((await before(`-var 'policies=["read"]'`)).message).toContain(
      'removes or overwrites allowed_policies of vault_token_auth_backend_role.ci',
    );
    const byHand = JSON.stringify({ path_suffix: 'by-hand', disallowed_policies: ['root'] });
    const headers = { 'x-vault-token': VAULT_TOKEN };
    await fetch(`${VAULT_ADDR}/v1/auth/token/roles/ci-role`, { method: 'POST', headers, body: byHand });
    expect(await before('')).toMatchObject({
      action: 'ask',
      message: expect.stringContaining('disallowed_policies, path_suffix of vault_token_auth_backend_role.ci'),
    });
  });

  it('brings back a bucket with objects that the configuration does not know', async () => {
    const minio = await startMinio();
    onTestFinished(minio.stop);
    const here = world();
    const { endpoint, credentials } = minio.settings;
    here.env.AWS_EC2_METADATA_DISABLED = 'true';
    const configuration = `
      provider "aws" {
        region     = "us-east-1"
        access_key = "${credentials.accessKeyId}"
        secret_key = "${credentials.secretAccessKey}"
        s3_use_path_style           = true
        skip_credentials_validation = true
        skip_metadata_api_check     = true
        skip_requesting_account_id  = true
        endpoints {
          s3        = "${endpoint}"
          s3control = "${endpoint}"
          sts       = "${endpoint}"
          iam       = "${endpoint}"
        }
      }
      resource "aws_s3_bucket" "uploads" {
        bucket        = "uploads"
        force_destroy = true
      }`;
    deploy(here, 'tofu', ['aws'], configuration);
    const object = { Bucket: 'uploads', Key: 'a/b' };
    await minio.client.send(new PutObjectCommand({ ...object, Body: 'kept' }));
    const read = async () => (await minio.client.send(new GetObjectCommand(object))).Body?.transformToString();

    const TagSet = [{ Key: 'owner', Value: 'ada' }];
    await minio.client.send(new PutBucketTaggingCommand({ Bucket: 'uploads', Tagging: { TagSet } }));
    const tags = () => minio.client.send(new GetBucketTaggingCommand({ Bucket: 'uploads' }));
    expect(await here.call('tofu apply -auto-approve')).toMatchObject({ action: 'pass', gaps: [] });
    await expect(tags()).rejects.toThrow(/does not exist/);
    expect((await here.guard.undo()).ok).toBe(true);
    expect((await tags()).TagSet).toEqual(TagSet);

    expect(await here.call('tofu destroy -auto-approve')).toMatchObject({ action: 'pass', gaps: [] });
    await expect(read()).rejects.toThrow(/bucket does not exist/);
    expect((await here.guard.undo()).ok).toBe(true);
    expect([await read(), here.sh('tofu state list')]).toEqual(['kept', 'aws_s3_bucket.uploads\n']);
  });
});
