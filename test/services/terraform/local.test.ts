import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { deploy, tofu } from '../../support/terraform.ts';
import { type World, world } from '../../support/world.ts';

const FILES = `
variable "text" { default = "one" }
resource "local_file" "notes" {
  for_each = toset(["a", "b c"])
  filename = "\${path.module}/../out/\${each.key}.txt"
  content  = var.text
}
resource "local_sensitive_file" "key" {
  filename        = "key.pem"
  content         = "secret"
  file_permission = "0600"
}
resource "terraform_data" "mark" { input = 1 }
output "mark" { value = terraform_data.mark.id }`;

function start(program = 'tofu', text = FILES) {
  const here = world();
  deploy(here, program, ['local'], text, 'infra');
  return here;
}

const isSettled = (here: World, program = 'tofu') =>
  here.try(`${program} -chdir=infra plan -detailed-exitcode`).status === 0;
const before = (here: World, command: string) => here.guard.before({ tool: 'shell', input: { command } });

/** Adds a resource to the state alone, as when a state file is swapped for that of another environment. */
function inherit(here: World, type: string) {
  const file = `${here.cwd}/infra/terraform.tfstate`;
  const state = JSON.parse(fs.readFileSync(file, 'utf8'));
  const provider = 'provider["registry.terraform.io/hashicorp/aws"]';
  state.resources.push({ mode: 'managed', type, name: 'main', provider, instances: [{ attributes: { id: 'a' } }] });
  fs.writeFileSync(file, JSON.stringify(state));
}

