import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { driverSuite } from '../../support/driver-suite.ts';
import { type Gitea, gitea, startGitea } from '../../support/gitea.ts';
import { needs } from '../../support/programs.ts';
import { freePort, startProgram } from '../../support/server-program.ts';
import { world } from '../../support/world.ts';

const gh = needs('gh', 'bash scripts/services/web.sh');
const httpie = needs('http', 'bash scripts/services/web.sh');

const CURL = 'curl -sS --fail-with-body -H "Authorization: token $GITEA_TOKEN"';
const GH = 'gh api -H "Authorization: token $GITEA_TOKEN"';
const BODY = 'C:\\new "quoted"\r\n\r\n- é ';

/** Each prints without ids, numbers and dates. */
const STATE = `get() { ${CURL} "$R$1"; }
  files() { jq -r '.assets[] | .name + " " + .browser_download_url' | while read -r line; do echo "\${line% *} $(${CURL} "\${line##* }" | sha256sum)"; done; }
  for n in $(get '/issues?state=all' | jq 'map(select(.title != "later")) | sort_by(.title) | .[].number'); do
    get /issues/$n | jq -c '[.title, .body, .state, [.labels[].name], .milestone.title, [.assignees[]?.login], .is_locked]'
    get /issues/$n | files
    get /issues/$n/comments | jq -c '.[].body'
    get /issues/$n/comments | jq '.[]' | files
  done
  get /labels | jq -c '.[] | [.name, .color, .description]'
  get '/milestones?state=all' | jq -c '.[] | [.title, .state]'
  get /releases | jq -c '.[] | [.tag_name, .name, .body, .prerelease]'
  get /releases | jq '.[]' | files
  get '' | jq -c '[.name, .description, .private, .default_branch, .topics, .archived]'`;
const GIT = 'git -c "http.extraHeader=Authorization: token $GITEA_TOKEN"';
const REFS = `${GIT} ls-remote "$GITEA/$REPO.git"`;

