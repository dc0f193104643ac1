import { beforeAll, describe, expect, test } from 'vitest';
import { gitea as rule } from '../../../shared/tools/mcp/servers/gitea.ts';
import { connect } from '../../sdk/integrations/mcp/client.ts';
import { driverSuite } from '../../support/driver-suite.ts';
import { type Gitea, gitea, startGitea } from '../../support/gitea.ts';
import { needs } from '../../support/programs.ts';
import { runHere } from '../../support/served.ts';
import { world as newWorld, type World } from '../../support/world.ts';

const program = needs('gitea-mcp', 'bash scripts/services/browser.sh');
const BODY = 'First line\r\n"quoted" \\n \u00e9';

describe.skipIf(!gitea || !program)('gitea-mcp', () => {
  let server: Gitea;
  beforeAll(async () => {
    server = await startGitea();
    return server.stop;
  });

  async function start(world: World) {
    const at = `/repos/${await server.repository()}`;
    const label = await server.api('POST', `${at}/labels`, { name: 'bug', color: '#ff0000' });
    const issue = { title: 'Crash', body: BODY, labels: [label.id], assignees: [server.user] };
    await server.api('POST', `${at}/issues`, issue);
    const quiet = { FASTMCP_CHECK_FOR_UPDATES: 'off', FASTMCP_SHOW_CLI_BANNER: 'false' };
    Object.assign(world.env, { GITEA_TOKEN: server.token, ...quiet });
    world.configure({ deadlineSeconds: 60 });
    // Only the server is told the address. Undo has it from the backup.
    const link = await connect(world, ['wrap', '--name', 'git', '--', program], { GITEA_URL: server.url });
    return { ...link, at, where: { owner: server.user, repo: at.split('/')[3] } };
  }

  let here: Awaited<ReturnType<typeof start>>;
  const curl = (rest = '') =>
    `curl -fsS -H "Authorization: token $GITEA_TOKEN" ${server.url}/api/v1${here.at}/issues/1 ${rest}`;
  const update = () => ({ ...here.where, issue_number: 1, body: 'lost', state: 'closed' });
  driverSuite({
    kind: 'paired',
    async given(world) {
      here = await start(world);
    },
    call: {
      call: () => ({ tool: 'mcp', input: { server: 'git', name: 'update_issue', arguments: update() } }),
      make: () => server.api('PATCH', `${here.at}/issues/1`, update()),
    },
    state: () => curl('| jq -c "[.body, .state, .labels, .assignees]"'),
    traces: () => curl(),
    later: {
      work: () => curl(`-X PATCH --json '{"title":"Later"}'`),
      stays: () => curl(`| jq -e '.title == "Later"'`),
    },
    async cutOff(world) {
      await here.client.close();
      await connect(world, ['wrap', '--name', 'git', '--', program], { GITEA_URL: server.url, GITEA_TOKEN: 'revoked' });
    },
  });

  test('nothing is read from a Gitea that policy never captures, so the call is stopped', async () => {
    const world = newWorld({ local: true, neverCapture: { hosts: ['127.0.0.1'] } });
    const { attempt, where } = await start(world);
    const answer = await attempt('update_issue', { ...where, issue_number: 1, body: 'lost' });
    expect(answer).toEqual({ isError: true, text: expect.stringContaining('neverCapture.hosts') });
  });

  test('an issue and a file that its tools overwrote come back exactly, after it has ended', async () => {
    const world = newWorld();
    const { client, call, at, where } = await start(world);
    const { tools } = await client.listTools();
    const names = (reading) => tools.filter((one) => one.annotations.readOnlyHint === reading).map(({ name }) => name);
    expect(names(true).sort()).toEqual(rule.reads);
    expect(names(false).sort()).toEqual([...Object.keys(rule.writes), 'merge_pr'].sort());

    const content = Buffer.from(`\ufeff${BODY}`).toString('base64');
    await server.api('POST', `${at}/contents/notes.txt`, { content });
    await call('update_issue', { ...where, issue_number: 1, title: 'x', body: '', labels: [], assignees: [] });
    await call('commit_changes', { ...where, branch: 'main', path: 'notes.txt', content: 'lost', message: 'Oops' });
    expect(await server.api('GET', `${at}/issues/1`)).toMatchObject({ title: 'x', body: '', labels: [] });
    await client.close();

    const backups = (await runHere(world, ['list', '--json'])).json();
    expect(backups.map(({ coverage }) => coverage)).toEqual(['full', 'full']);
    const { items } = await world.guard.undo({ session: backups[0].session });
    expect(items.map(({ status }) => status)).toEqual(['exact', 'exact']);
    expect(await server.api('GET', `${at}/contents/notes.txt`)).toMatchObject({ content });
    expect(await server.api('GET', `${at}/issues/1`)).toMatchObject({
      title: 'Crash',
      body: BODY,
      labels: [{ name: 'bug' }],
      assignees: [{ login: server.user }],
    });
  });
});
