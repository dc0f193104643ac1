import { describe, expect, it } from 'vitest';
import { planOn } from '../../support/planner.ts';

const stops = (command: string) => planOn(command).gaps.flatMap(({ blocking, message }) => (blocking ? [message] : []));

describe('cloud and hosting commands', () => {
  it.each([
    [
      'aws --profile prod rds delete-db-instance --db-instance-identifier shop --skip-final-snapshot',
      '(shop) destroys a database',
    ],
    ['aws ec2 --region eu-west-1 terminate-instances --instance-ids=i-1', '(i-1) destroys a virtual machine'],
    ['for s in a; do aws cloudformation delete-stack --stack-name "$s"; done', '(a) destroys every resource'],
    ['aws rds delete-db-cluster-snapshot --db-cluster-snapshot-identifier s', 'a backup'],
    ['aws glue delete-crawler --name c', 'aws glue delete-crawler (c) destroys a resource'],
    ['aws secretsmanager delete-secret --secret-id a --force-delete-without-recovery', 'a secret'],
    ['gcloud --project p beta sql instances delete main -q', 'gcloud sql instances delete (main) destroys a database'],
    ['gcloud storage mv gs://b/a gs://b/c >/dev/null; gcloud storage rm -r gs://b/old/', 'stored objects'],
    ['gcloud run services delete "$(pick)"', 'a resource'],
    ['gsutil -m rm -r gs://b/a', 'stored objects'],
    ['gsutil -m rsync -rd a gs://b', 'what the source lacks'],
    ['bq query --nouse_legacy_sql "delete from a.b where true"', 'rows'],
    ['az group delete -n prod --yes', '(prod) destroys a resource group'],
    ['az network vnet subnet delete --name a', 'a resource'],
    ['az deployment group create -g a --mode Complete', 'that the template lacks'],
    ['doctl compute droplet delete 1 -f', 'a virtual machine'],
    ['heroku pg:reset DATABASE -a shop --confirm shop', 'a database'],
    ['fly -a shop volumes destroy vol_1 -y', 'a disk'],
    ['npx vercel@latest project rm shop', 'a site'],
    ['netlify sites:delete 1 --force', 'a site'],
    ['railway volume delete -v data', 'its backups'],
    ['supabase projects delete abc', 'its database'],
    ['firebase firestore:delete --all-collections -f', 'documents'],
    ['npx wrangler d1 execute db --command "DROP TABLE a" --remote', 'tables or rows'],
    ['ssh box pulumi -C infra destroy -y', 'every resource of a stack'],
    ['npx aws-cdk destroy --all', 'every resource of a stack'],
    ['terragrunt run --all -- destroy', 'every resource of a stack'],
  ])('stops %s', (command, said) => {
    expect(stops(command)).toEqual([expect.stringContaining(said)]);
  });

  it.each([
    'aws ec2 terminate-instances --instance-ids i-1 --dry-run',
    'aws rds delete-db-instance help',
    'aws rds delete-db-instance --db-instance-identifier a --final-db-snapshot-identifier b',
    'aws secretsmanager delete-secret --secret-id a',
    'aws sqs delete-message --queue-url u --receipt-handle h',
    'gcloud compute instances delete --help',
    'gcloud compute instances describe delete',
    'gcloud config configurations delete old',
    'gcloud logging read --filter delete',
    'gsutil rsync -r a gs://b',
    'gsutil rsync -n -d a gs://b',
    'az lock create --name delete',
    'wrangler d1 execute db --command "DROP TABLE a"',
    'wrangler kv key delete a --local',
    'pulumi destroy --preview-only',
    'fly deploy',
    'git commit -m "aws rds delete-db-instance"',
  ])('lets %s pass', (command) => {
    expect(stops(command)).toEqual([]);
  });
});
