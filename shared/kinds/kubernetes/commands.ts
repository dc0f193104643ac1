import { withVariables } from '../../doors/engine.ts';
import { kubectlClient } from '../../doors/kubectl.ts';
import type { KubeAccess } from '../../protocol/servers/kubectl.ts';
import { commandLine, quote } from '../../shell/quote.ts';
import type { KindCommands } from '../kind.ts';
import type { KubernetesTarget, Selection, SelectionBy } from './target.ts';

/** Helm's spellings of kubectl's options. */
const HELM_OPTIONS: Record<string, string | undefined> = {
  '--context': '--kube-context',
  '--server': '--kube-apiserver',
  '--tls-server-name': '--kube-tls-server-name',
  '--insecure-skip-tls-verify': '--kube-insecure-skip-tls-verify',
  '--certificate-authority': '--kube-ca-file',
  '--token': '--kube-token',
  '--as': '--kube-as-user',
  '--as-group': '--kube-as-group',
};

/** `with_contents` takes the names that `get -o name` prints. Pods and their like are left to their controllers. */
const FUNCTIONS = `
save() { k get --ignore-not-found --show-managed-fields -o json "$@"; }
contents() {
  types=$(k api-resources --namespaced --verbs=list,delete -o name)
  save "$(echo "$types" | grep -Ev '^(events|leases|pods|endpoints|endpointslices)([.]|$)' | paste -sd, -)" "$@"
}
with_contents() {
  for name; do
    case $name in
      namespace/*) contents -n "\${name#*/}" ;;
      customresourcedefinition.*) save "\${name#*/}" -A ;;
    esac
  done
}`;

/**
 * Server-set fields to clear. A stale owner uid would get the object deleted again, and controllers re-adopt their own.
 */
const SERVER_SET = {
  status: null,
  metadata: { uid: null, resourceVersion: null, creationTimestamp: null, ownerReferences: null },
};

/** `create` brings back what is missing and `replace` the rest. A CRD's objects have to wait for it, hence the loop. */
const RESTORE = String.raw`
saved=$(cat)
[ -n "$saved" ] || exit 0
saved=$(printf '%s\n' "$saved" | k patch --local -f - --type=merge -p '${JSON.stringify(SERVER_SET)}' --show-managed-fields -o json)
for pause in 1 2 4 0; do
  printf '%s\n' "$saved" | k create --validate=false -f - >/dev/null 2>&1 || :
  printf '%s\n' "$saved" | k replace --validate=false -f - >/dev/null && exit 0
  sleep $pause
done
exit 1`;

/** The objects as JSON. A claim's data is not in it. */
export const kubernetes: KindCommands<KubernetesTarget> = {
  kind: 'kubernetes',
  stable: `sed -E '/^ *"(resourceVersion|uid|creationTimestamp|time|generation)": /d'`,
  command: ({ access, selections }) =>
    [prelude(access) + FUNCTIONS, ...selections.flatMap((selection) => saving(selection, access))].join('\n'),
  restore: ({ access }) => prelude(access) + RESTORE,
};

export function namespaceOptions({
  namespace,
  allNamespaces,
}: Pick<Selection, 'namespace' | 'allNamespaces'>): string[] {
  return allNamespaces ? ['--all-namespaces'] : namespace ? [`--namespace=${namespace}`] : [];
}

export function selectorOptions({ selector, fieldSelector }: { selector?: string; fieldSelector?: string }): string[] {
  return [
    ...(selector ? [`--selector=${selector}`] : []),
    ...(fieldSelector ? [`--field-selector=${fieldSelector}`] : []),
  ];
}

/** A manifest's text goes to standard input. */
export function manifestOptions({ paths = [], recursive, kustomization, text }: SelectionBy<'manifest'>): string[] {
  if (kustomization !== undefined) return [`--kustomize=${kustomization}`];
  // kubectl reads the value as a line of CSV.
  const files = paths.map((path) => (/[",]/.test(path) ? `"${path.replaceAll('"', '""')}"` : path));
  return [
    ...(text === undefined ? files : ['-']).map((file) => `--filename=${file}`),
    ...(recursive ? ['--recursive'] : []),
  ];
}

function prelude(access: KubeAccess): string {
  return `set -e\nk() { ${commandLine(kubectlClient(access))} "$@"; }`;
}

function saving(selection: Selection, access: KubeAccess): string[] {
  const where = namespaceOptions(selection);
  const get = (args: string[], input = ''): string[] => {
    const lines = [`${input}${commandLine(['save', ...where, ...args])}`];
    if (selection.effect === 'change') return lines;
    const listing = commandLine(['k', 'get', '--ignore-not-found', '-o', 'name', ...where, ...args]);
    return [...lines, `with_contents $(${input}${listing})`];
  };
  switch (selection.by) {
    case 'type':
      return get([...selectorOptions(selection), '--', selection.type, ...(selection.names ?? [])]);
    case 'manifest': {
      const { text, prune } = selection;
      const named = get(manifestOptions(selection), text === undefined ? '' : `printf %s ${quote(text)} | `);
      return prune ? [...named, ...get([...selectorOptions(prune), prune.type])] : named;
    }
    case 'release': {
      const { name, storage } = selection;
      const options = access.options.map((word) => word.replace(/^--[\w-]+/, (flag) => HELM_OPTIONS[flag] ?? flag));
      const helm = commandLine(withVariables(access.env, ['helm', ...options, ...where, 'get', 'manifest', name]));
      const records = commandLine(['save', ...where, storage, `--selector=owner=helm,name=${name}`]);
      const objects = get(['--filename=-'], `printf '%s\\n' "$manifest" | `);
      return [
        `records=$(${records})`,
        'if [ -n "$records" ]; then',
        `printf '%s\\n' "$records"`,
        `manifest=$(${helm})`,
        ...objects,
        'fi',
      ];
    }
    case 'namespace':
      return [commandLine(['contents', ...where])];
  }
}
