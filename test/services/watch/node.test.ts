import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { R, startRedis } from '../../sdk/kinds/redis/server.ts';
import { mariadbServer, postgresServer } from '../../support/databases.ts';
import { startMinio } from '../../support/minio.ts';
import { startMongo, withMongoTools } from '../../support/mongodb.ts';
import { NODE_LIBRARIES, nodeProbeSuite, nodeWorld, program, succeed } from '../../support/node-probe.ts';
import { restServer, TOKEN } from '../../support/rest.ts';
import type { World } from '../../support/world.ts';
import { CLI } from '../../support/world.ts';

const [postgres, mariadb, rest] = [postgresServer(), mariadbServer(), restServer()];
const release = (major: number) => `${NODE_LIBRARIES}/node${major}/bin/node`;
const PASSWORD = 'only-in-the-program-1';

/** Runs a program that must change the state, and then an undo that must bring it back and tell no password. */
async function undone(here: World, name: string, source: string, state: () => unknown, command?: string) {
  const before = await state();
  const start = program(here, name, source, NODE_LIBRARIES);
  await succeed(here, command ?? start);
  expect(await state()).not.toEqual(before);
  await here.restart();
  const [{ id }] = here.unregret(['list', '--json']).json();
  const said = [here.unregret(['show', id, '--json']), here.unregret(['undo', '--yes'])];
  expect(JSON.stringify(said)).not.toContain(PASSWORD);
  expect(await state(), JSON.stringify(said)).toEqual(before);
}

describe.each([18, 22, 24])('Node %i', (major) => {
  nodeProbeSuite(release(major));

  it.each([
    ['fetch', "await fetch(url, { method: 'DELETE', headers });"],
    ['axios', "import axios from 'axios'; await axios.put(url, { title: 'x' }, { headers });"],
  ])('saves what a request of %s changes', async (_, send) => {
    const here = nodeWorld(release(major));
    await rest.fill(here);
    const source = `const url = process.env.API + '/pages/2', headers = { authorization: 'Bearer ${TOKEN}' }; ${send}`;
    await undone(here, 'edit.mjs', source, rest.state);
  });
});

describe.each(['probes', 'kernel'])('databases that only the program names, with watch: %s', (watch) => {
  // The first capture in this process also has to compile its driver.
  const start = (node?: string) => nodeWorld(node, { watch, snapshot: { seconds: 60 } });
  const ROWS = "create table events (id int primary key, what text); insert into events values (1, 'a'), (2, 'b');";

  const jest = (body: string) => `test('cleans up', async () => { ${body} });`;
  const pg =
    "const db = new (require('pg').Client)(URL); await db.connect(); await db.query('truncate events'); await db.end();";
  it.each([
    [
      'pg, imported',
      'a.mjs',
      "import { Pool } from 'pg'; const db = new Pool({ connectionString: URL }); await db.query('delete from events where id = $1', [1]); await db.end();",
    ],
    [
      'Drizzle',
      'a.mjs',
      `import { drizzle } from 'drizzle-orm/node-postgres'; import { integer, pgTable } from 'drizzle-orm/pg-core';
      const db = drizzle(URL); await db.delete(pgTable('events', { id: integer() })); await db.$client.end();`,
    ],
    ['pg, in Jest', 'a.test.js', jest(pg)],
  ])('PostgreSQL through %s', async (_, name, source) => {
    const here = start();
    const db = postgres.create(here);
    db.sql(`${ROWS} create role u${db.name} superuser login password '${PASSWORD}';`);
    const named = `PGHOST=127.0.0.1 PGPORT=${postgres.port} PGUSER=admin PGDATABASE=${db.name}`;
    for (const variable of ['PGHOST', 'PGPORT', 'PGUSER', 'PGDATABASE']) delete here.env[variable];
    const url = `postgres://u${db.name}:${PASSWORD}@localhost:${postgres.port}/${db.name}`;
    const inJest = `node ${NODE_LIBRARIES}/jest/bin/jest.js --config '{}' --rootDir "\${PROGRAM%/*}" 2>/dev/null`;
    const state = () => here.sh(`export ${named}; ${db.dumping}`);
    await undone(here, name, source.replace('URL', `'${url}'`), state, name.includes('test') ? inJest : undefined);
  });

  it.each([
    [
      'mysql2, after a USE',
      "import mysql from 'mysql2/promise'; const db = await mysql.createConnection(URL.replace(/NAME$/, '')); await db.query('use NAME'); await db.execute('delete from events where id = ?', [1]); await db.end();",
    ],
    [
      'mysql',
      "import mysql from 'mysql'; const db = mysql.createConnection(URL); db.query('truncate events'); db.end();",
    ],
    [
      'Sequelize',
      "import { Sequelize } from 'sequelize'; const db = new Sequelize(URL, { logging: false }); db.define('event', {}); await db.sync({ force: true }); await db.close();",
    ],
  ])('MariaDB through %s', async (_, source) => {
    const here = start();
    const db = mariadb.create(here);
    db.sql(`${ROWS} grant all on ${db.name}.* to u${db.name}@localhost identified by '${PASSWORD}';`);
    const url = `mysql://u${db.name}:${PASSWORD}@127.0.0.1:${mariadb.port}/NAME`;
    await undone(here, 'a.mjs', source.replace('URL', `'${url}'`).replaceAll('NAME', db.name), db.dump);
  });

  it.each([
    [
      'ioredis',
      "import Redis from 'ioredis'; const db = new Redis(URL); await db.del('list'); await db.select(10); await db.flushdb(); await db.quit();",
    ],
    [
      'redis',
      "import { createClient } from 'redis'; const db = await createClient({ url: URL }).connect(); await db.flushAll(); await db.quit();",
    ],
  ])('Redis through %s', async (_, source) => {
    const here = start();
    await startRedis(here);
    const port = here.env.REDIS_PORT;
    here.sh(`${R} config set requirepass ${PASSWORD}`);
    delete here.env.REDIS_PORT;
    const state = () => here.sh(`REDISCLI_AUTH=${PASSWORD} redis-cli -p ${port} debug digest`);
    await undone(here, 'a.mjs', source.replace('URL', `'redis://:${PASSWORD}@127.0.0.1:${port}'`), state);
  });

  it('MongoDB', async () => {
    const here = start();
    withMongoTools(here);
    const { port, client, stop } = await startMongo();
    onTestFinished(stop);
    await client.db('admin').command({ createUser: 'app', pwd: PASSWORD, roles: ['root'] });
    const events = client.db('shop').collection('events');
    await events.insertMany([{ n: 1 }, { n: 2 }]);
    const source = `import { MongoClient } from 'mongodb'; const client = new MongoClient('mongodb://app:${PASSWORD}@127.0.0.1:${port}');
      await client.db('shop').collection('events').deleteMany({}); await client.close();`;
    await undone(here, 'a.mjs', source, () => events.find().sort('n').toArray());
  });

  it.each([
    ['better-sqlite3', undefined, "import Database from 'better-sqlite3'; new Database(file).exec(sql);"],
    ['sqlite3', undefined, "import sqlite from 'sqlite3'; new sqlite.Database(file).exec(sql);"],
    ['node:sqlite in 22', 22, "import { DatabaseSync } from 'node:sqlite'; new DatabaseSync(file).exec(sql);"],
    [
      'node:sqlite in 24',
      24,
      "import { DatabaseSync } from 'node:sqlite'; new DatabaseSync('file:' + file + '?mode=rw').exec(sql);",
    ],
  ])('SQLite through %s', async (_, major, source) => {
    const here = start(major && release(major));
    here.env.NODE_NO_WARNINGS = '1';
    here.sh(`sqlite3 ~/app.db "pragma journal_mode = wal; ${ROWS}"`);
    const given = "const file = process.env.HOME + '/app.db', sql = 'delete from events';";
    await undone(here, 'a.mjs', given + source, () => here.sh('sqlite3 ~/app.db .dump'));
  });
});

