import { type Arg, isLiteral, prefixOf } from '../../../shell/arg.ts';
import { type Options, type OptionTable, parseOptions } from '../../../shell/rules/options.ts';
import { KUBECTL_GLOBAL } from './access.ts';

const flags = (names: string): string => names.replace(/[\w-]+/g, '--$&[=]');
const valued = (names: string): string => names.replace(/[\w-]+/g, '--$&=');

/** The options of all the subcommands that change objects. No spelling takes a value in one and none in another. */
const KUBECTL = {
  ...KUBECTL_GLOBAL,
  file: '-f= --filename=',
  kustomize: '-k= --kustomize=',
  recursive: '-R --recursive[=]',
  selector: '-l= --selector=',
  fieldSelector: '--field-selector=',
  all: '--all[=]',
  allNamespaces: '-A --all-namespaces[=]',
  dryRun: '--dry-run[=]',
  local: flags('local list'),
  help: '-h --help',
  output: '-o= --output=',
  force: '--force[=]',
  cascade: '--cascade[=]',
  prune: '--prune[=]',
  prunable: valued('prune-allowlist prune-whitelist'),
  applySet: '--applyset=',
  replicas: '-r= --replicas=',
  name: '--name=',
  exposed: '--expose[=]',
  hashed: '--append-hash[=]',
  podSelector: '--pod-selector=',
  raw: '--raw=',
  other: `-i -t -q -c= -e= -p= ${flags(`allow-missing-template-keys attach command delete-emptydir-data delete-local-data
      disable-eviction edit force-conflicts ignore-daemonsets ignore-not-found interactive leave-stdin-open now
      openapi-patch output-patch overwrite privileged quiet record resolve rm save-config server-side
      show-managed-fields stdin tty validate wait windows-line-endings create-annotation global-default`)}
    ${valued(`aggregation-rule annotation annotations cert chunk-size class cluster-ip clusterip clusterrole containers cpu
      cpu-percent current-replicas default-backend description docker-email docker-password docker-server docker-username
      env external-ip external-name field-manager from from-env-file from-file from-literal grace-period group hard image
      image-pull-policy key keys labels limits load-balancer-ip max max-unavailable memory min min-available node-port
      non-resource-url override-type overrides patch patch-file pod-running-timeout port preemption-policy prefix protocol
      requests resource resource-name resource-version restart role rule schedule scopes serviceaccount session-affinity
      skip-wait-for-delete-timeout subresource target-port tcp template timeout to-revision type value verb`)}`,
};
export type Given = Options<keyof typeof KUBECTL>;

export function kubectlOptions(args: readonly Arg[]): Given {
  return parseFlags(args, KUBECTL);
}

/**
 * As Go's flag library reads them, to which `-n=shop` is `-n shop`. An option that the table lacks counts as unknown
 * only if it might take the next word.
 */
export function parseFlags<Name extends string>(args: readonly Arg[], table: OptionTable<Name>): Options<Name> {
  const words = args.flatMap((arg) =>
    isLiteral(arg) && /^-[a-z]=./s.test(arg) ? [arg.slice(0, 2), arg.slice(3)] : [arg],
  );
  const options = parseOptions(words, table, { exact: true });
  const attached = new Set(words.map((word) => /^(--[\w-]+)=/.exec(prefixOf(word))?.[1]));
  return { ...options, unknown: options.unknown.filter((option) => !attached.has(option)) };
}

/** True only if the command is certainly a dry run. */
export function isDryRun({ given }: Options<string>): boolean {
  const last = given.findLast(({ name }) => name === 'dryRun');
  return (
    last !== undefined &&
    (last.value === undefined || (isLiteral(last.value) && /^(client|server|true)$/.test(last.value)))
  );
}
