import { textOf } from '../../../shell/arg.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { accessOf, kubeconfigFiles } from './access.ts';
import { kubectlOptions } from './options.ts';

/** Commands that rewrite the kubeconfig, and so may send the later commands of a call to another cluster. */
export const kubeconfigRules: Rule[] = [
  {
    programs: ['kubectl'],
    claims(args) {
      const [verb, subcommand] = kubectlOptions(args).operands;
      return verb === 'config' && /^(use|set|unset|delete|rename)(-|$)/.test(textOf(subcommand) ?? '');
    },
    apply: changesKubeconfig,
  },
  {
    programs: ['kubectx', 'kubens'],
    claims: (args) => args.length > 0,
    apply(run) {
      changesKubeconfig(run);
      run.opaque(`${run.program} also keeps a history of its own`);
    },
  },
];

function changesKubeconfig(run: Invocation): void {
  const access = accessOf(
    run,
    kubectlOptions(run.args).given.filter(({ name }) => name === 'kubeconfig'),
  );
  const files = access ? kubeconfigFiles(run, access) : [];
  if (files.length === 0) run.opaque(`${run.program} changes a kubeconfig that is known only when it runs`);
  for (const file of files) run.change(file, { follow: true });
}