describe.skipIf(!gitea || !gh || !httpie)('Gitea', () => {
  let server: Gitea;
  beforeAll(async () => {
    server = await startGitea();
  });
  afterAll(() => server?.stop());

  /** Issue 1 has a label, a milestone, two comments and two attachments. Release v1 has two assets. */
  async function given(here = world()) {
    const { api, attach } = server;
    const repo = await server.repository({ description: 'mine' });
    const at = `/repos/${repo}`;
    const label = await api('POST', `${at}/labels`, { name: 'a bug', color: '#ff0000', description: 'broken' });
    const milestone = await api('POST', `${at}/milestones`, { title: 'first' });
    await api('POST', `${at}/issues`, {
      title: 'one',
      body: BODY,
      labels: [label.id],
      milestone: milestone.id,
      assignees: ['dev'],
      closed: true,
    });
    await attach(`${at}/issues/1`, 'lög "1".bin', randomBytes(5000));
    const comment = await api('POST', `${at}/issues/1/comments`, { body: BODY });
    await api('POST', `${at}/issues/1/comments`, { body: 'second' });
    await attach(`${at}/issues/comments/${comment.id}`, 'b.txt', 'b');
    const release = await api('POST', `${at}/releases`, {
      tag_name: 'v1',
      name: 'First',
      body: BODY,
      prerelease: true,
    });
    await attach(`${at}/releases/${release.id}`, 'app.zip', randomBytes(300_000));
    await attach(`${at}/releases/${release.id}`, 'sums.txt', 'sums');

    here.configure({ deadlineSeconds: 120 }).install({ gh: `exec ${gh} "$@"`, http: `exec ${httpie} "$@"` });
    here.sh(`mkdir -p ~/.config/httpie; echo '{"disable_update_warnings":true}' >~/.config/httpie/config.json`);
    Object.assign(here.env, {
      ...{ GH_TELEMETRY: '0', GH_NO_UPDATE_NOTIFIER: '1', GH_TOKEN: 'unused' },
      ...{
        GITEA: server.url,
        GITEA_TOKEN: server.token,
        GITEA_PASSWORD: server.password,
        REPO: repo,
        R: `${server.url}/api/v1${at}`,
      },
      ...{ LABEL: `${label.id}`, MILESTONE: `${milestone.id}`, COMMENT: `${comment.id}`, RELEASE: `${release.id}` },
    });
    return here;
  }

  /** Runs a call between the built hook's two events, undoes it with the built command, and gives the items. */
  function loseAndUndo(here, command, state = STATE, notice = '') {
    const before = here.sh(state);
    const stdout = notice ? expect.stringMatching(`^{"systemMessage":"unregret could not save.*${notice}`) : '';
    expect(here.hook('PreToolUse', command)).toMatchObject({ status: 0, stdout });
    here.sh(command);
    here.hook('PostToolUse', command);
    expect(here.try(state).stdout).not.toBe(before);
    const { items } = here.unregret(['undo', '--yes', '--json']).json();
    expect(items.filter(({ status }) => !['exact', 'recreated', 'manual'].includes(status))).toEqual([]);
    expect(here.sh(state)).toBe(before);
    return items.map(({ status }) => status);
  }

  driverSuite({
    kind: 'http',
    given,
    call: `${CURL} -X PATCH $R/issues/1 --json '{"title":"other","body":"gone","state":"open"}'`,
    state: `${CURL} $R/issues/1 | jq -c '[.title, .body, .state]'`,
    traces: `${CURL} $R/issues/1 $R/issues/1/timeline`,
    later: { work: `${CURL} -X DELETE $R/issues/1/labels`, stays: `${CURL} $R/issues/1 | jq -e '.labels == []'` },
    cutOff: (here) => Object.assign(here.env, { GITEA_TOKEN: 'revoked' }),
  });

  it('makes a deleted issue again with its comments and attachments, once, and can take that back', async () => {
    const here = await given();
    const before = here.sh(STATE);
    expect(loseAndUndo(here, `${CURL} -X DELETE $R/issues/1`)).toEqual(Array(5).fill('recreated'));
    const [undo, call] = here.unregret(['list', '--json']).json();
    expect(call.coverage).toBe('full');
    here.unregret(['undo', call.id, '--yes']);
    expect(here.sh(STATE)).toBe(before);
    expect(here.unregret(['undo', undo.id, '--yes']).status).toBe(0);
    expect(here.sh(`${CURL} "$R/issues?state=all"`).trim()).toBe('[]');
  });

  it.each([
    ["an issue's body replaced by gh api", `${GH} -X PATCH $R/issues/1 -f body=gone`, ['exact']],
    ["an issue's labels replaced", `${CURL} -X PUT $R/issues/1/labels --json '{"labels":[]}'`, ['exact']],
    [
      'a label deleted by wget',
      'wget -qO- --method=DELETE --header "Authorization: token $GITEA_TOKEN" $R/labels/$LABEL',
      ['recreated', 'recreated'],
    ],
    [
      'a milestone deleted by httpie',
      'http -I --check-status -a "dev:$GITEA_PASSWORD" DELETE $R/milestones/$MILESTONE',
      ['recreated', 'recreated'],
    ],
    [
      'a release deleted with its assets',
      `${CURL} -X DELETE $R/releases/$RELEASE`,
      ['recreated', 'recreated', 'recreated'],
    ],
  ])('takes back %s', async (_, command, statuses) => {
    expect(loseAndUndo(await given(), command)).toEqual(statuses);
  });

  it('keeps a label and a milestone that an issue was given since', async () => {
    const here = await given();
    const at = `/repos/${here.env.REPO}`;
    await here.call(`${CURL} -X DELETE $R/issues/1/labels`);
    await server.api('POST', `${at}/labels`, { name: 'later', color: '#00ff00' });
    await server.api('POST', `${at}/issues/1/labels`, { labels: ['later'] });
    expect((await here.guard.undo()).ok).toBe(true);

    await here.call(`${CURL} -X DELETE $R/milestones/$MILESTONE`);
    const { id } = await server.api('POST', `${at}/milestones`, { title: 'second' });
    await server.api('PATCH', `${at}/issues/1`, { milestone: id });
    expect((await here.guard.undo()).items.map(({ status }) => status).sort()).toEqual(['conflict', 'recreated']);
    expect(await server.api('GET', `${at}/issues/1`)).toMatchObject({
      labels: [{ name: 'a bug' }, { name: 'later' }],
      milestone: { title: 'second' },
    });
  });

  async function newUser(username: string) {
    const login = { username, email: `${username}@example.com`, password: server.password };
    await server.api('POST', '/admin/users', { ...login, must_change_password: false });
  }

  it('gives back the stars and watchers that an administrator took by hiding or deleting a repository', async () => {
    const here = await given();
    await server.api('PATCH', `/repos/${here.env.REPO}`, { private: false });
    for (const fan of ['fan1', 'fan2']) {
      await newUser(fan);
      await server.api('PUT', `/user/starred/${here.env.REPO}?sudo=${fan}`);
    }
    await server.api('PUT', `/repos/${here.env.REPO}/subscription?sudo=fan1`);
    const state = () =>
      here.sh(
        `${CURL} $R | jq .private; for list in stargazers subscribers; do ${CURL} $R/$list | jq -c 'map(.login) | sort'; done`,
      );
    const before = state();
    expect(await here.call(`${CURL} -X PATCH $R --json '{"private":true}'`)).toMatchObject({ coverage: 'full' });
    expect(state()).not.toContain('fan2');
    expect([(await here.guard.undo()).ok, state()]).toEqual([true, before]);
    await here.call(`${CURL} -X DELETE $R`);
    expect([(await here.guard.undo()).ok, state()]).toEqual([true, before]);
  });

  it('reads every page of a list that has no links', async () => {
    const here = await given();
    for (let n = 0; n < 52; n++)
      await server.api('POST', `/repos/${here.env.REPO}/labels`, { name: `n${n}`, color: '#00ff00' });
    await here.call(
      `for id in $(${CURL} "$R/labels?limit=50&page=2" | jq '.[].id'); do ${CURL} -X DELETE "$R/labels/$id"; done`,
    );
    expect((await here.guard.undo()).items.map(({ status }) => status)).toEqual(Array(3).fill('recreated'));
  });

  it('stops anybody else from making a repository with stars private, and no other edit of it', async () => {
    const here = await given();
    await server.api('PATCH', `/repos/${here.env.REPO}`, { private: false });
    await server.api('PUT', `/user/starred/${here.env.REPO}`);
    await newUser('keeper');
    await server.api('PUT', `/repos/${here.env.REPO}/collaborators/keeper`, { permission: 'admin' });
    const token = `curl -sf -u "keeper:$GITEA_PASSWORD" $GITEA/api/v1/users/keeper/tokens --json '{"name":"t","scopes":["all"]}'`;
    here.env.GITEA_TOKEN = JSON.parse(here.sh(token)).sha1;
    const edit = (body: string) => here.call(`${CURL} -X PATCH $R --json ${body}`);
    expect(await edit(`'{"private":true}'`)).toMatchObject({ action: 'ask', gaps: [{ code: 'irreversible' }] });
    expect(await edit(`'{"description":"other"}'`)).toMatchObject({ action: 'pass', coverage: 'full' });
    expect(await edit('"$(jq -n --arg time "$(date)" {})"')).toMatchObject({ action: 'pass', coverage: 'partial' });
  });

  it('takes back an edit and a deletion of a wiki page', async () => {
    const here = await given();
    await server.api('POST', `/repos/${here.env.REPO}/wiki/new`, { title: 'On call', content_base64: btoa('a\\b') });
    const state = `${CURL} $R/wiki/page/On-call | jq -c '[.title, .content_base64]'`;
    const edit = `${CURL} -X PATCH $R/wiki/page/On-call --json '{"title":"On call","content_base64":"eA=="}'`;
    expect(loseAndUndo(here, edit, state)).toEqual(['exact']);
    expect(loseAndUndo(here, `${CURL} -X DELETE $R/wiki/page/On-call`, state)).toEqual(['exact']);
  });

  it('takes back a loop over issues that it cannot foresee, with a token that is good for issues only', async () => {
    const here = await given();
    const made = here.sh(
      `curl -sf -u "dev:$GITEA_PASSWORD" $GITEA/api/v1/users/dev/tokens --json '{"name":"issues","scopes":["write:issue"]}'`,
    );
    here.env.ISSUES_TOKEN = JSON.parse(made).sha1;
    const curl = CURL.replace('GITEA_TOKEN', 'ISSUES_TOKEN');
    const command = `${curl} "$R/issues?state=all" | jq '.[].number' | while read -r n; do ${curl} -X DELETE "$R/issues/$n"; done`;
    expect(loseAndUndo(here, command)).toEqual(Array(5).fill('recreated'));
  });

  it('takes back a file, a branch, a comment with its attachment, and a label of two pages of issues', async () => {
    const here = await given();
    const at = `/repos/${here.env.REPO}`;
    await server.api('POST', `${at}/branches`, { new_branch_name: 'fix/it' });
    const { sha } = await server.api('GET', `${at}/contents/README.md`);
    for (let n = 0; n < 55; n++)
      await server.api('POST', `${at}/issues`, { title: `n${n}`, labels: [Number(here.env.LABEL)] });
    const state = `${CURL} $R/raw/README.md; ${CURL} $R/branches/fix/it | jq .commit.id
      ${CURL} $R/issues/1/comments | jq -c '[.[] | [.body, .assets[].name]] | sort'
      for page in 1 2; do ${CURL} "$R/issues?limit=50&page=$page" | jq -r '.[].labels[].name'; done`;
    const command = `${CURL} -X DELETE $R/contents/README.md --json '{"sha":"${sha}"}'
      ${CURL} -X DELETE $R/branches/fix/it $R/issues/comments/$COMMENT $R/labels/$LABEL`;
    expect(loseAndUndo(here, command, state, 'where the ref points')).toHaveLength(2 + 2 + 57);
  });

  it('makes a deleted repository again with its history, its wiki and the numbers of its issues', async () => {
    const here = await given();
    const at = `/repos/${here.env.REPO}`;
    here.sh(`${GIT} clone -q $GITEA/$REPO.git ~/copy; cd ~/copy; git checkout -qb topic; git commit -q --allow-empty -m more
      git tag -am signed v2; ${GIT} push -q origin topic v2`);
    await server.api('POST', `${at}/wiki/new`, { title: 'Notes', content_base64: btoa('notes') });
    await server.api('POST', `${at}/pulls`, { title: 'later', head: 'topic', base: 'main' });
    await server.api('POST', `${at}/issues`, { title: 'three' });
    await server.api('PUT', `${at}/topics`, { topics: ['tools'] });
    await server.attach(`${at}/releases/${here.env.RELEASE}`, 'large.bin', randomBytes(9 << 20));
    await server.api('PATCH', at, { archived: true });
    const state = `${STATE}; ${REFS} | grep -v refs/pull; ${GIT} ls-remote $GITEA/$REPO.wiki.git; ${CURL} $R/issues/3 | jq .title`;
    const statuses = loseAndUndo(here, `${CURL} -X DELETE $R`, state, 'webhooks');
    // The pull request.
    expect(statuses.filter((status) => status === 'manual')).toHaveLength(1);
  });

  it('takes back subcommands of gh, for which Gitea stands where an enterprise server would', async () => {
    const here = await given();
    here.sh(`cd ~; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 1 \
      -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem`);
    const script = path.resolve(import.meta.dirname, '../../support/enterprise-front.mjs');
    const tlsPort = await freePort();
    const front = await startProgram({
      command: (port) => [process.execPath, script, `${port}`, server.url, `${tlsPort}`],
      env: { TLS: here.home },
      readyPath: '/',
    });
    onTestFinished(front.stop);
    const cert = `${here.home}/cert.pem`;
    Object.assign(here.env, {
      GH_HOST: `127.0.0.1:${tlsPort}`,
      GH_ENTERPRISE_TOKEN: server.token,
      SSL_CERT_FILE: cert,
      GIT_SSL_CAINFO: cert,
    });

    expect(loseAndUndo(here, 'gh repo edit $REPO --description other')).toEqual(['exact']);
    expect(loseAndUndo(here, 'gh release delete v1 --yes -R $REPO')).toEqual(['recreated', 'recreated', 'recreated']);
    expect(loseAndUndo(here, 'gh repo delete $REPO --yes', `${STATE}; ${REFS}`, 'webhooks')).not.toContain('manual');
  });
});
