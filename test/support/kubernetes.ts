import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { needs } from './programs.ts';
import { Scratch } from './scratch.ts';
import { freePort } from './server-program.ts';

const HOW = 'bash scripts/services/kubernetes.sh';
const [etcd, apiServer, controllers, kubectl] = 'etcd kube-apiserver kube-controller-manager kubectl'
  .split(' ')
  .map((name) => needs(name, HOW));
export const hasKubernetes = Boolean(etcd && apiServer && controllers && kubectl);

/** A real control plane on loopback. It has no node, so its pods stay pending until `addNode` is called. */
export async function startCluster() {
  const place = new Scratch();
  const at = (name: string) => path.join(place.root, name);
  const [storePort, peerPort, port] = [await freePort(), await freePort(), await freePort()];
  const [store, server] = [`http://127.0.0.1:${storePort}`, `https://127.0.0.1:${port}`];
  const tokens = { admin: randomUUID(), guest: randomUUID() };
  const authority = at('certs/apiserver.crt');
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  fs.writeFileSync(at('sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
  fs.writeFileSync(at('tokens.csv'), `${tokens.admin},admin,1,system:masters\n${tokens.guest},guest,2\n`);

  /** Gives a scratch machine kubectl, helm and a kubeconfig with the contexts `admin` and `guest`, who has no rights. */
  function connect(machine: Scratch, namespace = 'default') {
    const users = Object.keys(tokens) as (keyof typeof tokens)[];
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'admin',
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority': authority } }],
      users: users.map((name) => ({ name, user: { token: tokens[name] } })),
      contexts: users.map((name) => ({ name, context: { cluster: 'test', user: name, namespace } })),
    };
    fs.mkdirSync(`${machine.home}/.kube`, { recursive: true });
    fs.writeFileSync(`${machine.home}/.kube/config`, JSON.stringify(config), { mode: 0o600 });
    machine.env.PATH = `${path.dirname(kubectl as string)}:${machine.env.PATH}`;
  }
  connect(place);

  const log = fs.openSync(at('log'), 'a');
  const children: ReturnType<typeof spawn>[] = [];
  const start = (program: string | undefined, args: string[], env = {}) =>
    children.push(
      spawn(program as string, args, { cwd: place.cwd, env: { ...place.env, ...env }, stdio: ['ignore', log, log] }),
    );
  const running = () => children.filter((child) => child.exitCode === null && child.signalCode === null);
  const kill = () => running().filter((child) => child.kill('SIGKILL'));
  process.once('exit', kill);
  async function stop() {
    process.off('exit', kill);
    await Promise.all(kill().map((child) => once(child, 'exit')));
    fs.closeSync(log);
    place.remove();
  }
  async function until(script: string) {
    for (const end = Date.now() + 300_000; place.try(script).status !== 0; await sleep(500)) {
      if (Date.now() < end && running().length === children.length) continue;
      const output = fs.readFileSync(at('log'), 'utf8').slice(-4000);
      await stop();
      throw new Error(`the control plane did not start:\n${output}`);
    }
  }

  start(etcd, [
    `--data-dir=${at('etcd')}`,
    `--listen-client-urls=${store}`,
    `--advertise-client-urls=${store}`,
    `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
  ]);
  start(apiServer, [
    `--etcd-servers=${store}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--secure-port=${port}`,
    `--cert-dir=${at('certs')}`,
    `--token-auth-file=${at('tokens.csv')}`,
    '--authorization-mode=RBAC',
    `--service-account-key-file=${at('sa.key')}`,
    `--service-account-signing-key-file=${at('sa.key')}`,
    '--service-account-issuer=https://localhost',
    '--service-cluster-ip-range=10.0.0.0/24',
  ]);
  await until('kubectl get --raw /readyz');
  start(controllers, [
    `--kubeconfig=${place.home}/.kube/config`,
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=500',
    '--kube-api-burst=1000',
    `--service-account-private-key-file=${at('sa.key')}`,
    `--root-ca-file=${authority}`,
    `--flex-volume-plugin-dir=${at('flex')}`,
  ]);
  await until('kubectl get serviceaccount default');

  const node = path.join(import.meta.dirname, 'kubernetes-node.mjs');
  const settings = { NODE_EXTRA_CA_CERTS: authority, SERVER: server, TOKEN: tokens.admin, FOLDER: at('node') };
  let hasNode = false;
  /** Starts the stand-in of kubernetes-node.mjs, and sends this machine's `kubectl exec` to it. */
  function addNode(machine: Scratch) {
    if (!hasNode) start(process.execPath, [node], settings);
    hasNode = true;
    machine.install({
      kubectl: `case " $* " in *' exec '*) ;; *) exec ${kubectl} "$@" ;; esac
        while [ "$1" != -- ]; do
          case $1 in --namespace | -n) namespace=$2; shift ;; --context | -c) shift ;; -* | exec) ;; *) pod=$1 ;; esac
          shift
        done
        shift
        exec unshare -rm sh "${settings.FOLDER}/pods/$namespace.$pod" "$@"`,
    });
  }

  return { server, tokens, authority, connect, addNode, stop };
}

export type TestCluster = Awaited<ReturnType<typeof startCluster>>;
