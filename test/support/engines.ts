import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { needs } from './programs.ts';
import { Scratch } from './scratch.ts';

const HOW = 'npm run test:services -- containers';
export const podman = needs('podman', HOW);

/** BusyBox alone, since no registry is asked for anything. */
export const IMAGE = 'localhost/box';

export interface TestEngine {
  client: 'docker' | 'podman';
  /** Points a scratch machine at this engine, and removes every container and volume from it. */
  use(place: Scratch): void;
  stop(): Promise<void>;
}

/**
 * An engine whose storage, settings and socket are all in a scratch folder. `podman-service` is Podman behind Docker's
 * client.
 */
export async function startEngine(kind: 'docker' | 'podman' | 'podman-service'): Promise<TestEngine> {
  const own = new Scratch();
  const { root } = own;
  const client = kind === 'podman' ? 'podman' : 'docker';
  const socket = `unix://${root}/socket`;
  const env = { ...podmanSettings(root), ...(client === 'docker' && dockerSettings(own, socket)) };
  Object.assign(own.env, env);

  const [program, ...args] =
    kind === 'docker' ? dockerCommand(root) : ['podman', 'system', 'service', '--time=0', socket];
  const server = kind === 'podman' ? undefined : spawn(program, args, { cwd: root, env: own.env, stdio: 'ignore' });
  const closed = server && once(server, 'close');
  while (own.try(`${client} version`).status !== 0) {
    if (server?.exitCode !== null) throw new Error(`${kind} did not start`);
    await sleep(200);
  }
  own.sh(`mkdir -p image/bin image/etc image/tmp; cp "$(command -v busybox)" image/bin
    for name in $(busybox --list); do [ -e "image/bin/$name" ] || ln -s busybox "image/bin/$name"; done
    tar -cC image . | ${client} import - ${IMAGE}`);

  const clear = () =>
    own.sh(`${client} ps -q | xargs -r ${client} kill || true; ${client} ps -aq | xargs -r ${client} rm -f
      ${client} volume ls -q | xargs -r ${client} volume rm`);
  return {
    client,
    use(place) {
      clear();
      Object.assign(place.env, env);
    },
    async stop() {
      clear();
      server?.kill();
      await closed;
      own.remove();
    },
  };
}

function dockerSettings(own: Scratch, socket: string) {
  const bin = path.dirname(fs.realpathSync(needs('docker-compose', HOW) as string));
  const folder = `${own.root}/client`;
  own.sh(`mkdir -p ${folder}/cli-plugins; ln -s ${bin}/docker-compose ${folder}/cli-plugins/
    echo {} > ${folder}/config.json`);
  return { DOCKER_HOST: socket, DOCKER_CONFIG: folder, PATH: `${bin}:${bin}/../engine/usr/bin:${own.env.PATH}` };
}

function podmanSettings(root: string) {
  const files = { CONTAINERS_STORAGE_CONF: `${root}/storage.conf`, CONTAINERS_CONF: `${root}/containers.conf` };
  fs.writeFileSync(
    files.CONTAINERS_STORAGE_CONF,
    `[storage]\ndriver = "vfs"\ngraphroot = "${root}/storage"\nrunroot = "${root}/run"\n`,
  );
  fs.writeFileSync(
    files.CONTAINERS_CONF,
    `[containers]
netns = "none"
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
log_driver = "k8s-file"
[network]
network_config_dir = "${root}/networks"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
runtime = "runc"
tmp_dir = "${root}/tmp"
`,
  );
  return files;
}

/** With no network, and with its own /run and /opt, where it would otherwise leave files or find another containerd. */
function dockerCommand(root: string): string[] {
  fs.writeFileSync(`${root}/daemon.json`, JSON.stringify({ 'deprecated-key-path': `${root}/key.json` }));
  const script = `mount -t tmpfs none /run && mount -t tmpfs none /opt && exec ${needs('dockerd', HOW)} --config-file daemon.json \
    --data-root ${root}/data --exec-root ${root}/exec --pidfile ${root}/pid --host "$DOCKER_HOST" \
    --iptables=false --ip-forward=false --bridge=none --storage-driver vfs`;
  return ['unshare', '--net', '--mount', 'sh', '-c', script];
}
