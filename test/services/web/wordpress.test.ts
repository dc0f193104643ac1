import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { quote } from '../../../shared/shell/quote.ts';
import { mariadbServer } from '../../support/databases.ts';
import { driverSuite } from '../../support/driver-suite.ts';
import { Scratch } from '../../support/scratch.ts';
import { startWordpress, wordpress } from '../../support/wordpress.ts';
import { world } from '../../support/world.ts';

const CURL = 'curl -sS --fail-with-body -u "$WP_LOGIN"';
const CONTENT = String.raw`<!-- wp:code --><pre>C:\new\table \\n "quoted" [gallery] -- é</pre><!-- /wp:code -->`;

describe.skipIf(!wordpress)('WordPress', () => {
  const mariadb = mariadbServer();
  let site: Awaited<ReturnType<typeof startWordpress>>;
  let made = 0;
  beforeAll(async () => {
    const place = new Scratch();
    const { name } = mariadb.create(place);
    place.remove();
    site = await startWordpress(mariadb.port, name);
  });
  afterAll(() => site?.stop());

  const send = (here, route, body) =>
    JSON.parse(here.sh(`${CURL} "$WP${route}" --json ${quote(JSON.stringify(body))}`));

  /** A post with a tag, a comment and a reply. It is found by its tag, which outlasts its id. */
  function given(here = world(), fields = {}) {
    here.configure({ deadlineSeconds: 120 });
    Object.assign(here.env, { WP: site.routes, WP_LOGIN: site.login });
    const tag = send(here, '/tags', { name: `tag${++made}` }).id;
    const wanted = {
      title: String.raw`A \ title`,
      content: CONTENT,
      status: 'publish',
      slug: `post-${made}`,
      tags: [tag],
    };
    const post = send(here, '/posts', { ...wanted, date_gmt: '2020-01-02T03:04:05' }).id;
    const first = send(here, '/comments', { post, content: String.raw`one \ two` }).id;
    send(here, '/comments', {
      post,
      parent: first,
      content: 'a reply',
      author_name: 'Guest',
      author_email: 'guest@example.com',
      status: 'hold',
    });
    if (Object.keys(fields).length > 0) send(here, `/posts/${post}`, fields);
    Object.assign(here.env, { POST: `${post}`, TAG: `${tag}` });
    return here;
  }

  const POSTS = `${CURL} "$WP/posts&context=edit&tags=$TAG&status=publish,draft,private,trash"`;
  const STATE = `${POSTS} | jq -c '.[] | [.title.raw, .content.raw, .slug, .status, .date_gmt, .comment_status]'
    for id in $(${POSTS} | jq '.[].id'); do
      ${CURL} "$WP/comments&context=edit&status=any&post=$id" | jq -c '.[] | [.content.raw, .status, .author_name, .date_gmt, .parent > 0]' | sort
    done`;

  driverSuite({
    kind: 'http',
    given,
    call: `${CURL} "$WP/posts/$POST" -d content=gone -d title=gone`,
    state: STATE,
    traces: `${CURL} "$WP/posts/$POST&context=edit"`,
    later: {
      work: `${CURL} "$WP/posts/$POST" -d excerpt=later`,
      stays: `${CURL} "$WP/posts/$POST&context=edit" | jq -e '.excerpt.raw == "later"'`,
    },
    cutOff: (here) => here.install({ curl: 'exec sleep 60' }),
  });

  it.each([
    ['overwritten', `${CURL} -X PUT "$WP/posts/$POST" --json '{"content":"gone","status":"draft"}'`, {}, 'exact'],
    ['put in the trash', `${CURL} -X DELETE "$WP/posts/$POST"`, {}, 'exact'],
    ['force-deleted', `${CURL} -X DELETE "$WP/posts/$POST&force=true"`, { comment_status: 'closed' }, 'recreated'],
    [
      'force-deleted in a batch',
      `${CURL} "\${WP%/wp/v2}/batch/v1" --json '{"requests":[{"method":"DELETE","path":"/wp/v2/posts/'$POST'?force=true"}]}'`,
      {},
      'recreated',
    ],
    [
      'private and force-deleted',
      `${CURL} -d '' "$WP/posts/$POST&force=true&_method=DELETE"`,
      { status: 'private' },
      'recreated',
    ],
  ])('brings back a post with backslashes and comments that was %s, from the hook on', (_, command, fields, status) => {
    const here = given(world(), fields);
    const before = here.sh(STATE);
    expect(JSON.parse(before.split('\n')[0])[1]).toBe(CONTENT);
    const stdout = command.includes('DELETE') ? expect.stringMatching(/^{"systemMessage":.*custom fields/) : '';
    expect(here.hook('PreToolUse', command)).toMatchObject({ status: 0, stdout });
    here.sh(command);
    here.hook('PostToolUse', command);
    expect(here.sh(STATE)).not.toBe(before);
    const { items } = here.unregret(['undo', '--yes', '--json']).json();
    expect(items.filter((item) => item.status !== status)).toEqual([]);
    expect(here.sh(STATE)).toBe(before);
  });

  const get = (here, route) => JSON.parse(here.sh(`${CURL} "$WP${route}&context=edit"`));
  const statuses = async (here) => (await here.guard.undo()).items.map(({ status }) => status).sort();

  it('gives a deleted page its children again, with their later edits, unless they have another parent', async () => {
    const here = given();
    const page = (title, parent = 0) => send(here, '/pages', { title, parent, status: 'publish' }).id;
    const [guide, other] = [page('guide'), page('other')];
    const [edited, moved] = [page('edited', guide), page('moved', guide)];
    await here.call(`${CURL} -X DELETE "$WP/pages/${guide}&force=true"`);
    send(here, `/pages/${edited}`, { content: 'later' });
    send(here, `/pages/${moved}`, { parent: other });
    expect(await statuses(here)).toEqual(['conflict', 'recreated', 'recreated']);
    const { parent, content } = get(here, `/pages/${edited}`);
    expect([get(here, `/pages/${parent}`).title.raw, content.raw]).toEqual(['guide', 'later']);
    expect(get(here, `/pages/${moved}`).parent).toBe(other);
  });

  it('gives a deleted tag to its posts again', async () => {
    const here = given();
    await here.call(`${CURL} -X DELETE "$WP/tags/$TAG&force=true"`);
    expect(await statuses(here)).toEqual(['recreated', 'recreated']);
    expect(get(here, `/tags&post=${here.env.POST}`)).toMatchObject([{ name: `tag${made}` }]);
  });

  it.each(['false', '1'])("brings back a user's posts and media after reassign=%s", async (heir) => {
    const here = given();
    const username = `writer${made}`;
    const author = send(here, '/users', {
      username,
      email: `${username}@example.com`,
      password: 'x',
      roles: ['author'],
    }).id;
    send(here, `/posts/${here.env.POST}`, { author });
    const file = `-H 'Content-Type: text/plain' -H 'Content-Disposition: attachment; filename=${username}.txt'`;
    const { source_url } = JSON.parse(here.sh(`${CURL} "$WP/media&author=${author}" ${file} --data-binary mine`));
    const before = here.sh(STATE);
    await here.call(`${CURL} -X DELETE "$WP/users/${author}&force=true&reassign=${heir}"`);
    expect(await statuses(here)).toEqual(['recreated', 'recreated', 'recreated']);
    expect([here.sh(STATE), here.sh(`curl -s ${source_url}`)]).toEqual([before, 'mine']);
    expect(get(here, `/users/${get(here, `/posts/${here.env.POST}`).author}`).username).toBe(username);
  });

  it('brings back a file of the media library', async () => {
    const here = given();
    const upload = `${CURL} "$WP/media" -H 'Content-Type: text/plain' -H 'Content-Disposition: attachment; filename=notes.txt'`;
    const { id, source_url } = JSON.parse(here.sh(`${upload} --data-binary 'my notes'`));
    await here.call(`${CURL} -X DELETE "$WP/media/${id}&force=true"`);
    expect(here.try(`curl -s ${source_url}`).stdout).not.toBe('my notes');
    expect((await here.guard.undo()).items).toMatchObject([{ status: 'recreated' }]);
    expect(here.sh(`curl -sf ${source_url}`)).toBe('my notes');
  });
});
