import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { localShell } from '../../../../sdk/client/light/index.ts';
import { mariadbServer, postgresServer } from '../../../support/databases.ts';
import { lightWorld, outcomes } from '../../../support/light.ts';
import { runHere } from '../../../support/served.ts';

const STATE = String.raw`cd ~; find . -name .git -prune -o -printf '%y %m %p %l\n' | LC_ALL=C sort | cat -v
  find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0r cksum | cat -v`;
const GIT_STATE =
  'git for-each-ref; git symbolic-ref -q HEAD; git ls-files -s; git stash list --format=%H%gs; cat .git/config';
const REPOSITORY = 'git init -qb main; for n in 1 2; do echo $n >a; echo $n >b$n; git add .; git commit -qm $n; done';
const NODE_MODULES = `mkdir -p node_modules/p; touch package.json package-lock.json; head -c 3000000 /dev/urandom >node_modules/p/big
  touch -d '1 hour ago' node_modules/p/big; touch -d '1 minute ago' node_modules/.package-lock.json; echo patch >node_modules/p/index.js`;

test.each([
  [
    'odd names',
    String.raw`mkdir d; cd d; touch -- $'a\nb' $'t\tb' $'\xff' '-x' 'a b\' "it's" '*'; mkfifo p; ln -s $'a\nb' l; ln -- -x h`,
    'rm -r d',
  ],
  [
    'a folder that only looks rebuildable',
    'mkdir -p node_modules/p; touch package.json package-lock.json node_modules/p/a',
    'rm -r node_modules',
  ],
  ['a move', 'mkdir -p d/e; echo 1 >d/e/f', 'mv d new'],
  ['new folders', ':', 'mkdir -p a/b/c && echo 1 >a/b/c/d'],
  [
    'a folder for a file, and the reverse',
    'mkdir d; echo 1 >d/f; echo 2 >f',
    'rm -r d f; echo 3 >d; mkdir f; touch f/x',
  ],
  ['modes', 'mkdir d; echo 1 >d/f', 'chmod -R a-w,o-r d'],
  ['a pattern', 'echo 1 >a.txt; echo 1 >b.txt', 'sed -i.bak s/1/2/ *.txt'],
  ['a write through a link', 'echo 1 >~/real; ln -s ~/real link', 'echo 2 >link; rm link'],
  ['a link that is turned', 'mkdir ~/one ~/two; touch ~/one/a ~/two/b; ln -s ~/one l', 'rm l/a; ln -sfn ~/two l'],
  ['a program that no rule knows', 'echo 1 >a', `perl -e 'unlink "a"; mkdir "d"'`],
  ['the workspace itself', 'echo 1 >a', 'rm -rf "$PWD"'],
  [
    'more paths than an argument holds',
    `${REPOSITORY}; for n in $(seq 700); do touch ${'n'.repeat(90)}$n; done`,
    'git clean -fq',
  ],
  ['stashes', `${REPOSITORY}; echo 3 >a; git stash -q; echo 4 >a`, 'git stash clear; git stash -q'],
  ['a branch', `${REPOSITORY}; git branch -q --track old main`, 'git branch -D old'],
  ['a checkout', `${REPOSITORY}; echo 3 >a; git add a`, 'git checkout -qf -b new HEAD~1'],
  ['a repository', REPOSITORY, 'rm -rf .git'],
])('takes back %s', async (_, given, command) => {
  const { here, guard, newGuard } = await lightWorld();
  here.sh(given);
  const state = () => here.try(`${GIT_STATE}; ${STATE}`).stdout;
  const before = state();
  const { status, stderr } = await guard.run(command);
  expect([status, stderr]).toEqual([0, '']);
  expect(state()).not.toBe(before);
  expect((await newGuard().undo()).items.filter((item) => item.status !== 'exact')).toEqual([]);
  expect(state()).toBe(before);
});

test.each([
  ['a file in a new folder', ':', 'mkdir d; touch d/a', 'touch d/mine', ['exact d/a', 'kept d']],
  [
    'a link in the place of a folder',
    'mkdir d ~/o; echo 1 >d/f; echo 2 >~/o/f',
    'rm -r d',
    'ln -s ~/o d',
    ['conflict d', 'conflict d/f'],
  ],
  [
    "a database's log",
    'echo 1 >x.db',
    `perl -e 'open F, ">>x.db"; print F 2; open F, ">x.db-wal"'`,
    'echo 3 >x.db-wal',
    ['conflict x.db', 'conflict x.db-wal'],
  ],
])('keeps %s', async (_, given, command, later, expected) => {
  const { here, guard } = await lightWorld();
  here.sh(given);
  await guard.run(command);
  here.sh(later);
  expect(outcomes(await guard.undo(), here)).toEqual(expected);
});

