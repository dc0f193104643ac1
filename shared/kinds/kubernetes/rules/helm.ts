import { type Arg, isLiteral, textOf, unknown } from '../../../shell/arg.ts';
import { understood } from '../../../shell/rules/arguments.ts';
import type { Option, Options } from '../../../shell/rules/options.ts';
import { isOn } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import type { Selection } from '../target.ts';
import { accessOf } from './access.ts';
import { isDryRun, parseFlags } from './options.ts';
import { type Aim, destroys, save, saveBlindly, whereOf } from './step.ts';

/** Helm's options, keyed by the names that kubectl's table uses for them. */
const HELM = {
  kubeconfig: '--kubeconfig=',
  context: '--kube-context=',
  server: '--kube-apiserver=',
  serverName: '--kube-tls-server-name=',
  insecure: '--kube-insecure-skip-tls-verify[=]',
  authority: '--kube-ca-file=',
  token: '--kube-token=',
  as: '--kube-as-user=',
  asGroup: '--kube-as-group=',
  home: '-n= --namespace=',
  dryRun: '--dry-run[=]',
  help: '-h --help',
  createsNamespace: '--create-namespace[=]',
  generatesName: '-g --generate-name[=] --name-template=',
  takesOver: '--take-ownership[=]',
  fetches: '--dependency-update[=]',
  renderer: '--post-renderer=',
  cascade: '--cascade=',
  other: `-f= -i -l= -o= --atomic[=] --burst-limit= --ca-file= --cert-file= --cleanup-on-fail[=] --color= --colour=
    --content-cache= --debug[=] --description= --devel[=] --disable-openapi-validation[=] --enable-dns[=] --force[=]
    --force-conflicts[=] --force-replace[=] --hide-notes[=] --hide-secret[=] --history-max= --ignore-not-found[=]
    --insecure-skip-tls-verify[=] --install[=] --keep-history[=] --key-file= --keyring= --labels= --no-hooks[=] --output=
    --pass-credentials[=] --password= --plain-http[=] --post-renderer-args= --qps= --recreate-pods[=] --registry-config=
    --render-subchart-notes[=] --replace[=] --repo= --repository-cache= --repository-config= --reset-then-reuse-values[=]
    --reset-values[=] --reuse-values[=] --rollback-on-failure[=] --server-side[=] --set= --set-file= --set-json=
    --set-literal= --set-string= --skip-crds[=] --skip-schema-validation[=] --timeout= --username= --values= --verify[=]
    --version= --wait[=] --wait-for-jobs[=]`,
};
type Given = Options<keyof typeof HELM>;

/** The variables that Helm falls back on for options that are not given. */
const VARIABLES = {
  context: 'HELM_KUBECONTEXT',
  server: 'HELM_KUBEAPISERVER',
  serverName: 'HELM_KUBETLS_SERVER_NAME',
  insecure: 'HELM_KUBEINSECURE_SKIP_TLS_VERIFY',
  authority: 'HELM_KUBECAFILE',
  token: 'HELM_KUBETOKEN',
  as: 'HELM_KUBEASUSER',
  asGroup: 'HELM_KUBEASGROUPS',
  home: 'HELM_NAMESPACE',
} as const;

const STORAGES = ['secrets', 'configmaps'] as const;
const UNINSTALL = /^(uninstall|un|delete|del)$/;
const RELEASE = /^[a-z\d][a-z\d.-]*$/;

export const helm: Rule = {
  programs: ['helm'],
  claims(args) {
    const verb = textOf(parseFlags(args, HELM).operands[0]) ?? '';
    return UNINSTALL.test(verb) || /^(install|upgrade|rollback)$/.test(verb);
  },
  apply(run) {
    run.reachesOut();
    const options = parseFlags(run.args, HELM);
    const [verb, ...operands] = options.operands as [string, ...Arg[]];
    if (options.has('help')) return;
    if (options.has('renderer') || isOn(options, 'fetches'))
      run.opaque('an option of helm runs a program or writes files');
    if (isDryRun(options)) return;
    if (understood(run, options.unknown) && options.uncertain)
      run.opaque('a word of helm is known only when it runs, and may be an option');

    const aim = aimOf(run, verb, options);
    const driver = variable(run, 'HELM_DRIVER') ?? 'secret';
    const storage = STORAGES.find((one) => driver === one || driver === one.slice(0, -1));
    if (!storage) {
      saveBlindly(aim, 'keeps its releases outside the cluster');
      return;
    }

    const names = isOn(options, 'generatesName') ? [undefined] : UNINSTALL.test(verb) ? operands : operands.slice(0, 1);
    const { effect, where } = aim;
    if (where.allNamespaces || !names.every(isLiteral)) {
      saveBlindly(aim, 'names a release that is known only when it runs');
      return;
    }
    if (isOn(options, 'takesOver')) saveBlindly(aim, 'takes over objects that only its chart names');
    const revision = textOf(operands[1] ?? '0') ?? '';
    const rollback = verb === 'rollback' && /^\d{1,9}$/.test(revision) ? Number(revision) : undefined;
    const selections = names
      .filter((name) => RELEASE.test(name))
      .map(
        (name): Selection => ({
          by: 'release',
          name,
          storage,
          effect: rollback === undefined ? effect : 'delete',
          rollback,
          ...where,
        }),
      );
    if (isOn(options, 'createsNamespace') && where.namespace)
      selections.push({ by: 'type', type: 'namespaces', names: [where.namespace], effect: 'change' });
    save(aim, selections);
  },
};

function aimOf(run: Invocation, verb: string, options: Given): Aim {
  const inherited = Object.entries(VARIABLES).flatMap(([name, spelling]): Option<string>[] => {
    // Don't copy the agent's own token into the plan: the driver reads it from the environment.
    const isWanted =
      !options.given.some((option) => option.name === name) && (name !== 'token' || run.assigned.has(spelling));
    const value = isWanted ? variable(run, spelling) : undefined;
    const values = name === 'asGroup' && isLiteral(value) ? value.split(',') : value === undefined ? [] : [value];
    return values.map((one) => ({ name, spelling, value: one }));
  });
  const given = [...inherited, ...options.given];
  const removal = options.value('cascade') === 'orphan' ? 'orphan' : 'delete';
  // What an upgrade drops from the release is known only once the chart has been fetched and rendered.
  const effect = UNINSTALL.test(verb) ? removal : verb === 'install' ? 'change' : 'may-delete';
  const where = whereOf(given.findLast(({ name }) => name === 'home')?.value);
  return { run, what: `helm ${destroys(effect) ? 'uninstall' : verb}`, effect, access: accessOf(run, given), where };
}

/** Beyond a door only the variables that the call sets are known, and the rest are taken to be unset. */
function variable(run: Invocation, name: string): Arg | undefined {
  const value = run.env(name);
  return value === undefined && run.assigned.has(name) ? unknown(`$${name}`, { single: true }) : value || undefined;
}
