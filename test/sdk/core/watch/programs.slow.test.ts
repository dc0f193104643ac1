import { once } from 'node:events';
import net from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { postgresServer, sqliteFiles } from '../../../support/databases.ts';
import { needs } from '../../../support/programs.ts';
import { freePort } from '../../../support/server-program.ts';
import { hasKernelWatch, hiddenProgram, watchedWorld } from '../../../support/watched.ts';

const SHOP = `create table customers (id int primary key, name text);
  create table orders (id int primary key, customer int references customers, total int);
  insert into customers values (1, 'Ada'), (2, 'Bo'); insert into orders values (1, 1, 10), (2, 2, 20), (3, 2, 30);`;

const SEQUENCES = {
  'children and then their parent': ['delete from orders where customer = 2', 'delete from customers where id = 2'],
  'one row twice': ['update orders set total = 11 where id = 1', 'update orders set total = 12 where id < 3'],
  'a row that goes and comes back the same': [
    'delete from orders where id < 3',
    'insert into orders values (1, 1, 10)',
  ],
  'rows and then their table': ['update orders set total = 0 where id = 1', 'drop table orders'],
  'a row that comes and goes': [
    'insert into orders values (9, 1, 90)',
    'delete from orders where id > 2',
    'update customers set name = null',
  ],
  'a table that comes and goes': [
    'create table scratch (id int primary key)',
    'insert into scratch values (1)',
    'drop table scratch',
    'delete from orders',
  ],
};

describe.skipIf(!hasKernelWatch).each([
  ['PostgreSQL', postgresServer],
  ['SQLite', sqliteFiles],
])('a program that starts the client of %s several times', (_, server) => {
  const engine = server();

  test.skipIf(!engine.available).each(Object.entries(SEQUENCES))('changes %s', async (_, statements) => {
    const here = watchedWorld();
    const database = engine.create(here);
    database.sql(SHOP);
    // The call itself must not name the database, or it would be saved whole before.
    const { PGHOST, PGPORT, PGUSER, PGDATABASE } = here.env;
    const login = Object.entries({ PGHOST, PGPORT, PGUSER, PGDATABASE }).filter(([, value]) => value);
    const named = { ...here.env };
    for (const [name] of login) delete here.env[name];
    const exported = login.map(([name, value]) => `$ENV{${name}} = '${value}';`).join(' ');
    hiddenProgram(
      here,
      'job',
      `${exported} ${statements.map((sql) => `system q{${database.call(sql)}} and die;`).join('\n')}`,
    );
    const { guard } = here;
    Object.assign(here.env, named, { PATH: here.env.PATH });

    const before = database.dump();
    expect(await guard.run('job')).toMatchObject({ status: 0, stderr: '' });
    const after = database.dump();
    expect(await guard.undo()).toMatchObject({ ok: true });
    expect(database.dump()).toBe(before);
    expect(here.unregret(['redo', '--yes']).status).toBe(0);
    expect(database.dump()).toBe(after);
  });
});

describe.skipIf(!hasKernelWatch)('a program that starts a client', () => {
  test("sends nothing more to the call's own server than it would have", async () => {
    const here = watchedWorld();
    const port = await freePort();
    here.sh(`cat >${here.root}/server.js <<'END'
require('http').createServer((request, response) => response.end('{}', () => console.log(request.method) || process.exit()))
  .listen(${port}, '127.0.0.1', () => require('child_process').exec('curl -X DELETE http://127.0.0.1:${port}/items/1'));
END`);
    hiddenProgram(here, 'check', `exec '${process.execPath}', '${here.root}/server.js'`);
    expect(await here.guard.run('check')).toMatchObject({ stdout: 'DELETE\n', stderr: '' });
  });

  test('leaves a partial backup if another machine runs what no rule knows', async () => {
    const here = watchedWorld();
    const server = net.createServer((socket) => socket.destroy());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const { port } = server.address() as net.AddressInfo;
    await here.guard.run(`ssh -F /dev/null -p ${port} 127.0.0.1 ./deploy`);
    await here.restart();
    expect(here.unregret(['list', '--all', '--json']).json()).toMatchObject([{ coverage: 'partial' }]);
  });
});

describe.skipIf(!hasKernelWatch || !needs('cc', 'apt-get install gcc libc6-dev'))('a static program', () => {
  test('is seen in its threads, and through the folders that it has open', async () => {
    const here = watchedWorld();
    here.sh(`mkdir ${here.root}/bin; cc -static -pthread -x c -o ${here.root}/bin/dedupe - <<'END'
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
int notes, photos;
void *work(void *_) { unlinkat(notes, "n1", 0); fchmod(openat(notes, "n2", O_RDONLY), 0600); return 0; }
int main(void) {
  pthread_t thread;
  char link[99];
  if (chdir(getenv("HOME"))) return 1;
  notes = open("notes", O_PATH), photos = open("photos", O_PATH);
  pthread_create(&thread, 0, work, 0);
  renameat2(photos, "p1", notes, "old", RENAME_EXCHANGE);
  sprintf(link, "/proc/self/fd/%d", openat(photos, "p2", O_RDONLY));
  close(open(link, O_WRONLY | O_TRUNC));
  sprintf(link, "/dev/fd/%d/../photos/p3", notes);
  unlink(link);
  return pthread_join(thread, 0);
}
END`);
    here.env.PATH = `${here.root}/bin:${here.env.PATH}`;
    const before = here.tree();
    expect(await here.guard.run('dedupe')).toMatchObject({ status: 0 });
    expect(here.sh('cat ~/photos/p2 ~/notes/old; ls ~/photos')).toBe('photo 1\np1\np2\n');
    expect(await here.guard.undo()).toMatchObject({ ok: true });
    expect(here.tree()).toBe(before);
  });
});
