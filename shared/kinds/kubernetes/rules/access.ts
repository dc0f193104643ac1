import type { KubeAccess } from '../../../protocol/servers/kubectl.ts';
import type { Option } from '../../../shell/rules/options.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { pinned, repeated } from '../../common/route.ts';

/** Options that choose the endpoint, the identity or the namespace. A capture needs them too. */
const ROUTE = {
  kubeconfig: '--kubeconfig=',
  context: '--context=',
  cluster: '--cluster=',
  namespace: '--namespace= -n=',
  server: '--server= -s=',
  serverName: '--tls-server-name=',
  insecure: '--insecure-skip-tls-verify[=]',
  authority: '--certificate-authority=',
  certificate: '--client-certificate=',
  key: '--client-key=',
  user: '--user=',
  token: '--token=',
  username: '--username=',
  password: '--password=',
  as: '--as=',
  asGroup: '--as-group=',
  asUid: '--as-uid=',
};

/** kubectl's global options, which may stand anywhere before `--`. */
export const KUBECTL_GLOBAL = {
  ...ROUTE,
  global: `--cache-dir= --disable-compression[=] --kuberc= --log-flush-frequency= --match-server-version[=]
    --request-timeout= -v= --v= --vmodule= --warnings-as-errors[=]`,
};

/** Variables that, if the call sets them, choose the kubeconfig, the proxy or a credential plug-in's identity. */
const CHOOSING = ['HOME', 'HTTPS_PROXY', 'NO_PROXY', 'AWS_PROFILE', 'AWS_REGION', 'CLOUDSDK_ACTIVE_CONFIG_NAME'];

/** The cluster that a run of kubectl reaches. `undefined` if that is known only when it runs. */
export function accessOf(run: Invocation, given: readonly Option<string>[]): KubeAccess | undefined {
  const options = repeated<string>(run, given, ROUTE, ['kubeconfig', 'authority', 'certificate', 'key']);
  const assigned = CHOOSING.filter((name) => run.assigned.has(name));
  const env = pinned(run, options?.includes('--kubeconfig') ? assigned : ['KUBECONFIG', ...assigned]);
  if (!options || !env) return undefined;
  if (env.KUBECONFIG) {
    const files = env.KUBECONFIG.split(':').flatMap((file) => (file ? [run.resolve(file)] : []));
    if (files.includes(undefined)) return undefined;
    env.KUBECONFIG = files.join(':');
  }
  return { options, env };
}

/** The files that kubectl takes its settings from, as far as they are known. */
export function kubeconfigFiles(run: Invocation, { options, env }: KubeAccess): string[] {
  const named = options.findLast((_, at) => options[at - 1] === '--kubeconfig');
  if (named ?? env.KUBECONFIG) return named ? [named] : (env.KUBECONFIG?.split(':') ?? []);
  const home = run.env('HOME');
  return home ? [`${home}/.kube/config`] : [];
}

/** Whether earlier commands of the call may have sent this one to another cluster than a capture would find. */
export function isRedirected(run: Invocation, access: KubeAccess): boolean {
  return run.afterChanges && kubeconfigFiles(run, access).some((file) => run.changed(file));
}
