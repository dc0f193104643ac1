import { describe, expect, it } from 'vitest';
import { holdsCredentials } from '../../../../sdk/core/planning/withheld.ts';
import { masking } from '../../../../sdk/core/undo/export.ts';
import { Redactor } from '../../../../shared/privacy/redact.ts';
import { planOn } from '../../../support/planner.ts';

const REMOTES = "git config --get-regexp '^remote[.].*[.](url|gh-resolved)$'";
const machine = {
  env: { T: 'abcd1234efgh', API: 'https://h.test/api' },
  files: { token: 'wxyz9876\n', 'curl.conf': '\uFEFF# mine\r\nrequest = DELETE\r\nheader: "X-Api-Key: wxyz9876"\r\n' },
  outputs: {
    [REMOTES]: 'remote.origin.url git@github.com:me/app.git\nremote.upstream.url https://github.com/ada/app\n',
  },
};
const targets = (command) =>
  planOn(command, machine).steps.flatMap(({ kind, target }) => (kind === 'http' ? [target] : []));
const GITHUB = 'https://api.github.com/repos/ada/app';

describe('rules for HTTP clients', () => {
  it.each([
    ['curl -sSfXDELETE h.test/a/1', 'DELETE http://h.test/a/1'],
    ['curl --request PATCH --json {} --url "$API/a/1"', 'PATCH https://h.test/api/a/1'],
    [
      'curl -X DELETE "h.test/a/{1,x}" h.test/b/[08-09]',
      'DELETE http://h.test/a/1,DELETE http://h.test/a/x,DELETE http://h.test/b/08,DELETE http://h.test/b/09',
    ],
    ['curl h.test/a --next -X PUT h.test/b', 'PUT http://h.test/b'],
    ["curl -T 'dir/a b' h.test/dav/", 'PUT http://h.test/dav/a%20b'],
    ["curl -G -X DELETE --data-urlencode 'q=a b' h.test/a?x=1", 'DELETE http://h.test/a?x=1&q=a%20b'],
    ['curl -K curl.conf h.test/a/1', 'DELETE http://h.test/a/1'],
    ['curl -d title=x h.test/wp-json/wp/v2/posts/4', 'PATCH http://h.test/wp-json/wp/v2/posts/4'],
    ["curl 'h.test/?rest_route=/wp/v2/posts/4&_method=DELETE'", 'DELETE http://h.test/?rest_route=/wp/v2/posts/4'],
    ['wget -qO- --method=delete h.test/a/1', 'DELETE http://h.test/a/1'],
    ['http DELETE :3000/a/1 force==true', 'DELETE http://localhost:3000/a/1?force=true'],
    ['https -A bearer -a "$T" put h.test/a/1 title=x n:=1', 'PUT https://h.test/a/1'],
    ['gh api -X PATCH /repos/{owner}/{repo}/issues/3 -f body=x', `PATCH ${GITHUB}/issues/3`],
    ['gh api -X PUT repos/ada/app/contents/a -f branch=dev', `PUT ${GITHUB}/contents/a?ref=dev`],
    ['gh issue delete 3 --yes', `DELETE ${GITHUB}/issues/3`],
    [
      "gh issue edit '#3' https://github.com/ada/app/issues/4 -b x",
      `PATCH ${GITHUB}/issues/3,PATCH ${GITHUB}/issues/4`,
    ],
    ["gh -R git.test/o/r label delete 'a b' --yes", 'DELETE https://git.test/api/v3/repos/o/r/labels/a%20b'],
    ['gh release upload v1 a.zip --clobber', `DELETE ${GITHUB}/releases/tags/v1`],
    ['GH_HOST=git.test gh repo delete o/r --yes', 'DELETE https://git.test/api/v3/repos/o/r'],
  ])('%s', (command, wanted) => {
    expect(
      targets(command)
        .map(({ method, url }) => `${method} ${url}`)
        .join(),
    ).toBe(wanted);
    expect(planOn(command, machine).verdict).toBe('known');
  });

  it.each(['http GET h.test/a', 'http -I h.test/a q==1', 'gh api repos/a/b --silent', 'curl -G -d a=1 h.test'])(
    '%s only reads',
    (command) => {
      expect(planOn(command, machine).verdict).toBe('read-only');
    },
  );

  it.each([
    "gh api graphql -f query='mutation { x }'",
    'curl -d a=1 h.test/a',
    'curl -X GET -d a=1 h.test/a',
    "curl -H 'X-HTTP-Method-Override: DELETE' h.test/a/1",
    'curl -X DELE ftp://h.test/a',
    'wget -O- --post-data a=1 h.test/a',
    'http h.test/a',
    'gh issue comment 3 -b hello',
    'gh issue edit 3 --add-project x',
  ])('%s is opaque', (command) => {
    expect(planOn(command, machine).verdict).toBe('opaque');
  });

  it.each([
    'curl -X DELETE "$(next-url)"',
    'curl -X DELETE -H "Authorization: $(login)" h.test/a/1',
    'curl --socks5 p -X DELETE h.test/a/1',
    'id=$(pick); curl -X DELETE "h.test/a/$id/b/$id"',
    'gh repo delete app --yes',
  ])('%s cannot be saved', (command) => {
    expect(targets(command)).toEqual([]);
    expect(planOn(command, machine).gaps).toContainEqual(
      expect.objectContaining({ code: 'unresolved', blocking: true }),
    );
  });

  it.each([
    ['-H "Authorization: token $T"', ['token ', { variable: 'T' }]],
    ['-u "dev:$T"', ['dev:', { variable: 'T' }]],
    ['--oauth2-bearer "$(cat token)"', ['Bearer ', { file: '/home/dev/app/token' }]],
    ['-K curl.conf', [{ file: '/home/dev/app/curl.conf', after: 'header: "X-Api-Key: ' }]],
    ['-H "Authorization: Bearer $(gh auth token)"', ['Bearer ', { gh: 'github.com' }]],
  ])('keeps the credentials of %s as a reference', (options, value) => {
    const command = `curl -X DELETE ${options} h.test/a/1`;
    expect(targets(command)[0].access.credentials.map((each) => each.value)).toEqual([value]);
    expect(JSON.stringify(planOn(command, machine).steps)).not.toMatch(/abcd1234|wxyz9876/);
  });

  it('shows no credential that the call spells out', () => {
    const { steps } = planOn(
      "curl -X PUT -H 'X-Auth: hunter2' -b sid=hunter2 -x me:hunter2@p 'me:hunter2@h.test/a?token=hunter2'",
    );
    expect(steps[0].target.access.credentials).toHaveLength(5);
    expect(JSON.stringify(steps, masking())).not.toContain('hunter2');
  });

  it('sends the service no credential, whatever its variable is called or its file looks like', () => {
    const request = {
      command: 'curl -H "Authorization: token $T" -K c',
      facts: [{ name: 'T', value: machine.env.T }, { value: 'silent\nuser = "dev:hunter2"\n' }],
    };
    expect(JSON.stringify(new Redactor(machine.env).hide(request))).not.toMatch(/abcd1234|hunter2/);
    const plan = planOn('curl -X DELETE -u "dev:$(cat token)" h.test/a/1', machine);
    expect(plan.asked.filter((question) => holdsCredentials(plan, question))).toEqual([
      { kind: 'file', path: '/home/dev/app/token' },
    ]);
  });
});
