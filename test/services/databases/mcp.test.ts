import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findWrapped, readThroughProxy } from '../../../sdk/kinds/common/mcp/directory.ts';
import { connect } from '../../sdk/integrations/mcp/client.ts';
import { mariadbServer, postgresServer } from '../../support/databases.ts';
import { needs } from '../../support/programs.ts';
import { type World, world } from '../../support/world.ts';

const HOW = 'bash scripts/services/databases.sh';
const [dbhub, postgresMcp] = [needs('dbhub', HOW), needs('postgres-mcp', HOW)];
const [postgres, mariadb] = [postgresServer(), mariadbServer()];
const PASSWORD = 'pw-of-the-app-42';

const SHOP = String.raw`
  create table customers (id serial primary key, name text, joined timestamptz, photo bytea, score float8);
  create table orders (id serial primary key, customer int references customers on delete cascade, note text);
  insert into customers (name, joined, photo, score)
    select E'O''Neil; \\ 100% é\n' || n, '2020-01-01 03:00+03', '\x00ff', n / 3.0 from generate_series(1, 40) n;
  insert into orders (customer, note) select id, nullif(repeat('x', id % 3), 'x') from customers;`;

/** The shop belongs to a user with a password. No variable of the agent's leads to it. */
function shop() {
  const here = world({ local: true, deadlineSeconds: 120 });
  const { name } = postgres.create(here);
  const variables = Object.keys(here.env).filter((variable) => variable.startsWith('PG'));
  for (const variable of variables) delete here.env[variable];
  const admin = `postgres://admin@127.0.0.1:${postgres.port}/${name}`;
  const bin = here.sh('dirname "$(command -v psql)"').trim();
  const sql = (text: string) => {
    fs.writeFileSync(`${here.root}/input.sql`, text);
    return here.sh(`${bin}/psql -XqAt -v ON_ERROR_STOP=1 ${admin} -f ${here.root}/input.sql`).trim();
  };
  sql(`create user ${name} password '${PASSWORD}'; alter database ${name} owner to ${name}; set role ${name}; ${SHOP}`);
  const dump = () => here.sh(`pg_dump ${admin} | grep -av -e '^--' -e 'restrict' | sed 's/,$//' | sort`);
  return { here, sql, dump, url: `postgres://${name}:${PASSWORD}@127.0.0.1:${postgres.port}/${name}` };
}

/** Makes a call to a server that only hooks guard, started as the harness's settings say. */
async function hooksAlone(here: World, harness: string, server, name: string, input: object) {
  const client = new Client({ name: 'a', version: '1' });
  const env = { ...here.env, ...server.env };
  await client.connect(new StdioClientTransport({ ...server, env, cwd: here.cwd, stderr: 'ignore' }));
  onTestFinished(() => client.close());
  const call = { tool: 'mcp', input: { server: 'db', name, arguments: input }, harness };
  const protection = await here.guard.before(call);
  expect((await client.callTool({ name, arguments: { ...input } })).isError).toBeFalsy();
  await here.guard.after(call);
  expect(protection).toMatchObject({ action: 'pass', coverage: 'full', gaps: [] });
  return here.unregret(['show', protection.id, '--json']);
}

