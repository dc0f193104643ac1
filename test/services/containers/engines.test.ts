import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { driverSuite } from '../../support/driver-suite.ts';
import { IMAGE, podman, startEngine, type TestEngine } from '../../support/engines.ts';
import { needs } from '../../support/programs.ts';
import { type World, world } from '../../support/world.ts';

const dockerd = needs('dockerd', 'npm run test:services -- containers');
const FILL = `mkdir /data/d; echo one > /data/d/f; ln /data/d/f /data/hard; ln -s d /data/link; echo x > "/data/a b"
  chown -R 70:71 /data; chmod 700 /data; chmod 600 /data/d/f`;
const LIST = 'find . | sort | while read -r p; do stat -c "%n %F %a %u:%g %h" "$p"; done; cat d/f';
const SHOW = `cd /data; ${LIST}`;
const COMPOSE = `services:
  db:
    image: ${IMAGE}
    command: sleep 600
    network_mode: none
    stop_grace_period: 0s
    volumes: [data:/data, shared:/shared, /scratch]
volumes:
  data:
  shared: {external: true}
`;

const statuses = async (here: World, options = {}) =>
  Object.fromEntries((await here.guard.undo(options)).items.map(({ label, status }) => [label, status]));

function on(kind: Parameters<typeof startEngine>[0]) {
  let engine: TestEngine;
  beforeAll(async () => {
    engine = await startEngine(kind);
  });
  afterAll(() => engine.stop());
  const client = kind === 'podman' ? 'podman' : 'docker';
  const run = `${client} run --network none`;
  const inVolume = (name: string, script: string) =>
    `${client} volume inspect ${name} >/dev/null && ${run} --rm -v ${name}:/data:nocopy ${IMAGE} sh -c '${script}'`;
  const fill = (name: string, options = '') => `${client} volume create ${options} ${name}; ${inVolume(name, FILL)}`;
  const start = (here = world()) => {
    engine.use(here);
    return here;
  };
  return { client, run, inVolume, fill, start };
}

