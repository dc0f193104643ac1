import { commandLine, quote } from '../../../shell/quote.ts';
import { SHELL } from '../../rulebook.ts';
import { type ServerRule, startsElsewhere, type ToolRule, type ToolUse } from '../rule.ts';

type Input = ToolUse['input'];
/** Words of a command. One that is `false`, empty or missing is left out. */
type Words = unknown[];

/** Variables with which the server generates its own kubeconfig, which no other process can find. */
const OWN_CONFIG = ['KUBECONFIG_YAML', 'KUBECONFIG_JSON', 'K8S_SERVER'];

const option = (name: string, value: unknown): Words =>
  value === undefined || value === null || value === '' ? [] : [`${name}=${value}`];
const namespace = (input: Input): Words => option('--namespace', input.namespace || 'default');
const manifest = (input: Input): Words => option('--filename', input.manifest ? '-' : input.filename);
const list = (value: unknown): Words => (Array.isArray(value) ? value : []);

/** mcp-server-kubernetes runs kubectl and helm, so each call is planned as the command that the server makes of it. */
export const kubernetes: ServerRule = {
  product: 'kubernetes',
  names: /(?:^|[-_.])(?:kubernetes|k8s)(?:$|[-_.])/i,
  programs: /(?:^|\/)mcp-server-kubernetes(?:$|[@/])/,
  variables: /^(?:KUBECONFIG(?:_PATH|_YAML|_JSON)?|K8S_SERVER|AWS_PROFILE|HELM_DRIVER|HELM_KUBECONTEXT)$/,
  reads: [
    'kubectl_get',
    'kubectl_describe',
    'kubectl_logs',
    'kubectl_reconnect',
    'explain_resource',
    'list_api_resources',
    'port_forward',
    'stop_port_forward',
    'ping',
  ],
  writes: {
    kubectl_delete: kubectl((input) => [
      'delete',
      ...(manifest(input).length > 0
        ? manifest(input)
        : [input.resourceType, input.name, ...option('--selector', input.labelSelector)]),
      ...(input.allNamespaces ? ['--all-namespaces'] : input.resourceType ? namespace(input) : []),
    ]),
    kubectl_apply: kubectl((input) => [
      'apply',
      ...manifest(input),
      ...namespace(input),
      input.force && '--force',
      input.dryRun && '--dry-run',
    ]),
    kubectl_create: kubectl((input) => [
      'create',
      ...(manifest(input).length > 0
        ? manifest(input)
        : [
            input.resourceType,
            /^(secret|service)$/i.test(String(input.resourceType)) &&
              (input.secretType ?? input.serviceType ?? 'clusterip'),
            input.name,
          ]),
      ...namespace(input),
      input.dryRun && '--dry-run',
    ]),
    kubectl_patch: kubectl((input) => [
      'patch',
      input.resourceType,
      input.name,
      ...namespace(input),
      input.dryRun && '--dry-run',
    ]),
    kubectl_scale: kubectl((input) => [
      'scale',
      input.resourceType || 'deployment',
      input.name,
      ...option('--replicas', input.replicas),
      ...namespace(input),
    ]),
    kubectl_rollout: kubectl((input) => [
      'rollout',
      input.subCommand,
      `${input.resourceType}/${input.name}`,
      ...namespace(input),
    ]),
    kubectl_generic: kubectl((input) => [
      input.command,
      input.subCommand,
      input.resourceType,
      input.name,
      ...(input.allNamespaces ? ['--all-namespaces'] : option('--namespace', input.namespace)),
      ...Object.entries(input.flags ?? {}).flatMap(([name, value]) =>
        value === true ? `--${name}` : value === false ? [] : option(`--${name}`, value),
      ),
      ...list(input.args),
    ]),
    exec_in_pod: runs((input) => [
      ...['kubectl', 'exec', input.name, ...namespace(input), ...option('--container', input.container)],
      ...[...option('--context', input.context), '--', ...list(input.command)],
    ]),
    kubectl_context: runs((input) => [
      'kubectl',
      'config',
      ...(input.operation === 'set' ? ['use-context', input.name] : ['view']),
    ]),
    // These tools ignore the call's `context`.
    node_management: runs((input) => ['kubectl', input.operation, input.nodeName, input.force && '--force']),
    install_helm_chart: (use) => {
      if (use.input.useTemplate) use.findings.doubt(`${use.tool} applies a chart that only it renders`, true);
      else helm('install', '--create-namespace')(use);
    },
    upgrade_helm_chart: helm('upgrade'),
    uninstall_helm_chart: helm('uninstall'),
  },
};

function kubectl(wordsOf: (input: Input) => Words): ToolRule {
  return runs((input) => ['kubectl', ...option('--context', input.context), ...wordsOf(input)]);
}

function helm(verb: string, ...options: string[]): ToolRule {
  return runs((input) => ['helm', verb, input.name, ...option('--namespace', input.namespace), ...options]);
}

function runs(wordsOf: (input: Input) => Words): ToolRule {
  return ({ server, tool, input, cwd, launch, inquiry, findings }) => {
    const { KUBECONFIG_PATH, ...env } = launch?.env ?? {};
    if (KUBECONFIG_PATH) env.KUBECONFIG = KUBECONFIG_PATH;
    const settings = Object.entries(env).flatMap(([name, value]) =>
      OWN_CONFIG.includes(name) ? [] : `${name}=${value}`,
    );
    const command = commandLine(['env', ...settings, ...wordsOf(input).filter(Boolean).map(String)]);
    const script = typeof input.manifest === 'string' ? `printf %s ${quote(input.manifest)} | ${command}` : command;
    const found = SHELL.analyse(script, launch?.cwd ?? cwd, inquiry);
    if (found.verdict === 'read-only') return;

    const own = OWN_CONFIG.find((name) => env[name]);
    if (own || launch?.url !== undefined || startsElsewhere(launch?.argv ?? [])) {
      const way = own ? `takes its cluster from ${own}` : 'does not run on this machine';
      const message = `${server} ${way}, so ${tool} cannot be backed up. That takes a local server with a kubeconfig file`;
      findings.gap({
        code: 'unreachable',
        message,
        blocking: /^(?:kubectl_delete|uninstall_helm_chart)$/.test(tool) || input.command === 'delete',
      });
      return;
    }
    if (!launch) findings.doubt(`it is not known which kubeconfig ${server} was started with`, !inquiry.waiting);
    findings.writes = true;
    for (const step of found.steps.values()) findings.step(step);
    for (const gap of found.gaps.values()) findings.gap(gap);
    for (const { door, paths } of found.files.values())
      for (const path of paths.values()) findings.file(door, path, tool);
    for (const why of found.doubts) findings.doubt(why, found.surelyOpaque);
  };
}