describe('other libraries', () => {
  it('version 2 of the AWS SDK, with the bucket in the name of the host', async () => {
    const here = nodeWorld();
    const server = await startMinio({ MINIO_DOMAIN: 'localhost' });
    onTestFinished(server.stop);
    const { endpoint, credentials, bucket } = server.settings;
    const settings = { endpoint: endpoint.replace('127.0.0.1', 'localhost'), credentials, signatureVersion: 'v4' };
    const start = `const s3 = new (require('aws-sdk').S3)(${JSON.stringify(settings)}), object = { Bucket: '${bucket}', Key: 'some/key' };`;
    // Not every system's resolver knows the names under localhost.
    const resolver =
      "const dns = require('dns'), { lookup } = dns; dns.lookup = (host, ...rest) => lookup(host.replace(/.*localhost$/, '127.0.0.1'), ...rest);";
    fs.writeFileSync(`${here.root}/resolver.cjs`, resolver);
    Object.assign(here.env, { NODE_OPTIONS: `--require ${here.root}/resolver.cjs`, NODE_NO_WARNINGS: '1' });
    here.sh(program(here, 'fill.cjs', `${start} s3.putObject({ ...object, Body: 'text' }).promise();`, NODE_LIBRARIES));
    const before = await server.dump();
    // A resident process that a command starts would not get the resolver.
    const resident = spawn(process.execPath, [CLI, 'resident'], { env: here.env, stdio: 'ignore' });
    onTestFinished(() => void resident.kill());
    await expect.poll(() => here.unregret(['status', '--json']).json().resident, { timeout: 60_000 }).toBeTruthy();
    here.unregret([
      'run',
      '--',
      ...program(here, 'a.cjs', `${start} s3.deleteObject(object).promise();`, NODE_LIBRARIES).split(' '),
    ]);
    expect(await server.dump()).toHaveLength(0);
    here.unregret(['undo', '--yes']);
    expect(await server.dump()).toEqual(before);
  });

  it('nock answers in place of the server, which hears nothing, and graceful-fs is watched', async () => {
    const here = nodeWorld();
    await rest.fill(here, 0);
    here.sh('echo mine >~/notes.txt');
    const source = `import nock from 'nock'; import axios from 'axios'; import fs from 'graceful-fs'; const { API, HOME } = process.env;
      nock(API).delete('/pages/1').twice().reply(200);
      await axios.delete(API + '/pages/1'); await fetch(API + '/pages/1', { method: 'DELETE' });
      fs.createWriteStream(HOME + '/notes.txt').end('new');`;
    await undone(here, 'a.mjs', source, () => here.sh('cat ~/notes.txt'));
    expect(await rest.send('GET', '/control')).toEqual([]);
  });
});