describe.skipIf(!tofu)('OpenTofu and Terraform', () => {
  it('writes a long number back to the digit, also in an entry that it leaves alone', async () => {
    const here = start('tofu', 'resource "terraform_data" "a" {\ncount = 2\ninput = 9007199254740993\n}');
    await here.call("tofu -chdir=infra state rm 'terraform_data.a[0]'");
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh('tofu -chdir=infra state pull').match(/900719925474099\d/g)).toEqual(
      Array(4).fill('9007199254740993'),
    );
  });

  it.each(['tofu', 'terraform'])(
    'takes back %s destroy from the hook, after which a plan shows no change',
    (program) => {
      const here = start(program);
      const [tree, command] = [here.tree('out'), `${program} -chdir=infra destroy -auto-approve`];
      expect(here.hook('PreToolUse', command).stdout).toBe('');
      here.sh(command);
      here.hook('PostToolUse', command);
      expect(here.sh('ls out')).toBe('');
      expect(here.unregret(['list', '--json']).stdout).toContain('"full"');
      expect(here.unregret(['undo', '--yes']).status).toBe(0);
      expect([here.tree('out'), isSettled(here, program)]).toEqual([tree, true]);
    },
  );

  it.each([
    ['a variable', '', 'cd infra && TF_VAR_text=two tofu apply -auto-approve > log'],
    ['a saved plan', 'tofu -chdir=infra plan -var text=two -out=p', 'tofu -chdir=infra apply p'],
    ['a plan that the call saves', '', 'cd infra; tofu plan -var=text=two -out p && tofu apply p'],
    [
      'a state command',
      '',
      'cd infra; tofu state rm local_file.notes; tofu state mv terraform_data.mark terraform_data.b',
    ],
    [
      'a pushed state',
      `jq '.resources = []' infra/terraform.tfstate > empty`,
      'tofu -chdir=infra state push -force ../empty',
    ],
  ])('takes back what changes through %s', async (_, first, command) => {
    const here = start();
    here.sh(first);
    expect((await here.call(command)).action).toBe('pass');
    expect(isSettled(here)).toBe(false);
    expect((await here.guard.undo()).ok).toBe(true);
    expect(isSettled(here)).toBe(true);
  });

  it('leaves the state file as an earlier call wrote it, so that this call can be undone too', async () => {
    const here = start();
    here.sh('mv infra/terraform.tfstate unpacked');
    await here.call('cp unpacked infra/terraform.tfstate');
    await here.call('tofu -chdir=infra destroy -auto-approve');
    expect((await here.guard.undo()).ok).toBe(true);
    here.sh('cmp unpacked infra/terraform.tfstate');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(fs.existsSync(`${here.cwd}/infra/terraform.tfstate`)).toBe(false);
  });

  it('brings back a deleted workspace, and looks in the one that the call selects', async () => {
    const here = start('tofu', 'resource "terraform_data" "a" {}');
    here.sh('cd infra; tofu workspace new prod; tofu apply -auto-approve; tofu workspace select default');
    const record = () => here.sh('cd infra; TF_WORKSPACE=prod tofu state show terraform_data.a');
    const saved = record();
    for (const command of [
      'tofu workspace delete -force prod',
      'tofu workspace select prod && tofu destroy -auto-approve',
    ]) {
      await here.call(`cd infra && ${command}`);
      expect(here.try('grep -r terraform_data infra/terraform.tfstate.d/*/terraform.tfstate').status).not.toBe(0);
      expect((await here.guard.undo()).ok).toBe(true);
      expect([record(), here.sh('cd infra; tofu workspace show')]).toEqual([saved, 'default\n']);
    }
  });

  it('stops a run that may destroy a database, and names any other resource without stopping', async () => {
    const here = start();
    inherit(here, 'aws_security_group');
    const command = 'cd infra && tofu destroy -auto-approve';
    expect(await before(here, command)).toMatchObject({ action: 'warn', coverage: 'partial' });
    inherit(here, 'aws_db_instance');
    const { action, message } = await before(here, command);
    expect([action, message]).toEqual(['ask', expect.stringContaining('aws_db_instance.main with the data in it')]);
  });

  it.each(['tofu', 'terraform'])('starts no provider of %s until the call is approved', (program) => {
    const here = start(program);
    here.sh(`${program} -chdir=infra plan -var text=two -out=p`);
    here.install({ 'terraform-provider-local': `touch ${here.root}/ran; exit 1` });
    here.sh(`echo 'provider_installation {
      dev_overrides { "registry.terraform.io/hashicorp/local" = "${here.root}/programs" }
    }' >~/own.tfrc`);
    const answer = (verb, fields = {}) =>
      here.hook('PreToolUse', `TF_CLI_CONFIG_FILE=~/own.tfrc ${program} -chdir=infra ${verb}`, fields).stdout;
    for (const verb of ['destroy', 'apply', 'apply p', 'state rm terraform_data.mark'])
      expect(answer(verb)).not.toContain('"ask"');
    inherit(here, 'aws_security_group');
    expect(answer('apply')).not.toContain('"ask"');
    expect(answer('destroy')).toMatch(/"ask".*aws_security_group.main cannot be saved.*unregret run -- /);
    inherit(here, 'aws_db_instance');
    expect(answer('apply')).toMatch(/"ask".*aws_db_instance.main.* cannot be saved.*unregret run -- /);
    expect(fs.existsSync(`${here.root}/ran`)).toBe(false);

    here.sh(`cd infra; ${program} state rm aws_db_instance.main aws_security_group.main`);
    answer('destroy', { permission_mode: 'bypassPermissions' });
    expect(fs.existsSync(`${here.root}/ran`)).toBe(true);
  });

  it('does not run the program of an external data source, and lets a first apply pass', async () => {
    const here = start();
    here.sh(`echo 'data "external" "a" { program = ["touch", "ran"] }' > infra/more.tf`);
    expect((await before(here, 'tofu -chdir=infra apply')).gaps).toEqual([
      expect.objectContaining({ message: expect.stringContaining('external data source'), blocking: false }),
    ]);
    here.sh(`printf 'provider "kubernetes" {\n  exec { command = "touch" }\n}\n' > infra/more.tf`);
    expect((await before(here, 'tofu -chdir=infra apply')).gaps[0].message).toContain('exec block');
    const encrypted = `TF_ENCRYPTION='key_provider "external" "a" { command = ["touch", "ran"] }' tofu -chdir=infra apply`;
    expect((await before(here, encrypted)).gaps.at(-1)).toMatchObject({ code: 'refused', blocking: true });
    const { stdout } = here.unregret(['plan', '--', 'tofu -chdir=infra destroy']);
    expect([stdout.includes('looks at each resource'), stdout.includes('Not in the backup')]).toEqual([true, false]);
    here.sh('mkdir fresh; cp infra/main.tf infra/providers.tf fresh');
    expect((await before(here, 'cd fresh && tofu init && tofu apply')).action).toBe('pass');
    expect((await before(here, 'mkdir new && cp fresh/main.tf new && cd new && tofu init && tofu apply')).action).toBe(
      'pass',
    );
  });
});
