import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { sqliteFiles } from '../../../support/databases.ts';
import { SSHD, sshHost } from '../../../support/sshd.ts';
import { world } from '../../../support/world.ts';
import { engineSuite, expectExactUndo, SHOP, start, undo } from './engine-suite.ts';

const engine = sqliteFiles();

const RICH = `
  create table chats (id integer primary key autoincrement, title text not null, /* a comment */ slug text unique on conflict replace);
  create table messages (chat references chats on delete cascade, n int, body, primary key (chat, n)) without rowid;
  create table log (entry); create index by_title on chats (title desc) where title <> '';
  create table tags (name text primary key, uses int); insert into tags values (null, 1), ('é', 2);
  create view titles as select title from chats;
  create virtual table search using fts5 (title);
  create trigger noting after delete on CHATS begin insert into log values (old.title); end;
  create trigger indexing after insert on chats begin insert into search values (new.title); end;
  insert into chats values (1, 'one', 'a'), (7, 'two', 'b'); insert into messages values (1, 1, x'00ff'), (7, 1, 1.5);
  pragma user_version = 3;`;

describe.skipIf(!engine.available)('SQLite', () => {
  engineSuite('sqlite', engine, (_, db) => fs.writeFileSync(db.name, 'not a database'.repeat(100)));

  it.each([
    'delete from chats where id = 7',
    "insert into chats (title, slug) values ('three', 'a')",
    "replace into tags values ('é', 9)",
    'update tags set uses = 5 where uses < 3',
    'drop table search',
    'pragma user_version = 4; drop view titles; alter table chats rename title to name',
    `drop view titles; begin; pragma foreign_keys = off; create table next (id integer primary key, title text default '', slug);
      insert into next select * from chats; drop table chats; alter table next rename to chats; commit`,
  ])('undoes %s', (sql) => expectExactUndo(engine, RICH, sql));

  const NUMBERED = `create table log (entry); insert into log (rowid, entry) values (2, 'b'), (5, 'a'), (9, 'c');
    create table tags (name text primary key); insert into tags (rowid, name) values (3, 'z'), (8, 'y');`;
  const NUMBERS = 'select rowid, * from log; select rowid, * from tags order by rowid';

  it.each([
    "delete from log where entry <> 'c'; delete from tags",
    "update log set entry = 'd' where entry = 'a'",
    'drop table log; drop table tags',
    'alter table tags add uses',
  ])('gives rows their rowid back after %s', async (sql) => {
    const { here, db } = start(engine, NUMBERED);
    const before = db.sql(NUMBERS);
    await here.call(db.call(sql));
    expect(await undo(here)).toEqual([]);
    expect(db.sql(NUMBERS)).toBe(before);
  });

  it('gives a row whose rowid was taken a new one, and the others their own', async () => {
    const { here, db } = start(engine, NUMBERED);
    await here.call(db.call('delete from log'));
    db.sql("insert into log (rowid, entry) values (2, 'later')");
    expect(await undo(here)).toEqual([]);
    expect(db.sql('select group_concat(rowid || entry) from log')).toBe('2later,5a,9c,10b');
  });

  it('removes a database that the call made', async () => {
    const here = world();
    await here.call("sqlite3 new.db 'create table t (a)'");
    expect(await undo(here)).toEqual([]);
    expect(fs.readdirSync(here.cwd)).toEqual([]);
  });

  it('shows rows in a diff, and undoes one table', async () => {
    const { here, db } = start(engine, SHOP);
    const { id = '' } = await here.call(db.call('delete from customers where id = 1'));
    await here.guard.close();
    const { stdout } = here.unregret(['diff', id]);
    expect(stdout).toContain("+name = 'Ada'");
    expect(stdout).toContain('-customer = NULL\n+customer = 1');
    expect(here.unregret(['undo', '--yes', '--only', `${path.basename(db.name)}/customers`]).status).toBe(0);
    expect(db.sql('select count(*) from customers; select count(*) from orders')).toBe('3\n1');
  });

  it('does not read a file that policy never captures', async () => {
    const { here, db } = start(engine, SHOP);
    here.configure({ neverCapture: { paths: ['*.sqlite'] } });
    expect(await here.call(db.call('delete from orders'))).toMatchObject({
      coverage: 'none',
      gaps: [{ code: 'excluded' }],
    });
  });

  it.skipIf(!SSHD)('goes through ssh as the call does', async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh(`sqlite3 app.db "${SHOP}"`);
    const before = host.sh('sqlite3 app.db .dump');
    expect((await here.call(host.ssh('sqlite3 app.db "delete from orders where total > 10"'))).gaps).toEqual([]);
    expect(host.sh('sqlite3 app.db .dump')).not.toBe(before);
    expect(await undo(here)).toEqual([]);
    expect(host.sh('sqlite3 app.db .dump')).toBe(before);
  });

  it.each(['DATABASE_URL=sqlite:///', 'DATABASE_URL=file:', 'DB_PATH='])(
    'saves a file outside the workspace that `%s…` names before an opaque call',
    async (spelling) => {
      const { here, db, before } = start(engine, SHOP);
      here.sh(`echo '${spelling}${db.name}' >.env`);
      await here.call('unknown-tool || true', { during: db.call('delete from orders') });
      expect(await undo(here)).toEqual([]);
      expect(db.dump()).toBe(before);
    },
  );

  it('keeps later rows when a snapshot of the same call holds the file too', async () => {
    const here = world();
    here.sh(`sqlite3 app.db "${SHOP}"`);
    await here.call("sqlite3 app.db 'delete from orders'; perl -e 'sleep 0' unknown");
    here.sh("sqlite3 app.db 'insert into orders values (9, 1, 90)'");
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh("sqlite3 app.db 'select group_concat(id) from orders'").trim()).toBe('1,2,3,9');
  });

  it('saves a database that the call attaches', async () => {
    const { here, db } = start(engine, SHOP);
    const other = engine.create(here);
    other.sql(SHOP);
    const both = db.dump() + other.dump();
    const sql = `attach '${other.name}' as other; delete from other.orders; delete from reviews`;
    expect(await here.call(db.call(sql))).toMatchObject({ coverage: 'full' });
    expect(other.sql('select count(*) from orders')).toBe('0');
    expect(await undo(here)).toEqual([]);
    expect(db.dump() + other.dump()).toBe(both);
  });
});
