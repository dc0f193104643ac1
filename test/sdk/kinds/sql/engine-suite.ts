import { spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sql } from '../../../../sdk/kinds/sql/index.ts';
import { openDoor } from '../../../../sdk/system/doors/open.ts';
import { connectionIn } from '../../../../shared/kinds/sql/settings.ts';
import { collected } from '../../../../shared/lists.ts';
import type { Database, Engine } from '../../../support/databases.ts';
import { driverSuite } from '../../../support/driver-suite.ts';
import { seeded } from '../../../support/random.ts';
import { runHere } from '../../../support/served.ts';
import { type World, world } from '../../../support/world.ts';
import { type EngineName, randomDatabase } from './random-database.ts';

const SEEDS = Number(process.env.UNREGRET_TEST_SEEDS ?? 6);

export const SHOP = `
  create table customers (id int primary key, name varchar(40) not null, email varchar(40) unique, note text);
  create table orders (id int primary key, customer int, total int, foreign key (customer) references customers (id) on delete cascade);
  create table reviews (id int primary key, customer int, foreign key (customer) references customers (id) on delete set null);
  insert into customers values (1, 'Ada', 'a@example.com', null), (2, 'Bo', 'b@example.com', ''), (3, 'Cy', null, 'third');
  insert into orders values (1, 1, 10), (2, 1, 20), (3, 2, 30);
  insert into reviews values (1, 1), (2, 3);`;

/** A machine with one database on it. */
export function start(engine: Engine, given: string) {
  const here = world();
  const db = engine.create(here);
  db.sql(given);
  return { here, db, before: db.dump() };
}

/** Undoes the last call, and returns the items that did not come back exactly. */
export async function undo(here: World) {
  const { items } = await here.guard.undo();
  return items
    .filter(({ status }) => status !== 'exact')
    .map(({ label, status }) => `${label.replace(/^[^/]*\//, '')}: ${status}`);
}

/** The call changes the database, is saved in full, and its undo gives the same dump again. */
export async function expectExactUndo(engine: Engine, given: string, sql: string) {
  const { here, db, before } = start(engine, given);
  expect(await here.call(db.call(sql))).toMatchObject({ action: 'pass', gaps: [] });
  expect(db.dump()).not.toBe(before);
  const { items } = await here.guard.undo();
  expect(items.filter(({ status }) => status !== 'exact' && status !== 'recreated')).toEqual([]);
  expect(db.dump()).toBe(before);
}

export async function savedItems(here: World, id: string | undefined) {
  return (await here.guard.undo({ id, dryRun: true })).backups[0].items;
}

/** Runs some SQL in a session that stays open, with its locks, until the returned function is called. */
export async function hold(here: World, db: Database, sql: string) {
  const client = spawn('bash', ['-c', `exec ${db.client.replace('-BN', '-BN --unbuffered')}`], { env: here.env });
  const closed = once(client, 'close');
  const release = () => {
    client.stdin.end();
    return closed;
  };
  onTestFinished(() => void release());
  client.stdin.write(`${sql}; select 1;\n`);
  await once(client.stdout, 'data');
  return release;
}