test("keeps the commits that build on a script's", async () => {
  const { here, guard } = await lightWorld();
  here.sh(REPOSITORY);
  await guard.run(`perl -e 'system "echo 3 >a; git commit -qam 3"'`);
  here.sh('git branch mine');
  await guard.undo();
  expect(here.sh('git fsck --no-dangling; git show mine:a main:a; cat a')).toBe('3\n2\n2\n');
});

test('leaves out what is rebuildable, but not a patch, and sends a second snapshot only in part', async () => {
  const { here, guard, admin } = await lightWorld();
  here.sh(NODE_MODULES);
  const { protection } = await guard.run('rm -rf node_modules');
  expect(protection).toMatchObject({ action: 'pass', gaps: [{ code: 'rebuildable' }] });
  expect((await admin.backups.get(protection.id)).bytes).toBeLessThan(50_000);
  expect(outcomes(await guard.undo(), here)).toEqual(['exact node_modules/p/index.js']);

  here.sh('head -c 12000000 /dev/urandom >video');
  const stored = async () => {
    const { vault } = await admin.backups.get((await guard.run('perl -e 1')).protection.id);
    let bytes = 0;
    for await (const { size } of admin.packs.list(vault)) bytes += size;
    return bytes;
  };
  const first = await stored();
  expect([first > 12e6, (await stored()) - first < 1e6]).toEqual([true, true]);
});

test('patterns hold through links, in the index and in the home folder', async () => {
  const { here, guard, admin } = await lightWorld();
  await admin.policy.set({ privacy: { neverCapture: { paths: ['~/keys', '*.pem'] } } });
  here.sh(
    `${REPOSITORY}; mkdir store; echo 1 >store/k; ln -s "$PWD/store" ~/keys; echo 1 >a.pem; ln -s a.pem alias; git add a.pem`,
  );
  for (const command of ['rm -r store', 'echo >alias', 'git reset']) {
    const { action, gaps } = await guard.before({ tool: 'shell', input: { command } });
    expect([command, action, gaps.map(({ code }) => code)]).toEqual([command, 'ask', ['excluded']]);
  }
});

test('calls at the same time are not taken for each other, and another process may report the end', async () => {
  const { here, newGuard } = await lightWorld();
  const guard = newGuard({ session: 's' });
  here.sh('echo 1 >a; echo 1 >b');
  const [first, second] = ['one', 'two'].map((tool) => ({ tool, input: {} }));
  const { id } = await guard.before(first);
  await guard.before(second);
  here.sh('echo 2 >a; echo 2 >b');
  await guard.after(first);
  await guard.after(second);
  expect(outcomes(await guard.undo(id), here)).toEqual(['conflict a', 'conflict b']);
  expect(outcomes(await guard.undo({ session: 's' }), here)).toEqual(['exact a', 'exact b']);

  await guard.before(first);
  here.sh('echo 3 >a');
  expect(await newGuard().after(first)).toEqual({ changed: 1 });
});

test('a purged vault is followed by a new one, and a key that is not the trusted one gets nothing', async () => {
  const { here, guard, newGuard, request, adminToken } = await lightWorld();
  here.sh('touch a b c');
  await guard.run('rm a');
  await request('DELETE /v1/vaults?member=dev', adminToken);
  await guard.run('rm b');
  expect(outcomes(await guard.undo(), here)).toEqual(['exact b']);
  await expect(newGuard({ key: 'k'.repeat(32), trust: '0'.repeat(32) }).run('rm c')).rejects.toThrow('no key was sent');
});

test('a command that hangs is a gap by the deadline', async () => {
  const { here, newGuard } = await lightWorld();
  here.install({ tar: 'exec sleep 3' }).sh('touch a');
  const guard = newGuard({ deadlineSeconds: 1, exec: localShell({ env: here.env }) });
  expect(await guard.before({ tool: 'shell', input: { command: 'rm a' } })).toMatchObject({
    action: 'ask',
    gaps: [{ code: 'deadline' }],
  });
});

