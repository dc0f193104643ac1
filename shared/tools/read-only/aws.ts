import { type Args, allMatch, each, subcommands } from '../../shell/rules/reader.ts';

/** Many of the `get-` operations write to a file that is named last, so only the well-known ones are here. */
function awsOperation([operation]: Args): boolean {
  return allMatch(
    [operation],
    /^((describe|list|head)-[a-z\d-]+|get-(caller-identity|parameters?|role|user|policy|function|log-events)|filter-log-events|tail|ls|list)$/,
  );
}

export const aws = subcommands(
  each(
    `s3 s3api sts ec2 ecs ecr eks iam rds lambda logs dynamodb cloudformation cloudwatch cloudfront route53 sqs sns ssm
     secretsmanager kms elbv2 autoscaling configure`,
    awsOperation,
  ),
  '--profile= --region= --output= --endpoint-url= --no-cli-pager',
);