/** What all three engines must do. */
export function engineSuite(name: EngineName, engine: Engine, cutOff: (here: World, db: Database) => unknown): void {
  let shop: Database;
  driverSuite({
    light: true,
    kind: 'sql',
    given(here) {
      shop = engine.create(here);
      shop.sql(SHOP);
    },
    call: () => shop.call('delete from customers where id = 1'),
    state: () => `${shop.dumping} | grep -v LATER`,
    traces: () => `${shop.dumping}; ls ~`,
    later: {
      work: () => shop.call("insert into customers (id, name) values (9, 'LATER')"),
      stays: () => `${shop.dumping} | grep -q LATER`,
    },
    cutOff: (here) => cutOff(here, shop),
  });

  it.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
    'undoes a random call on a random database (seed %i)',
    async (seed) => {
      const { given, call } = randomDatabase(name, seeded(seed));
      const { here, db } = start(engine, given);
      // A column that comes back last moves its values in PostgreSQL's dump.
      const state = () => (name === 'postgres' ? byColumnName(here, db) : db.dump());
      const before = state();
      const { action, gaps } = await here.call(db.call(call));
      expect({ action, gaps: gaps.filter(({ code }) => code !== 'unresolved') }, call).toEqual({
        action: 'pass',
        gaps: [],
      });
      if (state() === before) return;
      const { items } = await here.guard.undo();
      expect(
        items.filter(({ status }) => status !== 'exact' && status !== 'recreated'),
        call,
      ).toEqual([]);
      expect(state(), call).toBe(before);
    },
  );

  describe('with others at work', () => {
    it('keeps what a live application writes to the same table during a narrowed call', async () => {
      const { here, db } = start(engine, SHOP);
      const write = db.call('insert into orders values (@, 2, @)').replaceAll('@', "'$n'");
      const application = `for n in $(seq 100 119); do ${write}; done`;
      const call = { tool: 'shell', input: { command: db.call('update orders set total = 0 where customer = 1') } };
      await here.guard.before(call);
      here.sh(
        `(${application}) & ${call.input.command}; ${db.call('update orders set total = 31 where id = 3')}; wait $!`,
      );
      expect(await here.guard.after(call)).toEqual({ changed: 2 });
      expect(await undo(here)).toEqual([]);
      expect(db.sql('select count(*) from orders where id >= 100')).toBe('20');
      expect(db.sql('select total from orders where id < 100 order by id')).toBe('10\n20\n31');
    });

    it('keeps a row that was added during a DELETE of a whole table, or beside an INSERT', async () => {
      const { here, db } = start(engine, SHOP);
      await here.call(db.call('delete from orders'), { during: db.call('insert into orders values (7, 2, 70)') });
      expect(await undo(here)).toEqual([expect.stringMatching(/orders\/'?7'?: kept/)]);
      await here.call(db.call('insert into orders values (8, 2, 80)'), {
        during: db.call('insert into orders values (9, 2, 90)'),
      });
      expect(await undo(here)).toEqual([]);
      expect(db.sql('select id from orders order by id')).toBe('1\n2\n3\n7\n9');
    });

    it('takes back one column of a row whose other column changed since, and reports a clash in the same one', async () => {
      const { here, db } = start(engine, SHOP);
      await here.call(db.call("update customers set name = 'lost' where id < 3"));
      db.sql("update customers set note = 'later' where id = 1; update customers set name = 'later' where id = 2;");
      expect(await undo(here)).toEqual([expect.stringMatching(/customers\/'?2'?: conflict/)]);
      expect(db.sql("select name from customers where note = 'later' or id = 2 order by id")).toBe('Ada\nlater');
    });

    it('restores the other rows when a later one holds a unique value', async () => {
      const { here, db } = start(engine, SHOP);
      await here.call(db.call('delete from customers where id < 3'));
      db.sql("insert into customers values (4, 'Di', 'b@example.com', null);");
      expect(await undo(here)).toContainEqual(expect.stringMatching(/customers\/'?2'?: conflict/));
      expect(db.sql('select name from customers order by id')).toBe('Ada\nCy\nDi');
      // SQLite's foreign keys hold only where a connection asks for them.
      expect(db.sql('select id from orders order by id')).toBe(name === 'sqlite' ? '1\n2\n3' : '1\n2');
    });

    it('gives a column its old name, in its place and with what was written to it since', async () => {
      const { here, db, before } = start(engine, `${SHOP} create index by_name on customers (name);`);
      await here.call(db.call('alter table customers rename column name to title'));
      db.sql("insert into customers (id, title) values (4, 'Di');");
      expect(await undo(here)).toEqual([]);
      expect(db.sql('select name from customers where id = 4; delete from customers where id = 4;')).toBe('Di');
      expect(db.dump()).toBe(before);
    });

    it('keeps a row that later rows refer to, and a table that later rows are in', async () => {
      const { here, db } = start(engine, SHOP);
      await here.call(
        db.call("insert into customers values (4, 'Di', null, null); create table notes (id int primary key)"),
      );
      db.sql('insert into orders values (4, 4, 40); insert into notes values (1);');
      expect((await here.guard.undo()).items.map(({ status }) => status)).not.toContain('failed');
      expect(db.sql('select name from customers where id = 4; select id from notes;')).toBe('Di\n1');
    });
  });

  it('does not double the rows of a table with no key that gains a column', () =>
    expectExactUndo(
      engine,
      'create table t (a int); insert into t values (1), (1), (2);',
      'alter table t add b int; delete from t where a = 2',
    ));

  it('removes as many twins as the call added, and not one that came later', async () => {
    const { here, db } = start(engine, 'create table t (a int); insert into t values (1);');
    await here.call(db.call('insert into t values (1), (1), (2), (2)'));
    db.sql('insert into t values (2);');
    await here.guard.undo();
    expect(db.sql('select a from t order by a')).toBe('1\n2');
  });

  it('restores one of two dropped tables by its plain name', async () => {
    const { here, db } = start(engine, `${SHOP} create index by_total on orders (total);`);
    const orders = db.dump();
    db.sql('create table notes (id int primary key); insert into notes values (1)');
    await here.call(db.call('drop table notes; drop table orders'));
    expect((await runHere(here, ['restore', 'orders'])).status).toBe(0);
    expect(db.dump()).toBe(orders);
  });

  it('saves only the rows that a statement reaches', async () => {
    const filler = Array.from({ length: 500 }, (_, n) => `(${n + 10}, 3, 1)`);
    const { here, db } = start(engine, `${SHOP} insert into orders values ${filler};`);
    const { id } = await here.call(db.call('delete from customers where id = 1'));
    expect(await savedItems(here, id)).toBe(4);
  });

  it('leaves out a table that policy names, and says so', async () => {
    const { here, db } = start(engine, SHOP);
    here.configure({ neverCapture: { tables: ['ord*'] } });
    const { id, gaps, coverage } = await here.call(db.call('delete from customers where id = 1'));
    expect({ coverage, gaps: gaps.map(({ code }) => code) }).toEqual({ coverage: 'partial', gaps: ['excluded'] });
    expect(await savedItems(here, id)).toBe(2);
  });

  describe('beside a table that a precaution has no room for', () => {
    function crowded() {
      const rows = Array.from({ length: 300 }, (_, n) => `(${n}, '${hash('sha512', String(n)).repeat(12)}')`);
      const logs = `create table logs (id int primary key, line text); insert into logs values ${rows};`;
      const { here, db } = start(engine, `${SHOP} ${logs} ${name === 'mysql' ? 'analyze table logs;' : ''}`);
      here.configure({ snapshot: { fileMegabytes: 0.25, seconds: 200 } });
      const user = name === 'mysql' ? 'root' : 'admin';
      const url = name === 'sqlite' ? `sqlite:${db.name}` : `${name}://${user}@127.0.0.1:${engine.port}/${db.name}`;
      here.env.DATABASE_URL = url;
      const look = async () => {
        const door = openDoor({ env: here.env, cwd: here.cwd });
        const limits = {
          never: { paths: [], tables: [], hosts: [] },
          ownFolder: '/none',
          home: here.home,
          maxItemBytes: 1 << 18,
        };
        const connection = connectionIn(url);
        const scope = await sql.resolve({ connection, effects: [{ does: 'anything' }] }, door, limits);
        const unread = async (of = scope) => (await collected(sql.read(of, door))).filter((item) => 'gap' in item);
        return { scope, unread };
      };
      return { here, db, look };
    }

    it('gives it a stamp that differs at once after a write, and only then', async () => {
      const { db, look } = crowded();
      const { scope, unread } = await look();
      const [first] = await unread();
      expect(sql.describe?.(first.key, scope)).toMatch(/\/(public\.)?logs$/);
      expect(first.stamp).toBeDefined();
      db.sql(
        `delete from orders; begin; delete from logs; rollback; ${name === 'mysql' ? 'optimize table logs' : 'vacuum'};`,
      );
      expect(await unread()).toEqual([first]);
      db.sql("update logs set line = 'x' where id = 7");
      expect((await unread())[0].stamp).not.toBe(first.stamp);
      expect(await unread(sql.narrow?.(scope, [first.key.replace('logs/', 'orders/1')]))).toEqual([]);
      db.sql('drop table logs');
      expect(await unread()).toEqual([]);
    });

    it('undoes what a program did to another table, and saves it whole for a call that empties it', async () => {
      const { here, db } = crowded();
      const before = db.dump();
      await here.call('unknown-tool || true', { during: db.call('delete from orders') });
      expect(await undo(here)).toEqual([]);
      expect(await here.call(db.call('delete from logs'))).toMatchObject({ coverage: 'full' });
      expect(await undo(here)).toEqual([]);
      expect(db.dump()).toBe(before);
    });

    it('names it in `doctor` and `status`', () => {
      const { here } = crowded();
      for (const command of ['doctor', 'status']) {
        expect(here.unregret([command]).stdout).toMatch(/only in part.*logs \(too-large\)/);
      }
    });
  });

  it.skipIf(name === 'sqlite')('saves the other tables while one is locked', async () => {
    const more = `create table busy (id serial primary key, n int default 1 check (n > 0)); create index on_n on busy (n);
      create view of_busy as select n from busy; insert into busy (n) values (1);`;
    const { here, db, before } = start(engine, SHOP + more);
    here.configure({ snapshot: { seconds: 200 } });
    here.env.DATABASE_URL = `${name}://${name === 'mysql' ? 'root' : 'admin'}@127.0.0.1:${engine.port}/${db.name}`;
    const release = await hold(
      here,
      db,
      name === 'mysql' ? 'lock tables busy write' : 'begin; truncate busy restart identity',
    );
    const { gaps } = await here.call('unknown-tool || true', {
      during: db.call('delete from orders; drop table reviews'),
    });
    const others = gaps.filter(({ code }) => code !== 'opaque').map(({ message }) => message);
    expect(others).toContainEqual(expect.stringMatching(/busy of .* is locked/));
    expect(others.filter((message) => !message.includes('busy'))).toEqual([]);
    expect((await undo(here)).filter((line) => !line.includes('busy'))).toEqual([]);
    await release();
    expect(db.dump()).toBe(before);
    expect((await here.call('unknown-tool || true')).gaps.map(({ code }) => code)).toEqual(['opaque']);
  });

  it('brings back a row of several megabytes', async () => {
    const type = name === 'mysql' ? 'longtext' : 'text';
    const given = `create table docs (id int primary key, body ${type}); insert into docs values (1, '${'é'.repeat(1 << 20)}');`;
    await expectExactUndo(engine, given, "update docs set body = 'gone'");
  });

  it('exports SQL that the client loads into an empty database', async () => {
    const { here, db, before } = start(engine, `${SHOP} create view names as select name from customers;`);
    const { id = '' } = await here.call(
      db.call('drop view names; drop table reviews; drop table orders; drop table customers'),
    );
    await here.guard.close();
    expect(here.unregret(['export', id, `${here.root}/out`]).status).toBe(0);
    db.sql(fs.readFileSync(`${here.root}/out/sql-0/backup.sql`, 'utf8'));
    expect(db.dump()).toBe(before);
  });
}

function byColumnName(here: World, db: Database): string {
  const rows =
    db.sql(`select format('select %L, %s from %I t', table_name, string_agg(format('quote_nullable(%I)', column_name), ', ' order by column_name), table_name)
    from information_schema.columns where table_schema = 'public' group by table_name \\gexec`);
  const rest = here.sh('pg_dump --schema-only; pg_dump | grep setval || true');
  return [...rows.split('\n'), ...rest.split('\n').filter((line) => !/^(--|\\)/.test(line))]
    .map((line) => line.replace(/,$/, ''))
    .sort()
    .join('\n');
}
