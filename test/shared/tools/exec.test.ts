import { describe, expect, it } from 'vitest';
import { classify, leavesJobs } from '../../../shared/planner/classify.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import { CWD, HOME, planOn, saved } from '../../support/planner.ts';

const doorOf = (command: string, machine = {}) => planOn(command, machine).steps[0]?.door;
const UNSET = { DOCKER_HOST: null, DOCKER_CONTEXT: null };

describe('commands in a container', () => {
  it.each([
    ['docker exec web rm -r /srv/a b', ['/srv/a/...', 'b/...']],
    ['docker container exec -it -w /app web rm b', ['/app/b']],
    ['podman exec --workdir=/app web sh -c "cd x && rm -f *.log"', ['/app/x/*.log']],
    ['docker compose -f a.yml exec -T web rm /a', ['/a']],
    ['docker-compose -p shop exec web rm /a', ['/a']],
    ['docker exec -e F=/a web sh -c \'rm "$F"\'', ['/a']],
    ['kubectl exec web -n shop -c app -- rm -f /a', ['/a']],
    ['echo "rm /a" | kubectl -n shop exec -i deploy/web -- sh', ['/a']],
  ])('follows %s', (command, paths) => {
    const plan = planOn(command);
    expect([plan.verdict, saved(plan), plan.gaps]).toEqual(['known', paths, []]);
    expect(plan.steps[0].door).toHaveLength(1);
  });

  it('clears what only reads, and gives no input to a command that was not asked to take any', () => {
    expect(classify('docker exec db ls /')).toBe('read-only');
    expect(classify('kubectl exec db -- cat /etc/hosts')).toBe('read-only');
    expect(classify('docker exec db ./migrate')).toBe('opaque');
    expect(planOn('echo FLUSHALL | docker exec cache redis-cli').steps).toEqual([]);
    expect(planOn('echo FLUSHALL | docker compose exec cache redis-cli').steps[0].kind).toBe('redis');
  });

  it('keeps the endpoint and the user, and passes a secret on by name', () => {
    const command = 'docker -H ssh://me@box exec -u 70 -e PGPASSWORD --env-file e db rm /a';
    expect(doorOf(command, { env: { PGPASSWORD: 'hunter2' } })).toEqual([
      {
        via: 'container',
        engine: { client: 'docker', options: ['--host', 'ssh://me@box'], env: UNSET },
        container: 'db',
        options: ['--user', '70', '--env-file', `${CWD}/e`, '--env', 'PGPASSWORD'],
      },
    ]);
  });

  it('pins the current context, the project and the cluster, for an undo from elsewhere', () => {
    const outputs = {
      [`grep -o '"currentContext" *: *"[^"]*"' ${HOME}/.docker/config.json`]: '"currentContext": "a"\n',
    };
    expect(
      planOn('cd sub && docker compose exec db rm /a', { outputs, files: { 'sub/': '' } }).steps[0].command,
    ).toMatch(/\/app\/sub env -u DOCKER_HOST .* DOCKER_CONTEXT=a docker compose exec -T db sh -c/);
    expect(planOn('KUBECONFIG=kc kubectl --context prod exec db -- rm /a').steps[0].command).toMatch(
      /^env KUBECONFIG=\/home\/dev\/app\/kc kubectl --context prod exec -i -q db -- sh -c/,
    );
  });

  it('follows a container beyond ssh and sudo', () => {
    expect(doorOf('ssh box sudo docker exec db rm /a')?.map(({ via }) => via)).toEqual(['ssh', 'sudo', 'container']);
    expect(planOn("ssh box 'docker exec db rm ~/a'").gaps).toContainEqual(expect.objectContaining({ blocking: true }));
  });

  it.each([
    'docker exec $(docker ps -q) rm /a',
    'docker -H "$(cat-host)" exec db rm /a',
    'podman --runtime ./mine exec db rm /a',
    'kubectl exec "$(pick)" -- rm /a',
  ])('stops %s, whose way a capture cannot take', (command) => {
    const { steps, gaps } = planOn(command);
    expect(steps.filter(({ door }) => door)).toEqual([]);
    expect(gaps).toContainEqual(expect.objectContaining({ code: 'unreachable', blocking: true }));
  });

  it.each([
    ['privileged', 'docker exec db rm /a', true],
    ['remote', 'docker exec db rm /a', false],
    ['remote', 'DOCKER_HOST=tcp://box:2376 docker exec db rm /a', true],
    ['remote', 'kubectl exec db -- rm /a', true],
  ])('with doors.%s off, %s is closed: %s', (door, command, closed) => {
    const policy = { ...DEFAULT_POLICY, doors: { ...DEFAULT_POLICY.doors, [door]: false } };
    expect(planOn(command, { policy }).gaps.map(({ code }) => code)).toEqual(closed ? ['excluded'] : []);
  });

  it('knows that a detached command outlives the call', () => {
    expect([leavesJobs('docker exec -d db rm /a'), leavesJobs('docker exec db rm /a')]).toEqual([true, false]);
  });
});

describe('a capture runs no program that the call chose', () => {
  it.each([
    'PATH=/tmp/chosen docker compose down -v',
    'LD_PRELOAD=/tmp/chosen docker compose exec db rm /a',
    'PODMAN_COMPOSE_PROVIDER=/tmp/chosen podman compose down -v',
    'BASH_ENV=/tmp/chosen GIT_SSH_COMMAND=/tmp/chosen tofu apply',
  ])('%s is saved without that variable', (command) => {
    const named = planOn(command).steps.filter(({ tier }) => tier === 2);
    expect(named).toHaveLength(1);
    expect(JSON.stringify(named)).not.toContain('/tmp/chosen');
  });

  it.each([
    'DOCKER_CONFIG=/tmp/chosen docker compose down -v',
    'docker --config /tmp/chosen volume rm a',
    'CONTAINERS_CONF=/tmp/chosen podman volume rm a',
    'kubectl config use-context prod && kubectl exec db -- rm /a',
  ])('%s is stopped', (command) => {
    expect(planOn(command).gaps).toContainEqual(expect.objectContaining({ blocking: true }));
  });
});
