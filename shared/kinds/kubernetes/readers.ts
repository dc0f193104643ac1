import { always, each, type Readers, subcommands, unless } from '../../shell/rules/reader.ts';

const kubectlQuery = unless('--log-file --log-dir --profile-output --output-directory', '-n= -o= -l= -c=');
const kubectl = subcommands(
  {
    ...each('get describe logs top explain events wait version cluster-info api-resources api-versions', kubectlQuery),
    config: subcommands(each('view current-context get-contexts get-clusters get-users', kubectlQuery)),
    auth: subcommands(each('can-i whoami', kubectlQuery)),
    rollout: subcommands(each('status history', kubectlQuery)),
  },
  '-A -n= --namespace= --context= --kubeconfig= --all-namespaces --request-timeout= -v= --as=',
);

const helm = subcommands(
  {
    ...each('list ls status history get show search version env', always),
    ...each('repo plugin dependency', subcommands(each('list ls', always))),
  },
  '-n= --namespace= --kube-context= --kubeconfig=',
);

export const readers: Readers = { other: { kubectl, helm } };