describe('PostgreSQL', () => {
  const postgres = postgresServer();
  const SHOP = String.raw`create table users (id int generated always as identity primary key, name text unique, twice int generated always as (id * 2) stored);
    create table orders (id serial primary key, who int references users on delete cascade, t text, at timestamptz, x float8, b bytea);
    create table "Odd ""one""" (who int references users on delete set null); create table secrets (v text);
    insert into users (name) values ('a'), ('b'), ('c'); insert into "Odd ""one""" values (1), (1), (2); insert into secrets values ('classified');
    insert into orders (who, t, at, x, b) values (1, E'x\n\\.\t"', now(), 0.1, '\x00'), (2, null, null, null, null), (3, '', null, 1e300, '')`;
  async function shop() {
    const light = await lightWorld();
    const db = postgres.create(light.here);
    db.sql(SHOP);
    return { ...light, db };
  }

  test
    .runIf(postgres.available)
    .each([
      'delete from users where id < 3',
      "update orders set t = 'x', id = id + 10",
      'truncate users restart identity cascade',
      'drop table orders',
    ])('takes back %s', async (sql) => {
    const { db, guard } = await shop();
    const before = db.dump();
    expect((await guard.run(db.call(sql))).protection).toMatchObject({ action: 'pass', coverage: 'full' });
    expect((await guard.undo()).items.filter((item) => item.status !== 'exact')).toEqual([]);
    expect(db.dump()).toBe(before);
  });

  test.runIf(postgres.available)('keeps later rows, a table that is never captured, and a password', async () => {
    const { db, guard, admin, here, takeCustody } = await shop();
    await takeCustody();
    await admin.policy.set({ privacy: { neverCapture: { tables: ['secret*'] } } });
    db.sql(`create role app login password 'p@ss w0rd'; grant all on all tables in schema public to app`);
    const psql = `psql postgres://app:p%40ss%20w0rd@127.0.0.1:${postgres.port}/${db.name} -c`;
    expect((await guard.run(`${psql} 'delete from users where id < 3'`)).protection).toMatchObject({ gaps: [] });
    db.sql(`update users set name = 'later'; insert into orders (who) values (3)`);
    expect(await runHere(here, ['undo', '--yes'])).toMatchObject({ status: 0 });
    expect(db.sql('select name from users order by id; select count(*) from orders; table secrets')).toBe(
      'a\nb\nlater\n4\nclassified',
    );
    for (const sql of ['delete from secrets', 'drop table orders']) {
      await expect(guard.run(db.call(sql))).rejects.toThrow(/secrets.* is never captured/);
    }
  });

  test.runIf(postgres.available)(
    'writes nothing if a cascade would take a later row, or a dump has later work',
    async () => {
      const { db, guard } = await shop();
      const { protection } = await guard.run(db.call("insert into users (name) values ('d')"));
      db.sql('insert into orders (who) values (4)');
      await guard.run(db.call('drop table secrets'));
      db.sql("update users set name = '-- later' where id = 1");
      const later = db.dump();
      expect((await guard.undo()).items).toMatchObject([{ status: 'conflict' }]);
      expect((await guard.undo(protection.id)).items).toMatchObject([
        { status: 'failed', note: expect.stringContaining('other rows') },
      ]);
      expect(db.dump()).toBe(later);
    },
  );

  test.runIf(postgres.available)('writes to no other database than the one that was saved', async () => {
    const { db, guard, here } = await shop();
    await guard.run(db.call('delete from orders'));
    const other = postgres.create(here);
    other.sql(`${SHOP}; delete from orders`);
    expect((await guard.undo()).items).toMatchObject([
      { status: 'failed', note: expect.stringContaining('now lead to') },
    ]);
    expect(other.sql('select count(*) from orders')).toBe('0');
  });

  test.runIf(postgres.available)("an owner's undo that cannot be written leaves the database as it is", async () => {
    const { guard, here } = await lightWorld();
    const db = postgres.create(here);
    db.sql(`create role keeper login password 'secret'; alter database ${db.name} owner to keeper;
      set role keeper; create table a (n int); create table b (n int); insert into a values (1)`);
    const drop = `psql postgres://keeper:secret@127.0.0.1:${postgres.port}/${db.name} -c 'drop table a'`;
    const before = db.dump();
    await guard.run(drop);
    expect((await guard.undo()).items).toMatchObject([{ status: 'exact' }]);
    expect(db.dump()).toBe(before);

    db.sql('create table c (n int); grant select on c to keeper');
    await guard.run(drop);
    const after = db.dump();
    expect((await guard.undo()).items).toMatchObject([{ status: 'failed' }]);
    expect(db.dump()).toBe(after);
  });

  test.runIf(postgres.available)("saves the database in a project's .env before an unknown program", async () => {
    const { db, guard, here } = await shop();
    here.sh(
      `printf 'A=1\\r\\nDATABASE_URL="postgres://admin@127.0.0.1:${postgres.port}/${db.name}"\\r\\n' >.env; echo 'system "dropdb ${db.name}"' >reset.pl`,
    );
    const before = db.dump();
    await guard.run('perl reset.pl');
    expect((await guard.undo()).ok).toBe(true);
    expect(db.dump()).toBe(before);
  });
});

