import * as z from 'zod';
import { hostIn } from '../../../shared/doors/engine.ts';
import { clusterHosts, kubectlClient } from '../../../shared/doors/kubectl.ts';
import type { Hop } from '../../../shared/protocol/planning/step.ts';
import type { KubeAccess } from '../../../shared/protocol/servers/kubectl.ts';
import { collapse, isWithin } from '../../../shared/shell/paths.ts';
import type { Door } from '../../system/doors/door.ts';
import { openDoor } from '../../system/doors/open.ts';
import { GapError } from '../../system/gap-error.ts';
import { admitHost, admitName, admitOwnHost } from '../common/hosts.ts';
import { readJson } from '../common/json.ts';
import type { Limits } from '../driver.ts';

const OWN_NAMESPACE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';
/** The credential plug-ins of the big providers, run as they set them up. */
const USUAL_PLUGIN =
  /^(aws( --(region|profile) [\w-]+)* eks get-token|aws-iam-authenticator token|gke-gcloud-auth-plugin|kubelogin get-token|doctl kubernetes cluster kubeconfig exec-credential)( |$)/;
const USUAL_VARIABLE = /^AWS_(PROFILE|REGION|DEFAULT_REGION|STS_REGIONAL_ENDPOINTS)$/;
/** Options that send a context's login to another server, or another login to its server. */
const OVERRIDES_LOGIN = /^--(?:server|cluster|user|token|password|client-\w+)$/;
/** Google Cloud's kubectl logs in to get the server's version before any command. An invalid address prevents that. */
const NO_SERVER = '--server=http://[';

const given = z.string().optional();

/** A program that kubectl runs to get a credential. */
const Plugin = z.object({
  command: z.string(),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string() })).nullish(),
});
type Plugin = z.infer<typeof Plugin>;

/** The output of `kubectl config view`, which prints no credential and runs no plug-in. */
const Config = z.object({
  'current-context': given,
  contexts: z
    .array(z.object({ name: z.string(), context: z.object({ cluster: given, user: given, namespace: given }) }))
    .nullish(),
  clusters: z.array(z.object({ name: z.string(), cluster: z.object({ server: given, 'proxy-url': given }) })).nullish(),
  users: z.array(z.object({ name: z.string(), user: z.object({ exec: Plugin.optional() }) })).nullish(),
});

export interface Endpoint {
  /** With the context named, so that an undo goes to this cluster whichever is current by then. */
  access: KubeAccess;
  server: string;
  /** The default namespace, for objects that name none. */
  namespace: string;
  plugin?: Plugin;
  proxy?: string;
}

/** The endpoint that kubectl would use, found without contacting it. */
export async function endpointOf(access: KubeAccess, door: Door): Promise<Endpoint> {
  const { status, stdout, stderr } = await door
    .run([...kubectlClient(access), 'config', 'view', '--output=json', NO_SERVER])
    .catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return { status: 127, stdout: '', stderr: '' };
      throw error;
    });
  if (status === 127) throw new Error('a cluster is read with kubectl, which is not installed');
  if (status !== 0) throw new Error(stderr.trim());
  const config = readJson(Config, String(stdout), 'The kubeconfig');
  const option = (name: string): string | undefined =>
    access.options.findLast((_, at) => access.options[at - 1] === name);

  const name = option('--context') || config['current-context'];
  const context = config.contexts?.find((one) => one.name === name)?.context;
  if (name && !context) throw new Error(`the kubeconfig has no context ${name}`);
  const cluster = config.clusters?.find((one) => one.name === (option('--cluster') || context?.cluster))?.cluster;
  const server = option('--server') || cluster?.server;
  if (!server) return inCluster(access, door);
  return {
    access: name && !option('--context') ? { ...access, options: [...access.options, '--context', name] } : access,
    server: server.replace(/\/+$/, '').replace(/^(\w+:\/\/)[^/@]*@/, '$1'),
    namespace: context?.namespace || 'default',
    proxy: cluster?.['proxy-url'],
    plugin: config.users?.find((one) => one.name === (option('--user') || context?.user))?.user.exec,
  };
}

/** With no kubeconfig, kubectl in a pod goes to the pod's own cluster. */
async function inCluster(access: KubeAccess, door: Door): Promise<Endpoint> {
  const script = `echo "$KUBERNETES_SERVICE_HOST"; echo "$KUBERNETES_SERVICE_PORT"; echo "\${POD_NAMESPACE:-$(cat ${OWN_NAMESPACE})}"`;
  const [host, port, namespace] = String((await door.run(['sh', '-c', script])).stdout).split('\n');
  if (!host) throw new Error('no kubeconfig names a cluster');
  return {
    access,
    server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
    namespace: namespace || 'default',
  };
}

/** A capture runs before the call is approved, so a kubeconfig that the call picks must not run arbitrary programs. */
export function checkEndpoint({ server, access, plugin, proxy }: Endpoint, door: Door, limits: Limits): void {
  for (const name of clusterHosts(access)) admitName(name, limits);
  // Even the usual plug-ins take programs from the settings in a home folder.
  const atHome = (access.env.HOME ?? limits.home) === limits.home;
  const own = atHome && isUsersOwn(access, door, limits.home);
  const asSetUp = own && !access.options.some((option) => OVERRIDES_LOGIN.test(option));
  (asSetUp ? admitOwnHost : admitHost)(hostIn(server), limits);
  if (proxy && !own) admitHost(hostIn(proxy), limits);
  if (!plugin || own || (atHome && isUsual(plugin))) return;
  const message = `the call picks a kubeconfig that runs ${plugin.command}, which a backup does only for one in ~/.kube or in the agent's own KUBECONFIG`;
  throw new GapError('refused', message);
}

/** The hops with each `kubectl exec` checked as a cluster is, and with its context named for the undo. */
export async function pinPods({ hops, env, cwd, signal }: Door, limits: Limits): Promise<Hop[]> {
  const pinned: Hop[] = [];
  for (const hop of hops) {
    if (hop.via !== 'kubectl') {
      pinned.push(hop);
      continue;
    }
    const outer = openDoor({ hops: [...pinned], env, cwd, signal });
    const endpoint = await endpointOf(hop.access, outer);
    checkEndpoint(endpoint, outer, limits);
    pinned.push({ ...hop, access: endpoint.access });
  }
  return pinned;
}

function isUsual({ command, args, env }: Plugin): boolean {
  const plain = !/\s/.test(command) && (env ?? []).every(({ name }) => USUAL_VARIABLE.test(name));
  return plain && USUAL_PLUGIN.test([command, ...(args ?? [])].join(' '));
}

function isUsersOwn({ options, env }: KubeAccess, door: Door, home: string): boolean {
  const own = door.env.KUBECONFIG?.split(':') ?? [];
  const files = options.filter((_, at) => options[at - 1] === '--kubeconfig').concat(env.KUBECONFIG?.split(':') ?? []);
  return files.every((file) => own.includes(file) || isWithin(collapse(file), `${home}/.kube`));
}
