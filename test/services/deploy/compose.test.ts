import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startDynalite } from '../../support/dynalite.ts';
import { podman, startEngine } from '../../support/engines.ts';
import { minio, startMinio } from '../../support/minio.ts';
import { Scratch } from '../../support/scratch.ts';
import { freePort } from '../../support/server-program.ts';
import { world } from '../../support/world.ts';

const REPOSITORY = path.resolve(import.meta.dirname, '../../..');
const SECRETS = { UNREGRET_SECRET: 's'.repeat(32), UNREGRET_OPERATOR_SECRET: 'o'.repeat(32) };

/** In the place of Node's own image, which would take a registry: this machine's Node and npm, on BusyBox. */
const MAKE_BASE = `mkdir -p base/{bin,etc,tmp,root,usr/bin,usr/local/bin,usr/local/lib}; chmod 1777 base/tmp
  cp "$(command -v busybox)" base/bin; for name in $(busybox --list); do [ -e "base/bin/$name" ] || ln -s busybox "base/bin/$name"; done
  ln -s /bin/busybox base/usr/bin/env; cp ${process.execPath} base/usr/local/bin/node
  libraries=$(ldd ${process.execPath} | grep -o '/[^ ]*'); cp -L --parents $libraries base
  cp -L --parents "$(dirname "$(grep /libc.so <<<"$libraries")")"/lib{rt.so.1,util.so.1} base
  cp --parents "$(command -v ldd)" base
  cp -r "$(dirname "$(readlink -f "$(command -v npm)")")/.." base/usr/local/lib/npm; ln -s ../lib/npm/bin/npm-cli.js base/usr/local/bin/npm
  echo root:x:0:0::/root:/bin/sh >base/etc/passwd; cp "\${NODE_EXTRA_CA_CERTS:-/dev/null}" base/etc/authorities.pem
  tar -cC base . | podman import -q -c ENV=PATH=/usr/local/bin:/usr/bin:/bin -c ENV=NODE_EXTRA_CA_CERTS=/etc/authorities.pem - localhost/base`;

describe.skipIf(!podman || !minio)('the image, under the compose file', () => {
  const place = new Scratch();
  let engine: Awaited<ReturnType<typeof startEngine>>;
  /** Does not block this process, whose servers the container talks to. */
  const sh = async (script: string, env = {}) =>
    (
      await promisify(execFile)('bash', ['-ec', script], {
        cwd: place.cwd,
        env: { ...place.env, ...env },
        maxBuffer: 1 << 26,
      })
    ).stdout;

  beforeAll(async () => {
    engine = await startEngine('podman-service');
    engine.use(place);
    await sh(MAKE_BASE, { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS });
    const options =
      '--format docker --network host --layers=false --build-arg BASE=localhost/base -t localhost/unregret';
    await sh(`podman build ${options} -f ${REPOSITORY}/infra/container/Dockerfile ${REPOSITORY}`);
  }, 900_000);
  afterAll(async () => {
    await engine?.stop();
    place.remove();
  });

  /** The engine has no bridge, so `changes` chooses another network. */
  function compose(env: object, changes: object) {
    const override = path.join(place.cwd, 'override.yaml');
    const settings = Object.entries(changes).map(([name, value]) => `    ${name}: ${JSON.stringify(value)}\n`);
    fs.writeFileSync(
      override,
      `services:\n  unregret:\n    ports: !reset []\n    pull_policy: never\n${settings.join('')}`,
    );
    fs.writeFileSync(
      path.join(place.cwd, 'unregret.env'),
      Object.entries(env)
        .map((pair) => `${pair.join('=')}\n`)
        .join(''),
    );
    const run = (words: string) =>
      sh(
        `docker-compose --env-file unregret.env -f ${REPOSITORY}/infra/container/compose.yaml -f ${override} ${words}`,
      );
    onTestFinished(() => run('down --volumes').then(() => {}));
    const started = async () => {
      await run('up --detach');
      return vi.waitFor(async () => (await run('logs')).match(/The service is at[\s\S]*--token TOKEN/)[0], 120_000);
    };
    return { run, started };
  }

  test('starts as it is written, unprivileged, and passes its own health check', async () => {
    const { run, started } = compose(SECRETS, { network_mode: 'none' });
    expect(await started()).toContain('unregret init --url http://127.0.0.1:8787 ');
    expect(await run('exec -T unregret id -u')).toBe('1000\n');
    await sh(`podman healthcheck run ${await run('ps --quiet')}`);
    await run('stop');
    expect(JSON.parse(await run('ps --all --format json'))).toMatchObject({ ExitCode: 0 });
  });

  test.each(['the embedded stores', 'DynamoDB and S3'])('on %s, a backup outlasts its container', async (stores) => {
    const servers = stores === 'DynamoDB and S3' ? [await startDynalite(), await startMinio()] : [];
    for (const server of servers) onTestFinished(server.stop);
    const port = String(await freePort());
    const env = Object.assign({ ...SECRETS, UNREGRET_PORT: port }, ...servers.map((server) => server.env));
    const { run, started } = compose(env, {
      network_mode: 'host',
      command: ['serve', '--port', port, '--data', '/data'],
    });
    const [token] = /ey\S+/.exec(await started());

    const here = world({ url: `http://127.0.0.1:${port}`, token });
    here.sh('mkdir notes; echo plans >notes/a');
    const before = here.tree();
    await here.call('rm -r notes');
    await here.forgetLocalCopies();
    await run('down');
    expect(await started()).not.toContain(token);
    await here.guard.undo();
    expect(here.tree()).toBe(before);
    expect((await run('exec -T unregret ls /data')) === '').toBe(servers.length > 0);
  });
});

test('the compose file passes on every setting that `serve` reads', () => {
  const read = (file: string) => fs.readFileSync(path.join(REPOSITORY, file), 'utf8');
  const documented = read('docs/reference/service.md') + read('docs/reference/model.md');
  const names = new Set(documented.match(/(?<=`)UNREGRET_[A-Z\d_]+(?=`)/g));
  const missing = [...names].filter((name) => !read('infra/container/compose.yaml').includes(`${name}:`));
  expect(missing).toEqual(['UNREGRET_SWEEP_REQUESTS']);
});
