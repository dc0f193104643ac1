import { expect, test } from 'vitest';
import { draftPlan } from '../../../../sdk/core/planning/planning.ts';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { servedService } from '../../../support/served.ts';
import { world } from '../../../support/world.ts';

async function machineUnder(policy) {
  const service = await servedService();
  await service.admin.policy.set(policy);
  const { token } = await service.admin.tokens.create({ role: 'agent', member: 'dev' });
  return { ...service, machine: world({ url: service.url, token }) };
}

test('the content of a path that is never captured does not leave as a fact', async () => {
  const privacy = { planning: 'full', neverCapture: { paths: ['.env', 'private'] } };
  const { machine, answered } = await machineUnder({ privacy });
  machine.sh('mkdir private; echo victim > private/list; echo NAME=victim > .env; ln -s .env link; echo "rm x" > job');
  const engine = new Engine();
  const context = await engine.context({ env: machine.env, cwd: machine.cwd });
  const draft = (command) =>
    draftPlan(context, { tool: 'shell', input: { command }, cwd: machine.cwd }, new AbortController().signal);
  for (const command of [
    'rm $(cat private/list)',
    'rm $(head -1 private/list)',
    '. ./.env; rm $NAME',
    '. ./link; rm $NAME',
  ]) {
    const { local, outbound } = await draft(command);
    expect(JSON.stringify(local.steps), command).toContain('/victim');
    expect(outbound, command).toBeUndefined();
  }
  expect((await draft('sh job')).outbound.facts).toContainEqual(expect.objectContaining({ value: 'rm x\n' }));
  await engine.close();

  machine.sh('echo saved > victim');
  expect(await machine.call('rm $(cat private/list)')).toMatchObject({ action: 'pass', coverage: 'full' });
  expect(answered().filter((line) => line.startsWith('plans'))).toEqual([]);
});

test.each(['~/.ssh', '~/.ssh/id_*'])('%s is never captured where it is a link to another folder', async (pattern) => {
  const { machine } = await machineUnder({ privacy: { neverCapture: { paths: [pattern] } } });
  machine.sh('mkdir -p ~/dotfiles/ssh; echo key > ~/dotfiles/ssh/id_a; ln -s dotfiles/ssh ~/.ssh');
  expect(await machine.call('rm ~/.ssh/id_a')).toMatchObject({ action: 'ask', gaps: [{ code: 'excluded' }] });
});

test.each([
  ['looser', '{"onGap":"warn","planning":"full","neverCapture":{"paths":[]}}'],
  ['broken', '{"onGap":'],
])("a project's %s file loosens nothing", async (_, text) => {
  const privacy = { planning: 'local', neverCapture: { paths: ['*.pem'] } };
  const { machine, answered } = await machineUnder({ onGap: 'deny', privacy });
  machine.sh('touch a a.pem');
  await machine.call('rm a');
  machine.sh(`echo '${text}' > .unregret.json`);
  expect(await machine.call('rm a.pem')).toMatchObject({ action: 'deny' });
  expect(answered().filter((line) => line.startsWith('plans'))).toEqual([]);
});

test.each(['me@DB.invalid', 'db.invalid.', '-o HostName=db.invalid other.invalid'])(
  'nothing is captured through ssh %s on a host that policy names',
  async (destination) => {
    const { machine } = await machineUnder({ privacy: { neverCapture: { hosts: ['db.*d'] } } });
    // Were the host let through, this ssh would be the one to run.
    machine.sh('mkdir bin; printf "#!/bin/sh\\nexit 255\\n" > bin/ssh; chmod +x bin/ssh');
    const guard = machine.newGuard({ env: { ...machine.env, PATH: `${machine.cwd}/bin:${machine.env.PATH}` } });
    const protection = await guard.before({ tool: 'shell', input: { command: `ssh ${destination} rm /srv/a` } });
    expect(protection).toMatchObject({ action: 'ask', gaps: [{ code: 'excluded' }] });
  },
);

test('a bare password that the call takes from a file or a command does not leave as a fact', async () => {
  const { machine } = await machineUnder({});
  machine.sh('echo swordfish > word; echo bucket > name');
  const engine = new Engine();
  const context = await engine.context({ env: machine.env, cwd: machine.cwd });
  const outbound = async (command) => {
    const call = { tool: 'shell', input: { command }, cwd: machine.cwd };
    return JSON.stringify((await draftPlan(context, call, new AbortController().signal)).outbound ?? null);
  };
  for (const command of [
    `curl -u "me:$(cat word)" imap://127.0.0.1/ -X 'DELETE A'`,
    'AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=$(cat word) aws s3 rm s3://b/k',
    'VAULT_TOKEN=$(head -1 word) vault kv delete secret/a',
    'kubectl --token "$(cat word)" delete cm a',
    'kubectl --token "$(cat word)" exec db -- rm /a',
    'curl -X DELETE -H "Authorization: token $(head -1 word)" http://127.0.0.1/a/1',
    `PGPASSWORD=$(cat word) psql -h 127.0.0.1 -c 'drop table t'`,
    'redis-cli -a "$(cat word)" flushall',
  ])
    expect.soft(await outbound(command), command).not.toContain('swordfish');
  expect(await outbound('aws s3 rm "s3://$(cat name)/k"')).toContain('bucket');
  await engine.close();
});
