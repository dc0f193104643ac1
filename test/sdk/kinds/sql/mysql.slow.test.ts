import fs from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { mariadbServer } from '../../../support/databases.ts';
import { engineSuite, expectExactUndo, SHOP, start, undo } from './engine-suite.ts';

const engine = mariadbServer();

const RICH = `
  create table people (id int auto_increment primary key, email varchar(40) character set latin1 not null, size int default 2 check (size > 0),
    seen timestamp(3) default current_timestamp(3) on update current_timestamp(3), unique key (email), fulltext key words (email)) comment 'us';
  create table pets (id binary(2) primary key, owner int, foreign key (owner) references people (id) on delete cascade);
  create table log (entry text) engine MyISAM;
  insert into people (email) values ('é@example.com'), ('b@example.com'); insert into pets values (x'00ff', 1), (x'5c27', 2);
  create view big as select id from people where size > 1;
  delimiter //
  create trigger noting after update on people for each row begin insert into log values (old.email); insert into log values ('again'); end //
  create function wipe() returns int begin delete from pets; return 1; end //
  delimiter ;`;

describe.skipIf(!engine.available)('MariaDB', () => {
  engineSuite('mysql', engine, (here) => {
    here.sh("mkdir ~/bin; printf '#!/bin/sh\\nexec sleep 60\\n' >~/bin/mariadb; chmod +x ~/bin/mariadb");
    here.env.PATH = `${here.home}/bin:${here.env.PATH}`;
  });

  it.each([
    'update people set size = 5 where id = 1',
    "replace into people (email) values ('b@example.com')",
    "insert into people (email) values ('b@example.com'), ('c@example.com') on duplicate key update size = 9",
    'truncate pets',
    'rename table people to persons',
    'select wipe()',
    'delete p from pets p join people on people.id = p.owner where people.id = 1',
    'update people, pets set size = 4, owner = 1',
    'set foreign_key_checks = 0; drop table people; drop view big; drop function wipe',
    "alter table people modify email varchar(80), drop key words, comment 'them'; alter table pets drop foreign key pets_ibfk_1",
  ])('undoes %s', (sql) => expectExactUndo(engine, RICH, sql));

  it('brings back a dropped database', async () => {
    const { here, db, before } = start(engine, RICH);
    await here.call(db.call(`drop database ${db.name}`));
    expect(await undo(here)).toEqual([]);
    expect(db.dump()).toBe(before);
  });

  it('keeps the character set in which a trigger and a view were made', () =>
    expectExactUndo(engine, `set names utf8mb3; ${RICH}`, 'update people set size = 3; drop view big'));

  it.each(['delete from orders where id = 1', 'call tidy()', 'select OTHER.wipe()', 'call OTHER.purging()'])(
    'follows `%s` into another database',
    async (sql) => {
      const { here, db } = start(engine, SHOP);
      const other = engine.create(here);
      other.sql(`create table orders (id int); insert into orders values (7); create procedure purging() delete from orders;
        delimiter //\ncreate function wipe() returns int begin delete from orders; return 1; end //`);
      db.sql(`create trigger noting after delete on orders for each row insert into ${other.name}.orders values (old.id);
        create procedure tidy() call ${other.name}.purging();`);
      const dumps = () => db.dump() + other.dump();
      const [both, others] = [dumps(), other.dump()];
      expect(await here.call(db.call(sql.replace('OTHER', other.name)))).toMatchObject({ gaps: [] });
      expect(other.dump()).not.toBe(others);
      expect(await undo(here)).toEqual([]);
      expect(dumps()).toBe(both);
    },
  );

  it('passes calls that name no database, and undoes the loading of a dump', async () => {
    const { here, db } = start(engine, SHOP);
    const server = `--no-defaults -h 127.0.0.1 -P ${engine.port} -u root`;
    expect(await here.call(`mariadb ${server} -e 'create user ${db.name}'`)).toMatchObject({ action: 'pass' });
    here.sh(`mariadb-dump ${server} --databases ${db.name} >old.sql`);
    db.sql("update customers set name = 'new'");
    const before = db.dump();
    expect(await here.call(`mariadb ${server} <old.sql`)).toMatchObject({ action: 'pass', gaps: [] });
    expect(db.dump()).not.toBe(before);
    expect(await undo(here)).toEqual([]);
    expect(db.dump()).toBe(before);
  });

  it('saves rows for a user who may not read the triggers, and says so only where one fires', async () => {
    const { here, db, before } = start(engine, RICH);
    db.sql(
      `create user ${db.name}@localhost; grant select, insert, update, delete on ${db.name}.* to ${db.name}@localhost`,
    );
    const call = (sql: string) => here.call(db.call(sql).replace('-u root', `-u ${db.name}`));
    expect(await call('delete from pets')).toMatchObject({ action: 'pass', coverage: 'full' });
    expect(await undo(here)).toEqual([]);
    expect(db.dump()).toBe(before);
    expect((await call('update people set size = 3')).coverage).not.toBe('full');
  });

  it.each(['delete from customers where id = 1', 'call wipe()'])(
    'follows the cascade of `%s` into another database',
    async (sql) => {
      const { here, db } = start(engine, `${SHOP} create procedure wipe() delete from customers;`);
      const other = engine.create(here);
      other.sql(`create table notes (id int primary key, customer int,
      foreign key (customer) references ${db.name}.customers (id) on delete cascade); insert into notes values (1, 1), (2, 2);`);
      const both = db.dump() + other.dump();
      expect(await here.call(db.call(sql))).toMatchObject({ gaps: [] });
      expect(other.sql('select id from notes where id = 1')).toBe('');
      expect(await undo(here)).toEqual([]);
      expect(db.dump() + other.dump()).toBe(both);
    },
  );

  describe('as a user with all rights on one database, where root made the triggers', () => {
    const AUDITED = `${SHOP} create table audit (id serial primary key, what text); create table sums (id int primary key, total int);
      create table copies (id int primary key); insert into copies select id from orders; insert into sums values (1, 60);
      alter table orders add seen int; create view big as select id from orders; create procedure tidy() delete from audit;
      delimiter //
      create trigger stamping before insert on orders for each row set new.seen = 99 //
      create trigger adding after insert on orders for each row begin insert into audit (what) values ('added');
        insert into copies values (new.id); update sums set total = total + new.total; end //
      create trigger changing after update on orders for each row update sums set total = total + new.total - old.total //
      create trigger removing after delete on orders for each row begin insert into audit (what) values ('removed');
        delete from copies where id = old.id; update sums set total = total - old.total; end //
      delimiter ;
      `;

    function asUser(given: string, rights = 'all') {
      const { here, db } = start(engine, given);
      db.sql(`create user ${db.name}@localhost; grant ${rights} on ${db.name}.* to ${db.name}@localhost`);
      const state = () => db.dump().replace(/ AUTO_INCREMENT=\d+/g, '');
      const own = (sql: string) => db.call(sql).replace('-u root', `-u ${db.name}`);
      return { here, db, state, own, before: state() };
    }

    it.each(['delete from orders', 'update orders set total = 5', 'insert into orders values (4, 1, 7, null)'])(
      'undoes `%s`, and takes back what the triggers write meanwhile',
      async (sql) => {
        const { here, state, own, before } = asUser(AUDITED);
        expect(await here.call(own(sql))).toMatchObject({ coverage: 'full' });
        expect(state()).not.toBe(before);
        expect((await undo(here)).filter((line) => !/^sequence.*kept/.test(line))).toEqual([]);
        expect(state()).toBe(before);
      },
    );

    it('keeps its own trigger too, once binary logging forbids making one', async () => {
      const { here, db, state, own } = asUser(`${SHOP} create table audit (what text);`);
      here.sh(own("create trigger adding after insert on orders for each row insert into audit values ('added')"));
      const before = state();
      db.sql('set global log_bin_trust_function_creators = 0');
      onTestFinished(() => void db.sql('set global log_bin_trust_function_creators = 1'));
      await here.call(own('delete from orders'));
      expect(await undo(here)).toEqual([]);
      expect(state()).toBe(before);
    });

    it('says so where what a trigger writes cannot be taken back', async () => {
      const { here, db, own } = asUser(RICH);
      await here.call(own('update people set size = 5 where id = 1'));
      expect(await undo(here)).toContain('people/1: recreated');
      expect(db.sql('select size from people where id = 1; show triggers')).toMatch(/^2\nnoting/);
    });

    it("leaves a view that it could not give back to root, and a table with root's triggers", async () => {
      const { here, db, state, own } = asUser(AUDITED);
      await here.call(own('create or replace view big as select 7; delete from reviews'));
      expect(await undo(here)).toEqual(['view big: conflict']);
      expect(db.sql('select * from big; select count(*) from reviews')).toBe('7\n2');
      await here.call(own('rename table orders to sales'));
      const renamed = state();
      expect((await here.guard.undo()).items[0].note).toMatch(/could not make the trigger/);
      expect(state()).toBe(renamed);
    });

    it('saves the tables that it may read, beside a broken view and a table that it may not', async () => {
      const broken =
        'create table gone (a int); create view broken as select a from gone; drop table gone; create table secrets (a int);';
      const { here, db, before, state } = asUser(SHOP + broken, 'insert, update, delete');
      for (const table of ['customers', 'orders', 'reviews'])
        db.sql(`grant select on ${table} to ${db.name}@localhost`);
      here.env.DATABASE_URL = `mysql://${db.name}@127.0.0.1:${engine.port}/${db.name}`;
      const { gaps } = await here.call('unknown-tool || true', { during: db.call('delete from reviews') });
      expect(gaps.filter(({ message }) => !/unknown-tool|secrets|broken/.test(message))).toEqual([]);
      expect(await undo(here)).toEqual([]);
      expect(state()).toBe(before);
    });
  });

  it('leaves the triggers working when an undo is cut off, and the next one finishes', async () => {
    const { here, db, before } = start(engine, RICH);
    await here.call(db.call('update people set size = 5'));
    const path = here.env.PATH;
    here.install({ mariadb: `sed -u '/^COMMIT;/Q' | ${here.sh('command -v mariadb').trim()} "$@"` });
    expect((await here.newGuard().undo()).ok).toBe(false);
    here.sh('rm "$(command -v mariadb)"');
    here.env.PATH = path;
    expect(db.sql('delete from log; update people set size = size; select count(*) from log')).toBe('4');
    db.sql('delete from log');
    expect(await undo(here)).toEqual([]);
    expect(db.dump()).toBe(before);
  });

  it('says which part of a failed undo is committed, and puts back a key that it had dropped', async () => {
    const { here, db } = start(engine, `${SHOP} create unique index by_total on orders (total);`);
    await here.call(db.call('drop table reviews; alter table orders drop key by_total, add key by_total (total)'));
    db.sql('insert into orders values (4, 1, 10)');
    expect(await undo(here)).toEqual(['key orders.by_total: failed']);
    expect(db.sql('select count(*) from reviews; show create table orders')).toMatch(/^2\n.* KEY `by_total`/);
  });

  it('does not read the rows of a standing database again until one changes', async () => {
    const { here, db } = start(engine, SHOP);
    const variables = `MYSQL_HOST=127.0.0.1\nMYSQL_PORT=${engine.port}\nMYSQL_USER=root\nMYSQL_DATABASE=${db.name}\n`;
    fs.writeFileSync(`${here.cwd}/.env`, variables);
    here.install({ mariadb: `tee -a ~/sent | ${here.sh('command -v mariadb').trim()} "$@"` });
    const reads = () =>
      fs.readFileSync(`${here.home}/sent`, 'utf8').split('`orders` AS t WHERE 1 = 1 ORDER').length - 1;
    await here.call('unknown-tool || true');
    await here.call('unknown-tool || true');
    expect(reads()).toBe(1);
    db.sql('update orders set total = 30 - total where id < 3');
    const before = db.dump();
    await here.call('unknown-tool || true', { during: db.call('delete from orders') });
    expect(await undo(here)).toEqual([]);
    expect(db.dump()).toBe(before);
  });

  it('finds the server and the database in an option file, and logs in with the password of the call', async () => {
    const { here, db, before } = start(engine, SHOP);
    db.sql(
      `create user ${db.name}@localhost identified by 's3cret pw'; grant all on ${db.name}.* to ${db.name}@localhost;`,
    );
    fs.writeFileSync(
      `${here.cwd}/app.cnf`,
      `[client]\nhost=127.0.0.1\nport=${engine.port}\n[mysql]\ndatabase=${db.name}\n`,
    );
    const { gaps } = await here.call(
      `echo 'delete from customers;' | mariadb --defaults-file=app.cnf -u${db.name} -p's3cret pw'`,
    );
    expect({ gaps, left: db.sql('select count(*) from customers') }).toEqual({ gaps: [], left: '0' });
    expect(await undo(here)).toEqual([]);
    expect(db.dump()).toBe(before);
  });
});
