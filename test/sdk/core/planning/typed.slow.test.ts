import { json, text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { postgresServer } from '../../../support/databases.ts';
import { dovecot, MAIL_STATE, startDovecot } from '../../../support/dovecot.ts';
import { minio, startMinio } from '../../../support/minio.ts';
import { listening, propose } from '../../../support/model/endpoint.ts';
import { organisation } from '../../../support/model/organisation.ts';
import { restServer, TOKEN } from '../../../support/rest.ts';
import { runHere } from '../../../support/served.ts';
import { all } from '../../../support/service.ts';
import { hasKernelWatch, hiddenProgram } from '../../../support/watched.ts';

const like = (...command: string[]) => ({ kind: 'like', command, reason: 'the tool deletes this' });
const ruleFor = (program: string, args: string[], ...steps: object[]) => ({
  description: 'd',
  when: [{ program, args }],
  steps,
});

async function withoutModel(policy = {}) {
  const org = await organisation({ policy });
  await org.admin.model.remove();
  return org;
}

const postgres = postgresServer();
describe.skipIf(!postgres.available)('rows', () => {
  async function shop(org) {
    const machine = (await org.member('dev', 'admin')).install({
      shopctl: `psql -Xq "\${3:-$(sed -n 's/^DATABASE_URL=//p' .env)}" -v who="$2" <<'SQL'\nDELETE FROM orders WHERE who = :'who'\nSQL`,
    });
    const db = postgres.create(machine);
    db.sql(`CREATE TABLE orders (id int PRIMARY KEY, who text); INSERT INTO orders VALUES (1, 'ada'), (2, 'bob'), (3, 'O''Brien');
      CREATE ROLE u${db.name} SUPERUSER LOGIN PASSWORD 'pw4Zq81LmXw'`);
    const url = `postgres://u${db.name}:pw4Zq81LmXw@127.0.0.1:${postgres.port}/${db.name}`;
    const env = Object.fromEntries(Object.entries(machine.env).filter(([name]) => !name.startsWith('PG')));
    async function purge(command: string, guard = machine.newGuard({ env })) {
      const call = { tool: 'shell', input: { command } };
      const protection = await guard.before(call);
      machine.sh(command);
      await guard.after(call);
      db.sql(`INSERT INTO orders VALUES (9, 'later')`);
      const { items } = await guard.undo();
      expect(db.sql('SELECT who FROM orders ORDER BY id').split('\n')).toEqual(['ada', 'bob', "O'Brien", 'later']);
      db.sql('DELETE FROM orders WHERE id = 9');
      await guard.flush();
      return { ...protection, items, record: await org.admin.backups.get(protection.id) };
    }
    return { machine, url, env, purge };
  }
  const byName = (url: string) => like('psql', url, '-c', "DELETE FROM orders WHERE who = '{who}'");

  test('a rule that only the service has saves them, and undo keeps later work', async () => {
    const org = await withoutModel();
    await org.admin.rules.add(ruleFor('shopctl', ['forget', '{who}', '{url}'], byName('{url}')));
    const { machine, url, env, purge } = await shop(org);
    const bodies: string[] = [];
    // Without the tag of the rules that it has, the client is never sent any.
    const proxy = await listening(async (request, response) => {
      const isPlan = request.url === '/v1/plans';
      const body = isPlan ? JSON.stringify({ ...(await json(request)), guidance: undefined }) : await text(request);
      bodies.push(body);
      const headers = { authorization: request.headers.authorization, 'content-type': 'application/json' };
      const reply = await fetch(org.url + request.url, { method: request.method, headers, body: body || undefined });
      response.writeHead(reply.status).end(await reply.text());
    });
    machine.configure({ url: proxy });
    const { items, record, action } = await purge(`shopctl forget ada ${url}`, machine.newGuard({ env }));
    expect({ action, items, kinds: record.kinds }).toMatchObject({
      action: 'pass',
      items: [{ status: 'exact' }],
      kinds: ['files', 'sql'],
    });
    expect(machine.sh('find "$UNREGRET_HOME" -name guidance.json')).toBe('');
    expect(bodies.join()).not.toContain('pw4Zq81LmXw');
  });

  test('a value that would not stay text widens the step', async () => {
    const org = await withoutModel();
    await org.admin.rules.add(ruleFor('shopctl', ['forget', '{who}', '{url}'], byName('{url}')));
    const { url, purge, machine } = await shop(org);
    expect((await purge(`shopctl forget "O'Brien" ${url}`)).items).toMatchObject([{ status: 'exact' }]);
    const [{ id }] = await all(org.admin.rules.list());
    const { stdout } = await runHere(machine, ['rules', 'test', id, '--', `shopctl forget ada ${url}`]);
    expect(stdout).toContain("who = 'ada'");
    expect(stdout).not.toContain('pw4Zq81LmXw');
  });

  test("a rule names the database of the project's .env, but no other server that the call does not", async () => {
    const org = await withoutModel();
    await org.admin.rules.add(ruleFor('shopctl', ['forget', '{who}'], byName('${DATABASE_URL}')));
    const { machine, url, env, purge } = await shop(org);
    machine.sh(`echo DATABASE_URL=${url} >.env`);
    const { record } = await purge('shopctl forget bob');
    expect(record).toMatchObject({ tiers: [2, 3], gaps: ['opaque'], model: { tier4: 'not-needed' } });

    machine.sh('echo DATABASE_URL=postgres://ada:pw@db.invalid/shop >.env');
    const stopped = await machine.newGuard({ env }).before({ tool: 'shell', input: { command: 'shopctl forget bob' } });
    expect(stopped).toMatchObject({ action: 'ask', message: expect.stringContaining('a host that the call does not') });
  });

  test('Tier 4 names them, and the rule that is learned from it serves the next call', async () => {
    const org = await organisation({ policy: { model: { learning: 'auto' } } });
    const { machine, url, env, purge } = await shop(org);
    Object.assign(machine.env, { SHOP_DB: url });
    const guard = machine.newGuard({ env: { ...env, SHOP_DB: url } });
    const step = (who: string) => like('psql', '${SHOP_DB}', '-c', `DELETE FROM orders WHERE who = '${who}'`);
    const rule = { name: 'rule', input: ruleFor('shopctl', ['forget', '{who}', '{url}'], step('{who}')) };
    org.model.replies.push(
      'WRITES',
      propose(like('psql', '-h', 'db.invalid', '-c', 'TRUNCATE a')),
      propose(step('ada')),
    );
    org.model.replies.push(rule, { name: 'leave', input: {} });
    const first = await purge('shopctl forget ada "$SHOP_DB"', guard);
    expect(first.record).toMatchObject({ tiers: [3, 4], gaps: ['opaque'], model: { tier4: 'planned', requests: 3 } });
    expect(org.model.requests[2].text).toContain('a host that the call does not');
    await expect.poll(() => all(org.admin.rules.list())).toMatchObject([{ status: 'approved' }]);
    expect((await purge('shopctl forget bob "$SHOP_DB"', guard)).record.model.tier4).toBe('not-needed');
    expect(org.model.requests.map((request) => request.text).join()).not.toContain('pw4Zq81LmXw');
  });
});

describe('a resource', () => {
  const rest = restServer();
  const WIKI = `require('node:http').request(process.env.WIKI_URL + '/pages/' + process.argv[3],
    { method: 'DELETE', headers: { authorization: 'Bearer ' + process.env.WIKI_TOKEN } }, (reply) => reply.resume()).end()`;

  test('that the watch saw a program delete teaches a rule with no model, which serves an unwatched member', async () => {
    const { member, admin, model } = await withoutModel({ model: { learning: 'review' } });
    const [ada, bob] = [await member('ada'), (await member('bob')).configure({ watch: 'off' })];
    await rest.fill(ada);
    for (const machine of [ada, bob]) {
      machine.sh(`cat >~/wiki.cjs <<'JS'\n${WIKI}\nJS`);
      machine.install({ wiki: `exec ${process.execPath} ~/wiki.cjs "$@"` });
      Object.assign(machine.env, { WIKI_URL: ada.env.API, WIKI_TOKEN: TOKEN });
    }
    await ada.guard.run('wiki remove 2');
    await ada.guard.close();
    const [learned] = await all(admin.rules.list());
    expect(learned).toMatchObject({
      status: 'pending',
      learnedFrom: 'wiki remove 2',
      rule: { when: [{ program: 'wiki', args: ['remove', '{value1}'] }], steps: [{ kind: 'typed', of: 'http' }] },
    });
    expect(JSON.stringify(learned)).not.toContain(TOKEN);

    await admin.rules.decide(learned.id, 'approved');
    const before = await rest.state();
    expect((await bob.call('wiki remove 3')).action).toBe('pass');
    expect(await rest.state()).not.toEqual(before);
    await bob.guard.undo();
    expect(await rest.state()).toEqual(before);
    expect(model.requests).toEqual([]);
  });
});

describe.skipIf(!hasKernelWatch)('files that the watch saw change', () => {
  async function watched(policy) {
    const org = await withoutModel(policy);
    const machine = (await org.member('ada')).configure({ watch: 'kernel' });
    hiddenProgram(
      machine,
      'memo',
      `unlink glob ".jot/books/$ARGV[1]/*"; put "memo-$$.log", 'ran'; put '.jot/new', 1; rename '.jot/new', '.jot/config'`,
    );
    return { ...org, machine };
  }

  test('teach a rule for what was there before the call, once', async () => {
    const { machine, admin, member } = await watched({ model: { learning: 'auto' } });
    for (const book of ['work', 'home']) {
      await machine.guard.run(`memo clear ${book}`);
      await machine.restart();
    }
    const rules = await all(admin.rules.list());
    expect(rules).toMatchObject([
      { status: 'approved', rule: { steps: [{ paths: ['~/.jot/books/{value1}', '~/.jot/config'] }] } },
    ]);

    const bob = (await member('bob')).configure({ watch: 'off' }).install({ memo: 'rm ~/.jot/books/$2/*' });
    const before = bob.tree('~/.jot');
    await bob.call('memo clear home');
    await bob.guard.undo();
    expect(bob.tree('~/.jot')).toBe(before);
  });

  test.each([
    ['learning is off', {}],
    ['planning is local', { model: { learning: 'auto' }, privacy: { planning: 'local' } }],
    [
      'they are never captured',
      { model: { learning: 'auto' }, onGap: 'warn', privacy: { neverCapture: { paths: ['~/.jot'] } } },
    ],
  ])('do not leave the machine if %s', async (_, policy) => {
    const { machine, answered } = await watched(policy);
    await machine.guard.run('memo clear work');
    await machine.guard.close();
    expect(machine.sh('ls ~/.jot/books/work')).toBe('');
    expect(answered().filter((line) => line.startsWith('rules.learn'))).toEqual([]);
  });
});

describe.skipIf(!dovecot)('messages', () => {
  let server: Awaited<ReturnType<typeof startDovecot>>;
  beforeAll(async () => {
    server = await startDovecot();
    return server.stop;
  });

  test('are saved by a rule, and come back', async () => {
    const { member, admin } = await withoutModel();
    const step = (request: string) => like('curl', '{url}/{folder}', '-u', '{login}', '-X', request);
    await admin.rules.add(
      ruleFor('postie', ['empty', '{url}', '{folder}', '{login}'], step('STORE 1:* +FLAGS \\Deleted')),
    );
    const send = (request: string) => `curl -sS "$2/$3" -u "$4" -X '${request}'`;
    const machine = (await member()).install({ postie: `${send('STORE 1:* +FLAGS \\Deleted')}; ${send('EXPUNGE')}` });
    server.account(machine);
    const before = machine.sh(MAIL_STATE);
    expect(await machine.call('postie empty $IMAP INBOX "$MAIL_USER:$MAIL_PASSWORD"')).toMatchObject({
      action: 'pass',
      gaps: [{ code: 'opaque' }],
    });
    expect(machine.sh(MAIL_STATE)).not.toBe(before);
    await machine.guard.undo();
    expect(machine.sh(MAIL_STATE)).toBe(before);
  });
});

describe.skipIf(!minio)('objects', () => {
  let bucket: Awaited<ReturnType<typeof startMinio>>;
  beforeAll(async () => {
    bucket = await startMinio();
    return bucket.stop;
  });

  test('are saved by a rule, and come back', async () => {
    const { member, admin } = await withoutModel();
    const step = like('aws', '--endpoint-url', '{url}', 's3', 'rm', '--recursive', 's3://{bucket}/{site}/');
    await admin.rules.add(ruleFor('sites', ['unpublish', '{url}', '{bucket}', '{site}'], step));
    const { endpoint, credentials, region } = bucket.settings;
    const signed = `curl -sSf --aws-sigv4 aws:amz:${region}:s3 -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" -H x-amz-content-sha256:UNSIGNED-PAYLOAD`;
    const machine = (await member()).install({ sites: `${signed} -X DELETE "$2/$3/$4/index.html"` });
    Object.assign(machine.env, {
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_REGION: region,
      AWS_EC2_METADATA_DISABLED: 'true',
    });
    machine.sh(`${signed} -T main.c ${endpoint}/unregret/blog/index.html`);
    const before = await bucket.dump();
    await machine.call(`sites unpublish ${endpoint} unregret blog`);
    expect(await bucket.dump()).toHaveLength(0);
    await machine.guard.undo();
    expect(await bucket.dump()).toEqual(before);
  });
});