describe.skipIf(!podman || !dockerd).each(['podman', 'docker'] as const)('%s', (kind) => {
  const { client, run, inVolume, fill, start } = on(kind);
  // Podman gives a volume's top folder to the user of the first container that mounts it, so none is used to look.
  const contents =
    kind === 'podman'
      ? `cd "$(podman volume inspect --format '{{.Mountpoint}}' pgdata || echo /nowhere)" && { ${LIST}; }`
      : inVolume('pgdata', SHOW);

  // common.test.ts has the suite for Podman.
  if (kind === 'docker') {
    driverSuite({
      kind: 'containers',
      given: (here) => start(here).sh(fill('pgdata', '--label team=a,b')),
      call: `${client} volume rm pgdata`,
      state: `${client} volume inspect --format '{{.Labels}}' pgdata && ${contents}`,
      traces: `${client} ps -aq; ${client} images -aq; ${client} volume ls -q; ${contents}`,
      later: { work: fill('other'), stays: inVolume('other', 'cat /data/d/f') },
      cutOff: (here) => here.install({ [client]: 'sleep 30' }),
    });
  }

  it('brings a volume back from the hook', () => {
    const here = start();
    here.sh(fill('pgdata'));
    const [before, command] = [here.sh(contents), `${client} volume rm $(${client} volume ls -q)`];
    expect(here.hook('PreToolUse', command).stdout).toBe('');
    here.sh(command);
    here.hook('PostToolUse', command);
    expect(here.unregret(['undo', '--yes']).status).toBe(0);
    expect(here.sh(contents)).toBe(before);
  });

  it('recreates a container with its settings, its own files and its volume, and leaves its bind mount alone', async () => {
    const here = start();
    here.sh(`mkdir bound; ${fill('pgdata')}
      ${run} -d --name app -e 'A=b c' -l role=x -w /tmp -v pgdata:/data -v "$PWD/bound:/srv/bound" ${IMAGE} sleep 600
      ${client} exec app sh -c 'mkdir -p /home/n; echo flow > /home/n/w; echo own > /srv/own; echo 1 > /srv/bound/f'`);
    expect((await here.call(`${client} kill app; ${client} rm -f app && ${client} volume rm pgdata`)).action).toBe(
      'pass',
    );
    here.sh('echo 2 > bound/f');
    expect(await statuses(here)).toMatchObject({ 'container app': 'recreated', 'volume pgdata': 'exact' });
    const inside = `${client} exec app sh -c 'echo "$A $PWD"; cat /home/n/w /srv/own /srv/bound/f /data/d/f'`;
    expect(here.sh(`${client} start app >/dev/null; ${inside}`)).toBe('b c /tmp\nflow\nown\n2\none\n');
  });

  it('saves what a prune takes, and never replaces a volume that was made again', async () => {
    const here = start();
    here.sh(`${fill('idle')}; ${fill('again')}; ${fill('used')}; ${run} -d -v used:/data ${IMAGE} sleep 600
      ${run} --name done -v idle:/data ${IMAGE} sh -c 'for n in $(seq 50); do echo $n > /etc/n$n; done'`);
    await here.call(`${client} system prune -f --volumes`);
    here.sh(`${client} volume create again; ${inVolume('again', 'echo new > /data/new')}`);
    expect(await statuses(here)).toMatchObject({
      'container done': 'recreated',
      'volume idle': 'exact',
      'volume again': 'conflict',
    });
    expect(here.sh(`${inVolume('again', 'ls /data')}; ${client} cp done:/etc/n50 - | tar -xO`)).toBe('new\n50\n');
  });

  it('stops the removal of a volume that is being written, or that holds a file which is never captured', async () => {
    const here = start();
    here.sh(`${run} -d --name busy -v /data ${IMAGE} sh -c 'while :; do echo x >> /data/log; sleep 0.01; done'`);
    const busy = await here.call(`${client} rm -fv busy`);
    expect([busy.action, busy.message]).toEqual(['ask', expect.stringContaining('container busy wrote to it')]);

    here.sh(`${fill('keys')}; ${inVolume('keys', 'echo k > /data/d/a.pem')}`);
    here.configure({ neverCapture: { paths: ['*.pem'] } });
    const { gaps } = await here.newGuard().before({ tool: 'shell', input: { command: `${client} volume rm keys` } });
    expect(gaps).toEqual([expect.objectContaining({ code: 'excluded', blocking: true })]);
  });

  it('takes back a command that ran in a container, as its user and from its folder', async () => {
    const here = start();
    here.sh(`${fill('pgdata')}; ${run} -d --name app -w /data -v pgdata:/data ${IMAGE} sleep 600`);
    const state = () => here.sh(`${client} exec app sh -c 'cd /data; stat -c "%n %a %u" d d/f; cat d/f'`);
    const before = state();
    expect((await here.call(`${client} exec -u 70:71 app rm -r d`)).coverage).toBe('full');
    expect(here.try(`${client} exec app ls d`).status).not.toBe(0);
    expect((await here.guard.undo()).ok).toBe(true);
    expect(state()).toBe(before);
  });

  it.runIf(kind === 'docker')('puts what a replaced container wrote into the new one, but over nothing', async () => {
    const here = start();
    const inside = (script: string) => here.sh(`docker exec app-db-1 sh -c '${script}'`);
    here.sh(`cat > compose.yaml <<END\n${COMPOSE}END\ndocker volume create shared; docker compose up -d`);
    inside('mkdir /tmp/out; echo old > /tmp/out/a; echo old > /tmp/b');
    expect((await here.call('docker compose up -d --force-recreate')).action).toBe('pass');
    inside('test ! -e /tmp/out && echo later > /tmp/b');
    expect(await statuses(here)).toEqual({
      'container app-db-1:/tmp/out': 'exact',
      'container app-db-1:/tmp/b': 'conflict',
    });
    expect(inside('cat /tmp/out/a /tmp/b')).toBe('old\nlater\n');
  });

  it.runIf(kind === 'docker').each(['docker compose', 'docker-compose'])(
    'takes back %s exec and down -v',
    async (compose) => {
      const here = start();
      here.sh(`mkdir shop; cd shop; cat > compose.yaml <<END\n${COMPOSE}END
      docker volume create shared; ${compose} up -d; ${compose} exec -T db sh -c '${FILL}'`);
      const state = () => here.sh(`cd shop; ${compose} up -d 2>/dev/null; ${compose} exec -T db sh -c '${SHOW}'`);
      const before = state();

      await here.call(`cd shop && ${compose} exec db sh -c 'echo lost > /data/d/f'`);
      expect(state()).not.toBe(before);
      expect((await here.guard.undo()).ok).toBe(true);
      expect(here.sh('docker exec shop-db-1 cat /data/d/f')).toBe('one\n');

      const restored = state();
      expect((await here.call(`${compose} -f shop/compose.yaml down -v`)).action).toBe('pass');
      expect(here.sh('docker volume ls -q')).toBe('shared\n');
      expect(await statuses(here)).toMatchObject({ 'volume shop_data': 'exact', 'container shop-db-1': 'recreated' });
      expect(state()).toBe(restored);
    },
  );

  it.runIf(kind === 'docker')(
    'brings back what the containers of a project wrote, before or after it is up again',
    async () => {
      const here = start();
      here.sh(`cat > compose.yaml <<END\n${COMPOSE}END\ndocker volume create shared; docker compose up -d`);
      here.sh(`docker exec app-db-1 sh -c 'echo result > /tmp/out'`);
      for (const meanwhile of [':', 'docker compose up -d']) {
        expect(await here.call('docker compose down')).toMatchObject({ action: 'pass', coverage: 'full' });
        here.sh(meanwhile);
        await here.guard.undo();
        expect(here.sh('docker compose up -d; docker exec app-db-1 cat /tmp/out')).toBe('result\n');
      }
    },
  );

  it.runIf(kind === 'docker')('takes back the undo of compose down -v', async () => {
    const here = start();
    here.sh(`cat > compose.yaml <<END\n${COMPOSE}END\ndocker volume create shared; docker compose up -d`);
    await here.call('docker compose down -v');
    const { undo, ok } = await here.guard.undo();
    expect([ok, (await here.guard.undo({ id: undo })).ok]).toEqual([true, true]);
    expect(here.sh('docker ps -aq; docker volume ls -qf name=app_data')).toBe('');
  });
});

describe.skipIf(!podman || !dockerd)("Podman behind Docker's client", () => {
  const { inVolume, fill, start } = on('podman-service');

  it('brings the files of a volume back, and says that their owners are lost', async () => {
    const here = start();
    here.sh(fill('pgdata'));
    expect(await here.call('docker volume rm pgdata')).toMatchObject({ action: 'warn', coverage: 'partial' });
    expect(await statuses(here)).toEqual({ 'volume pgdata': 'recreated', 'volume pgdata:': 'lost' });
    expect(here.sh(inVolume('pgdata', 'cat /data/d/f'))).toBe('one\n');
  });
});
