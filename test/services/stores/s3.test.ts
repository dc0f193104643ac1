import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { driverSuite } from '../../support/driver-suite.ts';
import { startMinio } from '../../support/minio.ts';
import { planOn } from '../../support/planner.ts';
import { awsEnv, uniqueName } from '../../support/stores.ts';
import { type World, world } from '../../support/world.ts';
import { lossAndUndo, withClients } from './clients.ts';

let server: Awaited<ReturnType<typeof startMinio>>;
beforeAll(async () => {
  server = await startMinio();
});
afterAll(() => server.stop());

const CURL = `curl -fsS --aws-sigv4 aws:amz:us-east-1:s3 -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD'`;
const AT = '"$AWS_ENDPOINT_URL/$B"';
/** An object's content, headers and tags. */
const described = (key: string) =>
  `${CURL} -i ${AT}/${key} | grep -iE '^(content-|cache-|x-amz-meta|[^:]*$)'; ${CURL} ${AT}/${key}?tagging=`;
const LISTING = `rclone lsf -R --files-only --format psh "store:$B" | grep -v later | sort`;

function withBucket(here: World): World {
  withClients(here, { ...awsEnv(server), B: uniqueName() }).sh(`mkdir -p ~/.config/rclone
    cat >~/.config/rclone/rclone.conf <<END
[store]
type = s3
provider = Minio
endpoint = $AWS_ENDPOINT_URL
access_key_id = $AWS_ACCESS_KEY_ID
secret_access_key = $AWS_SECRET_ACCESS_KEY
[docs]
type = alias
remote = store:$B/docs
[disk]
type = local
END
    ${CURL} -X PUT ${AT}
    ${CURL} -X PUT ${AT}/docs/a%20b.txt -d one -H 'content-type: text/plain' -H 'x-amz-meta-owner: web' -H 'x-amz-tagging: tier=gold'
    ${CURL} -X PUT ${AT}/kept -d two`);
  return here;
}

const later = { work: `${CURL} -X PUT ${AT}/docs/later -d later`, stays: `${CURL} ${AT}/docs/later` };

describe('aws s3', () => {
  driverSuite({
    kind: 's3',
    given: withBucket,
    call: 'aws s3 rm "s3://$B/docs" --recursive',
    state: `${LISTING}; ${described('docs/a%20b.txt')}`,
    traces: `${CURL} ${AT}?versions=`,
    later,
    cutOff: (here) => Object.assign(here.env, { AWS_ENDPOINT_URL: 'http://127.0.0.1:1' }),
  });
});

describe('rclone', () => {
  driverSuite({
    kind: 's3',
    given: withBucket,
    call: 'rclone delete docs:',
    state: LISTING,
    traces: `${CURL} ${AT}?versions=`,
    later,
    cutOff: (here) => here.sh(`sed -i 's|^endpoint.*|endpoint = http://127.0.0.1:1|' ~/.config/rclone/rclone.conf`),
  });

  it('saves through a connection string, and never shows the secret in it', async () => {
    const here = withBucket(world());
    const { AWS_ENDPOINT_URL: url, AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret, B } = here.env;
    delete here.env.AWS_SECRET_ACCESS_KEY;
    const before = here.sh(LISTING);
    const remote = `:s3,provider=Minio,endpoint='${url}',access_key_id=${id},secret_access_key=${secret}`;
    const backup = await here.call(`rclone moveto "${remote}:${B}/kept" got`);
    expect(here.unregret(['show', backup.id, '--json']).stdout).not.toContain(secret);
    expect((await here.guard.undo()).items.map(({ kind, status }) => `${kind} ${status}`)).toEqual([
      'files exact',
      's3 exact',
    ]);
    expect(here.sh(LISTING)).toBe(before);
    const [step] = planOn(`rclone delete "${remote}:${B}/kept"`).steps;
    expect(here.sh(`(${step.command}) | tar -xOf -`)).toBe('two');
  });

  it('stops a deletion on a remote of another kind, and lets a copy to it go ahead', async () => {
    const here = withBucket(world());
    here.sh('mkdir data; echo a >data/a');
    const stopped = await here.call('rclone purge disk:data');
    expect(stopped).toMatchObject({ action: 'ask', gaps: [{ code: 'unsupported', blocking: true }] });
    expect(await here.call('rclone copy data disk:copy')).toMatchObject({ action: 'warn', coverage: 'none' });
  });
});

it('undoes `aws s3 sync --delete` and `rclone purge` over 1,100 objects', () => {
  const here = withBucket(world());
  here.sh(`mkdir many site; for n in $(seq 1100); do echo $n >many/$n; done; echo new >site/7; echo new >site/index.html
    rclone copy -q --transfers 16 --no-check-dest many "store:$B"
    ${CURL} -X PUT ${AT}?tagging= -d '<Tagging><TagSet><Tag><Key>team</Key><Value>web</Value></Tag></TagSet></Tagging>'`);
  const state = () =>
    here.try(`${LISTING}; ${described('docs/a%20b.txt')}; ${described('7')}; ${CURL} ${AT}?tagging=`).stdout;
  expect(lossAndUndo(here, 'aws s3 sync site "s3://$B" --delete --quiet', state).items).toHaveLength(1103);
  lossAndUndo(here, 'rclone purge "store:$B"', state);
});

it('undoes both sides of a move, and a bucket that is emptied and then removed', () => {
  const here = withBucket(world());
  here.sh('echo mine >kept');
  const state = () => here.try(`${LISTING}; cat kept`).stdout;
  lossAndUndo(here, 'aws s3 mv "s3://$B/kept" .', state);
  lossAndUndo(here, 'aws s3 rm "s3://$B" --recursive && aws s3api delete-bucket --bucket "$B"', state);
});

it('gets the credentials of a profile with a credential_process from the aws CLI', () => {
  const here = withBucket(world());
  here.sh(`mkdir ~/.aws
    printf '{"Version":1,"AccessKeyId":"%s","SecretAccessKey":"%s"}' "$AWS_ACCESS_KEY_ID" "$AWS_SECRET_ACCESS_KEY" >~/keys
    printf '[profile helper]\\ncredential_process = cat %s/keys\\n' ~ >~/.aws/config`);
  here.env.AWS_SECRET_ACCESS_KEY = 'of-another-account';
  lossAndUndo(here, 'aws --profile helper s3api delete-object --bucket "$B" --key kept', () => here.sh(LISTING));
});
