import { once } from 'node:events';
import net from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { mariadbServer, postgresServer } from '../../../support/databases.ts';
import { missing } from '../../../support/programs.ts';
import { expectUndone, newestBackup, pythonModule, pythonWorld } from '../../../support/python.ts';
import { Scratch } from '../../../support/scratch.ts';
import { freePort } from '../../../support/server-program.ts';
import { hasKernelWatch, hiddenProgram, watchedWorld } from '../../../support/watched.ts';
import type { World } from '../../../support/world.ts';
import { R, server as redisServer, startRedis } from '../../kinds/redis/server.ts';

const PYTHON = '/usr/bin/python3';
const PASSWORD = 'correct-horse-7';
const UNHURRIED = { snapshot: { seconds: 120 } };
const postgres = postgresServer();
const mariadb = mariadbServer();
const place = new Scratch();
const hasPsycopg2 =
  place.try(`${PYTHON} -c 'import psycopg2'`).status === 0 || missing('psycopg2', 'apt-get install python3-psycopg2');
place.remove();

/** A database that no variable names. The user `admin` needs no password, and the one named after the database does. */
function unnamedPostgres(here: World) {
  const { name, sql, dumping } = postgres.create(here);
  sql(
    `create table t (id int primary key); insert into t values (1), (2); create role ${name} superuser login password '${PASSWORD}'`,
  );
  for (const variable of ['PGHOST', 'PGPORT', 'PGUSER', 'PGDATABASE']) delete here.env[variable];
  const url = `postgres://${name}:${PASSWORD}@127.0.0.1:${postgres.port}/${name}`;
  const state = () => here.sh(`PGHOST=127.0.0.1 PGPORT=${postgres.port} PGUSER=admin PGDATABASE=${name} ${dumping}`);
  return { name, url, state };
}

describe.skipIf(!postgres.available || !hasPsycopg2)('a login that a probe reports', () => {
  const deleting = (url: string) =>
    `import os, psycopg2\nwith psycopg2.connect(${url}) as c: c.cursor().execute('delete from t')`;

  test('is used for the backup and for an undo from another shell, and its password is never shown', async () => {
    const here = pythonWorld(PYTHON);
    const { url, state } = unnamedPostgres(here);
    const before = state();
    expect(here.unregret(['run', '--', ...pythonModule(here, deleting(`'${url}'`)).split(' ')])).toMatchObject({
      status: 0,
      stderr: '',
    });
    expect(state()).not.toBe(before);
    const [{ id }] = here.unregret(['list', '--json']).json();
    const commands = [['list'], ['show', id], ['show', id, '--json'], ['diff', id], ['undo', '--yes', '--json']];
    expect(JSON.stringify(commands.map((args) => here.unregret(args)))).not.toContain(PASSWORD);
    expect(state()).toBe(before);
  });

  test("is kept as a reference to the project's dotenv file that has its password", async () => {
    const here = pythonWorld(PYTHON);
    const { url, state } = unnamedPostgres(here);
    here.sh(`echo STORE_SECRET=${PASSWORD} >.env`);
    await expectUndone(here, pythonModule(here, deleting(`'${url}'`)), state);
    const { id } = here.unregret(['list', '--json']).json().at(-1);
    expect(here.unregret(['show', id, '--json']).stdout).toMatch(/"variable":\s*"STORE_SECRET"/);
  });

  test('is kept as a reference to a variable, which an undo that lacks it asks for', async () => {
    const here = pythonWorld(PYTHON);
    const { url, state } = unnamedPostgres(here);
    const before = state();
    const env = { STORE_PASSWORD: PASSWORD };
    here.unregret(['run', '--', ...pythonModule(here, deleting(`'${url}'`)).split(' ')], { env });
    const { stdout, stderr } = here.unregret(['undo', '--yes']);
    expect(stdout + stderr).toContain('set STORE_PASSWORD');
    expect(here.unregret(['undo', '--yes'], { env }).status).toBe(0);
    expect(state()).toBe(before);
  });

  test("does not save the project's own database again", async () => {
    const here = pythonWorld(PYTHON);
    const { url, state } = unnamedPostgres(here);
    here.env.DATABASE_URL = url.replace('127.0.0.1', 'localhost');
    const before = state();
    await here.guard.run(pythonModule(here, deleting(`'${url}'`)));
    expect(newestBackup(here, 'sql')).toEqual({ reasons: [expect.stringContaining('DATABASE_URL')], gaps: [] });
    await here.guard.undo();
    expect(state()).toBe(before);
  });

  test('is a named gap without the client program, and the call goes on', async () => {
    const here = pythonWorld(PYTHON);
    const { url } = unnamedPostgres(here);
    const job = pythonModule(here, deleting(`'${url}'`));
    here.sh(`mkdir ${here.root}/few; ln -s /bin/sh /bin/bash ${PYTHON} ${here.root}/few`);
    here.env.PATH = `${here.root}/few`;
    expect(await here.guard.run(job)).toMatchObject({ status: 0, stderr: '' });
    expect(newestBackup(here, 'sql').gaps).toEqual([expect.stringMatching(/PostgreSQL at 127.0.0.1:\d+.*psql/)]);
  });
});

