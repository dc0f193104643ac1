import {
  type Args,
  allMatch,
  always,
  each,
  given,
  only,
  type Reader,
  subcommands,
  unless,
  valuesOf,
} from './reader.ts';

const listing = subcommands(each('ls list inspect', always));

const compose = subcommands(
  { ...each('ps ls logs top images port version', always), config: unless('-o --output --lock-image-digests') },
  '-fp= --file= --project-name= --project-directory= --profile= --env-file=',
);

const docker = subcommands(
  {
    ...each('ps images inspect logs top stats port diff history info version search events', always),
    ...each('volume network node secret config plugin', listing),
    container: subcommands(each('ls list ps inspect logs top stats port diff', always)),
    image: subcommands(each('ls list inspect history', always)),
    service: subcommands(each('ls ps inspect logs', always)),
    context: subcommands(each('ls list inspect show', always)),
    system: subcommands(each('df info events', always)),
    compose,
  },
  '-cH= --context= --host=',
);

const kubectlQuery = unless('--log-file --log-dir --profile-output --output-directory', 'nolc');
const kubectl = subcommands(
  {
    ...each('get describe logs top explain events wait version cluster-info api-resources api-versions', kubectlQuery),
    config: subcommands(each('view current-context get-contexts get-clusters get-users', kubectlQuery)),
    auth: subcommands(each('can-i whoami', kubectlQuery)),
    rollout: subcommands(each('status history', kubectlQuery)),
  },
  '-A -n= --namespace= --context= --kubeconfig= --all-namespaces --request-timeout= -v= --as=',
);

/** With a field and no method, `gh api` sends a POST. */
const ghApi = only(
  '-i -XHqtfF= --method= --header= --jq= --template= --field= --raw-field= --hostname= --include --paginate --slurp',
  (scan) =>
    allMatch(valuesOf(scan, '-X --method'), /^(GET|HEAD)$/i) &&
    allMatch(valuesOf(scan, '-H --header'), /^(accept|x-github-api-version):/i) &&
    (given('-X --method')(scan) || !given('-f -F --field --raw-field')(scan)),
);

const gh = subcommands(
  {
    ...each(
      'issue repo release workflow gist label secret variable cache ruleset project',
      subcommands(each('list ls view status', always), '-R= --repo='),
    ),
    pr: subcommands(each('list ls view status diff checks', always), '-R= --repo='),
    run: subcommands(each('list ls view watch', always), '-R= --repo='),
    auth: subcommands({ status: always }),
    ...each('search status version', always),
    api: ghApi,
  },
  '-R= --repo=',
);

/** Many of the `get-` operations write to a file that is named last, so only the well-known ones are here. */
function awsOperation([operation]: Args): boolean {
  return allMatch(
    [operation],
    /^((describe|list|head)-[a-z\d-]+|get-(caller-identity|parameters?|role|user|policy|function|log-events)|filter-log-events|tail|ls|list)$/,
  );
}

const aws = subcommands(
  each(
    `s3 s3api sts ec2 ecs ecr eks iam rds lambda logs dynamodb cloudformation cloudwatch cloudfront route53 sqs sns ssm
     secretsmanager kms elbv2 autoscaling configure`,
    awsOperation,
  ),
  '--profile= --region= --output= --endpoint-url= --no-cli-pager',
);

/** The subcommands of container, cluster and cloud clients that only report. */
export const SERVICE_READERS: Record<string, Reader> = {
  ...each('docker podman', docker),
  'docker-compose': compose,
  kubectl,
  helm: subcommands(
    {
      ...each('list ls status history get show search version env', always),
      ...each('repo plugin dependency', subcommands(each('list ls', always))),
    },
    '-n= --namespace= --kube-context= --kubeconfig=',
  ),
  gh,
  aws,
  ...each(
    'terraform tofu',
    subcommands({
      ...each('version show output', always),
      ...each('state workspace', subcommands(each('list show', always))),
    }),
  ),
};