describe('MariaDB', () => {
  const mariadb = mariadbServer();
  test.runIf(mariadb.available)('a dump is taken back unless it has later work or a forbidden table', async () => {
    const { here, guard, admin } = await lightWorld();
    const db = mariadb.create(here);
    db.sql('create table t (id int primary key); insert into t values (1), (2)');
    await admin.policy.set({ privacy: { neverCapture: { tables: ['secret*'] } } });
    await guard.run(db.call('delete from t'));
    expect((await guard.undo()).items).toMatchObject([{ status: 'exact' }]);
    await guard.run(db.call('delete from t where id = 1'));
    db.sql('insert into t values (3)');
    expect((await guard.undo()).items).toMatchObject([{ status: 'conflict' }]);
    db.sql('create table secrets (v int)');
    await expect(guard.run(db.call('delete from t'))).rejects.toThrow('never captured');
    expect(db.sql('select id from t')).toBe('2\n3');
  });
});

test('undo stops at a call that removed only what is rebuildable, and keeps to a newer pattern', async () => {
  const { here, guard, admin } = await lightWorld();
  here.sh(`${NODE_MODULES}; rm node_modules/p/index.js; echo 1 >a.pem`);
  await guard.run('echo 2 >a.pem');
  await guard.run('rm -r node_modules');
  expect(await guard.undo()).toMatchObject({ items: [], gaps: [{ code: 'rebuildable' }] });
  await admin.policy.set({ privacy: { neverCapture: { paths: ['*.pem'] } } });
  const { undo } = await guard.undo();
  expect([here.sh('cat a.pem'), (await admin.backups.get(undo)).bytes]).toEqual(['1\n', 0]);
});

test('an exec that loses bytes or input stops the call', async () => {
  const { here, newGuard } = await lightWorld();
  here.sh('head -c 1000 /dev/urandom >a');
  const shell = localShell({ env: here.env });
  const asText = async (script, options) => {
    const { stdout, ...rest } = await shell(script, options);
    return { ...rest, stdout: await text(stdout) };
  };
  await expect(newGuard({ exec: asText }).run('rm a')).rejects.toThrow('exec must give bytes');
  await expect(newGuard({ exec: (script) => shell(script, {}) }).run('rm a')).rejects.toThrow('exec must pass stdin');
});

test('gives an ordinary user back what chmod has locked, and the command rewinds several calls', async () => {
  const { here, newGuard, guard } = await lightWorld();
  here.sh('mkdir -p d/e; echo 1 >d/e/f; echo 1 >g');
  const isRoot = process.getuid() === 0;
  if (isRoot) here.sh(`chown -R nobody ${here.root}`);
  const nobody = isRoot ? ['setpriv', '--reuid=nobody', '--regid=nogroup', '--clear-groups'] : [];
  const ordinary = newGuard({
    key: 'k'.repeat(32),
    exec: localShell({ env: here.env, argv: [...nobody, 'sh', '-c'] }),
  });
  const before = here.sh(STATE);
  await ordinary.run('chmod -R a-x d; chmod 0 g');
  expect(outcomes(await ordinary.undo(), here)).toEqual(['exact d', 'exact d/e', 'exact d/e/f', 'exact g']);
  expect(here.sh(STATE)).toBe(before);

  for (const command of ['echo 2 >g', 'echo 3 >g', 'mv g h']) await guard.run(command);
  expect(await runHere(here, ['rewind', '--yes'])).toMatchObject({ status: 0 });
  expect(here.sh(STATE)).toBe(before);
});