describe.skipIf(!dbhub || !postgresMcp || !postgres.available || !mariadb.available)('SQL through MCP servers', () => {
  test("dbhub in Claude Code's settings: only the rows at stake are saved, and the password is not", async () => {
    const { here, sql, dump, url } = shop();
    const server = { command: dbhub, args: ['--transport', 'stdio', '--dsn', url] };
    fs.writeFileSync(`${here.cwd}/.mcp.json`, JSON.stringify({ mcpServers: { db: server } }));
    const before = dump();
    const shown = await hooksAlone(here, 'claude-code', server, 'execute_sql', {
      sql: 'delete from customers where id < 4',
    });
    expect(shown.json().steps).toMatchObject([{ kind: 'sql', count: 6 }]);
    expect(shown.json().steps[0].target.connection.password).toBeUndefined();
    expect(shown.stdout).not.toContain(PASSWORD);
    expect(sql('select count(*) from orders')).toBe('37');
    expect(here.unregret(['undo', '--yes']).status).toBe(0);
    expect(dump()).toBe(before);
  });

  test("postgres-mcp in Codex's settings", async () => {
    const { here, dump, url } = shop();
    fs.mkdirSync(`${here.home}/.codex`);
    const toml = `[mcp_servers.db]\ncommand = "${postgresMcp}"\nenv = { DATABASE_URI = "${url}" }\n`;
    fs.writeFileSync(`${here.home}/.codex/config.toml`, toml);
    const before = dump();
    const server = { command: postgresMcp, env: { DATABASE_URI: url } };
    await hooksAlone(here, 'codex', server, 'execute_sql', { sql: 'drop table orders' });
    expect(dump()).not.toBe(before);
    expect((await here.guard.undo()).ok).toBe(true);
    expect(dump()).toBe(before);
  });

  test('dbhub with two sources: the name of the tool picks the one on MariaDB', async () => {
    const { here, url } = shop();
    const maria = mariadb.create(here);
    maria.sql(`create table t (id int primary key, v text); insert into t values (1, 'a'), (2, null);
      create user app@localhost identified by '${PASSWORD}'; grant all on ${maria.name}.* to app@localhost`);
    fs.writeFileSync(
      `${here.cwd}/dbhub.toml`,
      `[[sources]]\nid = "shop"\ndsn = "${url}"\n[[sources]]\nid = "the-other"\ntype = "mariadb"\nhost = "127.0.0.1"
      port = ${mariadb.port}\nuser = "app"\npassword = "\${MARIA}"\ndatabase = "${maria.name}"\n`,
    );
    const server = { command: dbhub, env: { MARIA: PASSWORD } };
    fs.writeFileSync(`${here.home}/.claude.json`, JSON.stringify({ mcpServers: { db: server } }));
    const before = maria.dump();
    await hooksAlone(here, 'claude-code', server, 'execute_sql_the_other', { sql: "update t set v = 'x'" });
    expect(maria.dump()).not.toBe(before);
    expect((await here.guard.undo()).ok).toBe(true);
    expect(maria.dump()).toBe(before);
  });

  test('with no psql, all is read and written through a dbhub that gives five rows at most', async () => {
    const { here, sql, dump, url } = shop();
    here.install({ psql: 'exit 127' });
    const toml = `[[sources]]\nid = "a"\ndsn = "${url}"\n[[tools]]\nname = "execute_sql"\nsource = "a"\nmax_rows = 5\n`;
    fs.writeFileSync(`${here.cwd}/dbhub.toml`, toml);
    const before = dump();
    const { call, json } = await connect(here, ['wrap', '--name', 'db', '--', dbhub]);
    expect((await json('execute_sql', { sql: 'select id from customers' })).data.rows).toHaveLength(5);
    await call('execute_sql', {
      sql: "delete from customers where id <= 30; insert into customers (name) values ('new')",
    });
    sql("update customers set name = 'later' where id = 35");

    const door = { env: here.env, signal: new AbortController().signal };
    const { hop } = await findWrapped(here.env, 'db', here.cwd, door.signal);
    for (const text of ['delete from orders', 'SET TRANSACTION READ ONLY; COMMIT; delete from orders; select 1']) {
      await expect(readThroughProxy(door, hop, 'execute_sql', { sql: text })).rejects.toThrow('not a reading tool');
    }

    const { items } = await here.guard.undo();
    expect([items.length, items.filter(({ status }) => status !== 'exact')]).toEqual([62, []]);
    expect(sql('select name from customers where id = 35')).toBe('later');
    sql("update customers set name = E'O''Neil; \\\\ 100% é\\n35' where id = 35");
    expect(dump()).toBe(before);
  });

  test('a dbhub on MariaDB whose connection is hidden is a gap that says why', async () => {
    const here = world({ local: true, deadlineSeconds: 120 });
    const db = mariadb.create(here);
    db.sql('create table t (id int primary key); insert into t values (1);');
    here.install({ 'start-hub': `exec ${dbhub} --dsn mariadb://root@127.0.0.1:${mariadb.port}/${db.name}` });
    const { attempt } = await connect(here, ['wrap', '--name', 'db', '--', 'start-hub']);
    expect(await attempt('execute_sql', { sql: 'delete from t' })).toEqual({
      isError: true,
      text: expect.stringMatching(/only PostgreSQL can be saved.*MariaDB/),
    });
    expect(db.sql('select count(*) from t')).toBe('1');
  });

  test('a server whose connection is hidden is undone through itself, and never in another database', async () => {
    const { here, dump, url } = shop();
    const other = shop();
    here.install({ 'start-postgres': `DATABASE_URI=$(cat ${here.root}/url) exec ${postgresMcp}` });
    fs.writeFileSync(`${here.root}/url`, url);
    const before = dump();
    const { call, client } = await connect(here, ['wrap', '--name', 'db', '--', 'start-postgres']);
    await call('execute_sql', { sql: 'drop table orders; update customers set photo = null' });
    await client.close();
    expect(here.unregret(['list', '--json']).json()).toMatchObject([{ kinds: ['sql'], coverage: 'full' }]);

    fs.writeFileSync(`${here.root}/url`, other.url);
    expect(JSON.stringify(await here.guard.undo().catch(String))).toContain('another database');
    fs.writeFileSync(`${here.root}/url`, url);
    const { items } = await here.guard.undo();
    expect(items.filter(({ status }) => status !== 'exact')).toEqual([]);
    expect(dump()).toBe(before);
  });
});
