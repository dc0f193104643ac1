import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { R, startRedis } from '../../sdk/kinds/redis/server.ts';
import { type Engine, mariadbServer, postgresServer } from '../../support/databases.ts';
import { startMongo } from '../../support/mongodb.ts';
import { expectUndone, newestBackup, pythonModule, pythonsWithLibraries, pythonWorld } from '../../support/python.ts';
import { hasKernelWatch } from '../../support/watched.ts';

const PASSWORD = "it's a p@ss";
const postgres = postgresServer();
const mariadb = mariadbServer();
let mongo: Awaited<ReturnType<typeof startMongo>>;
beforeAll(async () => {
  mongo = await startMongo();
});
afterAll(() => mongo?.stop());

const pythons = pythonsWithLibraries();
const runs = [
  ...pythons.map(([version, python]) => [version, 'probes', python]),
  ...pythons.slice(-1).flatMap(([version, python]) => (hasKernelWatch ? [[version, 'kernel', python]] : [])),
];

describe.each(runs)('Python %s, watched by the %s', (version, watch, python) => {
  // With Python 3.14, conda-forge's mysqlclient has MySQL 9's library, which cannot log in to MariaDB with a password.
  const hasMysqlclient = version === '3.8';

  /** Two databases that no variable names, and a user with a password. The program has all that as `login`, `db` and `other`. */
  function sqlWorld(engine: Engine) {
    const here = pythonWorld(python, { watch });
    const quoted = PASSWORD.replace("'", "''");
    const [db, other] = [1, 2].map(() => {
      const made = engine.create(here);
      made.sql('create table t (id int primary key, x text); insert into t values (1, 1), (2, 2);');
      return made;
    });
    const user = `u${db.name}${engine.port}`;
    if (engine === postgres) db.sql(`create role ${user} superuser login password '${quoted}'`);
    else db.sql(`create user ${user}@localhost identified by '${quoted}'; grant all on *.* to ${user}@localhost`);
    for (const name of ['PGHOST', 'PGPORT', 'PGUSER', 'PGDATABASE']) delete here.env[name];
    const named = (name: string) => `PGHOST=127.0.0.1 PGPORT=${postgres.port} PGUSER=admin PGDATABASE=${name}`;
    const state = () => [db, other].map(({ name, dumping }) => here.try(`${named(name)} ${dumping}`).stdout).join();
    const start = `login = dict(host='localhost', port=${engine.port}, user='${user}', password="${PASSWORD}"); db, other = '${db.name}', '${other.name}'`;
    const job = (code: string) => pythonModule(here, code.replace(/^\n( *)/, `\n$1${start}\n$1`));
    return { here, state, job };
  }

  const sqlPrograms: [string, Engine, number, string][] = [
    [
      'psycopg2',
      postgres,
      2,
      `
      import psycopg2; from psycopg2 import sql
      for statement in 'delete from t where id = 1', 'drop table t':
        with psycopg2.connect(dbname=db, **login) as c: c.cursor().execute(statement)
      c.autocommit = True; assert type(c.cursor()) is psycopg2.extensions.cursor
      c.cursor().execute(sql.SQL('DROP DATABASE IF EXISTS {}').format(sql.Identifier(other)))`,
    ],
    [
      'psycopg',
      postgres,
      2,
      `
      import asyncio, psycopg
      async def main():
        async with await psycopg.AsyncConnection.connect(dbname=db, **login) as c: await c.execute('truncate t')
      asyncio.run(main())
      psycopg.connect(dbname=db, autocommit=True, **login).execute(f'/* reset */ drop database {other}')`,
    ],
    [
      'asyncpg',
      postgres,
      2,
      `
      import asyncio, asyncpg
      async def main():
        async with asyncpg.create_pool(database=db, min_size=3, **login) as pool:
          await pool.execute('update t set x = $1', 'new'); await pool.execute(f'drop database "{other}"')
      asyncio.run(main())`,
    ],
    [
      'SQLAlchemy on asyncpg',
      postgres,
      1,
      `
      import asyncio, sqlalchemy as s; from sqlalchemy.ext.asyncio import create_async_engine
      async def main():
        engine = create_async_engine(s.URL.create('postgresql+asyncpg', login['user'], login['password'], login['host'], login['port'], db))
        async with engine.begin() as c:
          tables = s.MetaData(); await c.run_sync(tables.reflect); await c.run_sync(tables.drop_all)
        await engine.dispose()
      asyncio.run(main())`,
    ],
    [
      'PyMySQL',
      mariadb,
      2,
      `
      import pymysql
      c = pymysql.connect(autocommit=True, **login); c.select_db(db)
      c.cursor().execute('insert into t values (3, %s)', ['a mail from example.com']); c.cursor().execute(f'delete from \`{other}\`.t')`,
    ],
    [
      'mysqlclient',
      mariadb,
      2,
      `
      import MySQLdb
      c = MySQLdb.connect(database=db, autocommit=True, **{**login, 'host': '127.0.0.1'})
      c.cursor().execute('alter table t drop column x'); c.cursor().execute(f'drop database {other}')`,
    ],
  ];
  test.each(sqlPrograms.filter(([name]) => hasMysqlclient || name !== 'mysqlclient'))(
    '%s: each database is saved once, and undone',
    async (_, engine, count, code) => {
      const { here, state, job } = sqlWorld(engine);
      const before = state();
      expect(await here.guard.run(job(code))).toMatchObject({ status: 0, stderr: '' });
      expect(state()).not.toBe(before);
      const { reasons, gaps } = newestBackup(here, 'sql');
      expect([reasons.length, gaps]).toEqual([count, []]);
      expect(here.unregret(['undo', '--yes'])).toMatchObject({ status: 0 });
      expect(state()).toBe(before);
    },
  );

  const django = (engine: string) => `
    ${hasMysqlclient ? '' : 'import pymysql; pymysql.install_as_MySQLdb()'}
    import sys, django; from django.conf import settings; from django.core.management import call_command
    settings.configure(INSTALLED_APPS=['django.contrib.contenttypes', 'django.contrib.auth'], SECRET_KEY='x',
      DATABASES={'default': {'ENGINE': 'django.db.backends.${engine}', 'NAME': db, **{k.upper(): v for k, v in login.items()}, 'HOST': '127.0.0.1'}})
    django.setup()`;

  test.each([
    ['postgresql', postgres],
    ['mysql', mariadb],
  ])("Django's migrations on %s are undone, and its test database leaves nothing to undo", async (name, engine) => {
    const { here, state, job } = sqlWorld(engine);
    await expectUndone(here, job(`${django(name)}\n    call_command('migrate', verbosity=0)`), state);
    const tests = `
      from django.test import TestCase; from django.contrib.auth.models import User
      class Users(TestCase):
        def test_create(self): User.objects.create(username='a')`;
    pythonModule(here, tests, 'test_users');
    const ran = await here.guard.run(job(`${django(name)}\n    call_command('test', 'test_users', interactive=False)`));
    expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining('Ran 1 test') });
    expect(newestBackup(here, 'sql').gaps).toEqual([]);
    const { stdout, stderr } = here.unregret(['undo', '--dry-run']);
    expect(stdout + stderr, stdout).toMatch(/nothing to undo/);
  });

  test.each([
    ['a client', `r = redis.Redis(port=port, password=password); r.flushdb(); r.set('new', 1)`],
    [
      'a pipeline',
      `p = redis.Redis(port=port, password=password).pipeline(); p.delete('list'); p.swapdb(0, 10); p.execute()`,
    ],
    ['asyncio', `asyncio.run(redis.asyncio.Redis(port=port, password=password, db=10).flushall())`],
  ])('redis-py: what %s changes is undone', async (_, code) => {
    const here = pythonWorld(python, { watch });
    await startRedis(here);
    here.sh(`${R} config set requirepass "${PASSWORD}"`);
    const job = `import asyncio, redis, redis.asyncio; port, password = ${here.env.REDIS_PORT}, "${PASSWORD}"\n${code}`;
    await expectUndone(here, pythonModule(here, job), () => here.sh(`REDISCLI_AUTH="${PASSWORD}" ${R} debug digest`));
  });

  test('redis-py: a program that only reads costs no backup', async () => {
    const here = pythonWorld(python, { watch });
    await startRedis(here);
    const job = `import redis; print(redis.Redis(port=${here.env.REDIS_PORT}).llen('list'))`;
    expect(await here.guard.run(pythonModule(here, job))).toMatchObject({ stdout: '3\n' });
    expect(newestBackup(here, 'redis')).toEqual({ reasons: [], gaps: [] });
  });

  test('pymongo: the databases that it writes to are undone, and no other is saved', async () => {
    const here = pythonWorld(python, { watch });
    const names = ['a', 'b', 'c', 'd'].map((name) => name + here.root.slice(-6));
    for (const name of names)
      await mongo.client
        .db(name)
        .collection('c')
        .insertMany([{ n: 1 }, { n: 2 }]);
    await mongo.client.db(names[0]).command({ createUser: 'app', pwd: PASSWORD, roles: [] });
    const job = `
      import asyncio, pymongo
      a, b, c, d = ${JSON.stringify(names)}
      login = dict(host='localhost', port=${mongo.port}, username='app', password="${PASSWORD}", authSource=a)
      client = pymongo.MongoClient(**login)
      client[a].c.bulk_write([pymongo.DeleteOne({'n': 1}), pymongo.InsertOne({'n': 3})])
      client[d].c.aggregate([{'$match': {'n': 1}}, {'$out': {'db': b, 'coll': 'c'}}])
      async def main():
        async with pymongo.AsyncMongoClient(**login) as other: await other.drop_database(c)
      asyncio.run(main())`;
    const state = () =>
      Promise.all(names.map((name) => mongo.client.db(name).collection('c').find().sort('n').toArray()));
    const before = await state();
    expect(await here.guard.run(pythonModule(here, job))).toMatchObject({ status: 0, stderr: '' });
    expect(newestBackup(here, 'mongodb')).toMatchObject({ reasons: { length: 3 }, gaps: [] });
    expect(await here.guard.undo()).toMatchObject({ ok: true });
    expect(await state()).toEqual(before);
  });
});