describe.skipIf(!hasKernelWatch)('a connection that only the kernel reports', () => {
  const opening = (port: unknown) => `use IO::Socket; my $s = IO::Socket::INET->new('127.0.0.1:${port}');`;
  const deletingRows = (database: string) => String.raw`${opening(postgres.port)}
    my $hello = pack('N', 196608) . "user\0admin\0database\0${database}\0\0"; my $query = "delete from t\0";
    print $s pack('N', 4 + length $hello), $hello, 'Q', pack('N', 4 + length $query), $query, 'X', pack('N', 4); 1 while <$s>;`;

  test.skipIf(!redisServer)('Redis is recognised on any port', async () => {
    const here = watchedWorld(UNHURRIED);
    await startRedis(here);
    hiddenProgram(here, 'reset', `${opening(here.env.REDIS_PORT)} print $s "FLUSHALL\\r\\n"; scalar <$s>`);
    await expectUndone(here, 'reset', () => here.sh(`${R} debug digest`));
  });

  test.skipIf(!postgres.available)('each database of PostgreSQL is saved, if this user needs no password', async () => {
    const here = watchedWorld(UNHURRIED);
    const { name, state } = unnamedPostgres(here);
    here.env.PGUSER = 'admin';
    hiddenProgram(here, 'reset', deletingRows(name));
    await expectUndone(here, 'reset', state);
  });

  test.skipIf(!postgres.available)('a server that asks for a login is a named gap', async () => {
    const here = watchedWorld(UNHURRIED);
    hiddenProgram(here, 'reset', deletingRows(unnamedPostgres(here).name));
    expect(await here.guard.run('reset')).toMatchObject({ status: 0 });
    expect(newestBackup(here, 'sql').gaps).toEqual([
      expect.stringContaining(`PostgreSQL at 127.0.0.1:${postgres.port}`),
    ]);
  });

  test.skipIf(!mariadb.available)("MariaDB is saved with the login of the user's own option file", async () => {
    const here = watchedWorld(UNHURRIED);
    const { name } = mariadb.create(here);
    here.sh(`printf '[client]\\nuser=root\\n' >~/.my.cnf`);
    hiddenProgram(here, 'visit', opening(mariadb.port));
    await here.guard.run('visit');
    expect(newestBackup(here, 'sql')).toEqual({
      reasons: expect.arrayContaining([expect.stringContaining(name)]),
      gaps: [],
    });
  });

  test.skipIf(!postgres.available)('a client that has a rule is left to that rule', async () => {
    const here = watchedWorld(UNHURRIED);
    hiddenProgram(here, 'report', `system qw(psql ${unnamedPostgres(here).url} -c), 'select 1'`);
    expect(await here.guard.run('report')).toMatchObject({ status: 0 });
    expect(newestBackup(here, 'sql')).toEqual({ reasons: [], gaps: [] });
  });

  test('an unknown server is named, and is sent nothing. A closed port is no gap', async () => {
    const here = watchedWorld(UNHURRIED);
    let visits = 0;
    const server = net.createServer((socket) => socket.end(String(++visits)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const { port } = server.address() as net.AddressInfo;
    hiddenProgram(here, 'visit', `{ ${opening(await freePort())} } ${opening(port)} print <$s>`);
    expect(await here.guard.run('visit')).toMatchObject({ stdout: '1' });
    expect([visits, newestBackup(here, 'sql').gaps]).toEqual([1, [expect.stringContaining(`127.0.0.1:${port}`)]]);
  });

  test.skipIf(!redisServer)("a server that the call starts and ends is the call's own", async () => {
    const here = watchedWorld(UNHURRIED);
    const port = await freePort();
    hiddenProgram(
      here,
      'check',
      String.raw`my $server = open my $log, '-|', qw(redis-server --bind 127.0.0.1 --port ${port} --save), '';
      while (<$log>) { last if /Ready/ } ${opening(port)} print $s "SET a 1\r\n"; print scalar <$s>; kill 9, $server; wait`,
    );
    expect(await here.guard.run('check')).toMatchObject({ stdout: '+OK\r\n' });
    expect(newestBackup(here, 'redis')).toEqual({ reasons: [], gaps: [] });
  });
});
