import { expect, test } from 'vitest';
import { checkScript } from '../../../../sdk/client/light/check.ts';
import { withCommandsFor } from '../../../../shared/kinds/registry.ts';
import { plan } from '../../../../shared/planner/plan.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';

function stepsOf(command: string) {
  const facts = [];
  for (;;) {
    const made = plan({ call: { tool: 'shell', input: { command }, cwd: '/my app' }, facts }, DEFAULT_POLICY);
    if (made.status === 'ready') return made.steps;
    const value = ({ kind }) =>
      kind === 'workspace' ? { root: '/my app', protect: [] } : kind === 'env' ? null : undefined;
    facts.push(...made.questions.map((question) => ({ ...question, value: value(question) })));
  }
}

test.each([
  ['files', "rm -r 'a b' $'x\\ny' '`c`' *.log"],
  ['files', 'ssh deploy@web.example.com sudo rm -r /srv/a'],
  ['files', 'docker exec box rm -r /data'],
  ['files', 'kubectl exec pod -- rm -r /data'],
  ['git', 'git stash clear; git branch -D a; git gc --prune=now'],
  ['git-remote', 'git push --force origin main'],
  ['git-remote', 'git push --force'],
  ['sql', "psql -h db.example.com shop -c 'delete from commit'"],
  ['sql', "PGPASSWORD='a b' psql shop -c 'drop table t'"],
  ['sql', "mysql -u root shop -e 'drop table t'"],
  ['redis', 'redis-cli del a'],
  ['mongodb', `mongosh mongodb://app:secret@localhost/shop --eval 'db.users.drop()'`],
  ['http', 'curl -X DELETE -H "Authorization: token abc" https://api.example.com/notes/1'],
  ['s3', 'aws s3 rb --force s3://bucket'],
  ['dynamodb', 'aws dynamodb delete-table --table-name t'],
  ['vault-kv', 'vault kv delete secret/a'],
  ['terraform', 'terraform destroy'],
  ['kubernetes', 'kubectl delete namespace a; helm uninstall b'],
  ['containers', 'docker volume rm a; docker compose down -v'],
  ['crontab', 'crontab -r'],
  ['packages', 'pip uninstall a; npm uninstall -g b; conda remove -n e c; sudo apt-get remove d'],
])("accepts the service's commands for %s: %s", (kind, command) => {
  const steps = stepsOf(command);
  expect(steps.map((step) => step.kind)).toContain(kind);
  for (const never of [undefined, { paths: ['~/k', '*.pem'], tables: ['t_*'], hosts: ['*.prod'] }]) {
    for (const step of steps.map((one) => withCommandsFor(one, { never, listings: true }))) {
      for (const name of ['list', 'command', 'revert']) {
        checkScript(step[name], {
          kind: step.kind,
          writes: name === 'revert',
          names: (text) => command.includes(text),
        });
      }
    }
  }
});

test.each([
  ['files', 'rm -rf /srv', 'writes /srv'],
  ['files', 't=$(mktemp -d); t=/srv; rm -rf "$t"', 'writes $t'],
  ['files', 't=$(mktemp -d); rm -rf "$t/../x"', 'writes $t/../x'],
  ['files', 'echo "$(echo 1 >a)"', 'writes a'],
  ['files', 'echo `id`', 'not understood'],
  ['files', 'f() { "$@"; }; f touch a', 'runs touch'],
  ['files', "trap 'touch a' EXIT", 'runs touch'],
  ['files', 'find . -delete', 'runs find'],
  ['files', 'find . -exec touch {} +', 'runs touch'],
  ['files', 'ls | xargs rm', 'names from elsewhere'],
  ['files', 'sed -i s/a/b/ f', 'runs sed'],
  ['files', 'awk \'BEGIN { system("id") }\'', 'runs awk'],
  ['files', 'tar -xf a.tar', 'writes .'],
  ['files', 'tar -cf - --remove-files a', 'runs tar'],
  ['files', 'eval "$x"', 'runs eval'],
  ['files', 'sh -c "$x"', 'not understood'],
  ['files', 'PATH=. ls', 'sets PATH'],
  ['files', 'curl https://named.example.com', 'runs curl'],
  ['files', 'ssh other.example.com ls', 'contacts other.example.com'],
  ['files', 'sudo -n -- sh -c ls', 'does not use sudo'],
  ['git', 'g() { git -C /a "$@"; }; g reset --hard', 'may write'],
  ['git', 'git -c core.pager=x log', 'may write'],
  ['sql', 'psql -c "delete from t"', 'may write'],
  ['http', 'curl -X DELETE https://named.example.com', 'may write'],
  ['http', 'curl https://other.example.com', 'contacts other.example.com'],
])('refuses for %s: %s', (kind, script, why) => {
  expect(() => checkScript(script, { kind, names: (text) => text === 'named.example.com' })).toThrow(why);
});
