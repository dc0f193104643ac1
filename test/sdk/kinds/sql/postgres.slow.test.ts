import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { withCommands } from '../../../../shared/kinds/registry.ts';
import { postgresServer } from '../../../support/databases.ts';
import { freePort } from '../../../support/server-program.ts';
import { engineSuite, expectExactUndo, SHOP, savedItems, start, undo } from './engine-suite.ts';

const engine = postgresServer();

const RICH = String.raw`
  create extension citext; create schema "Other"; create type mood as enum ('ok', 'it''s bad');
  create domain positive as int not null default 1 check (value > 0); create type pair as (a int, b text collate "C");
  create sequence tickets start 100 increment -2 maxvalue 100; select nextval('tickets');
  create function shout(t text) returns text language sql immutable as $$ select upper(t) || '\' $$;
  create table people (id int generated always as identity (start 5) primary key, email citext unique, feeling mood default 'ok',
    size positive, both_of pair, loud text generated always as (shout(email)) stored, boss int references people) with (fillfactor = 80);
  create index on people (shout(email)) where size > 1; comment on table people is 'it''s us'; comment on column people.size is 'big';
  insert into people (email, size, both_of, boss) values ('A@example.com', 2, '(1,)', 6), ('b@example.com', 3, '(,)', 5);
  create table "Other".log (id serial, entry text);
  create function note() returns trigger language plpgsql as $$ begin
    insert into "Other".log (entry) values (tg_op); return null; end $$;
  create trigger noting after insert or update or delete on people for each row execute function note();
  create view happy as select id, email from people where feeling = 'ok'; create view happier as select id from happy;
  create materialized view counted as select count(*) from people; create unique index on counted (count);
  alter table people enable row level security; create policy own on people for select using (size > 2);
  grant select (email), insert on people to pg_monitor; grant select on happy to public; revoke all on function shout from public;
  alter default privileges in schema "Other" grant select on tables to pg_monitor;
  create table events (id int, day date, person int references people on delete cascade, primary key (id, day)) partition by range (day);
  create table events_24 partition of events for values from ('2024-01-01') to ('2025-01-01');
  create table events_rest partition of events default; create index on events (person);
  insert into events values (1, '2024-05-05', 5), (2, '2030-01-01', 5), (3, '2024-06-06', 6);
  create function wipe() returns void language sql as 'delete from events';`;

describe.skipIf(!engine.available)('PostgreSQL', () => {
  engineSuite('postgres', engine, async (here) => {
    here.env.PGPORT = String(await freePort());
  });

  it.each([
    'drop schema public, "Other" cascade',
    'drop table people cascade',
    'drop table events',
    'drop table events_24',
    'drop type mood cascade; drop table people cascade',
    'delete from people',
    "update events set day = '2031-01-01' where id = 1",
    'delete from events e using people p where p.id = e.person and p.size = 2',
    'with gone as (delete from events where id = 1 returning id) select * from gone',
    "insert into people (email) values ('a@example.com'), ('c@example.com') on conflict (email) do update set size = 9",
    'merge into events e using people p on e.person = p.id when matched then delete',
    'select wipe()',
    "select setval('tickets', 2)",
    'do $$ begin update people set size = 7; end $$',
    'create or replace view happy as select id, email, size from people',
    'drop view happy cascade; alter table people rename to persons',
    'alter table "Other".log alter entry type varchar(3); revoke all on people from pg_monitor',
    "create or replace function shout(t text) returns text language sql immutable as 'select t'; drop policy own on people",
  ])('undoes %s', (sql) => expectExactUndo(engine, RICH, sql));

  it('brings back a dropped database, and takes away one that the call made', async () => {
    const { here, db } = start(
      engine,
      `${RICH}; select format('alter database %I set work_mem = %L', current_database(), '5MB') \\gexec`,
    );
    const before = db.dump();
    await here.call(`dropdb ${db.name} && createdb ${db.name}_new`);
    expect(await undo(here)).toEqual([]);
    expect(db.dump()).toBe(before);
    expect(db.sql(`select count(*) from pg_database where datname = '${db.name}_new'`)).toBe('0');
  });

  it('says that a middle column came back last', async () => {
    const { here, db } = start(engine, SHOP);
    await here.call(db.call('alter table customers drop name'));
    expect(await undo(here)).toEqual(['column public.customers.name: recreated']);
    expect(db.sql('table customers order by id limit 1')).toBe('1|a@example.com||Ada');
  });

  it('never sets a sequence below a value that was used since', async () => {
    const { here, db } = start(
      engine,
      "create table t (id serial primary key, v text); insert into t (v) values ('a');",
    );
    await here.call(db.call("insert into t (v) values ('call')"), {
      during: db.call("insert into t (v) values ('other')"),
    });
    expect(await undo(here)).toEqual(['sequence position public.t_id_seq: kept']);
    await here.call(db.call("insert into t (v) values ('call')"));
    db.sql("select nextval('t_id_seq')");
    expect(await undo(here)).toEqual([]);
    expect(db.sql("insert into t (v) values ('next'); select id, v from t order by id")).toBe('1|a\n3|other\n6|next');
  });

  it('stays narrow past a trigger that only stamps its own row', async () => {
    const { here, db } = start(
      engine,
      `${SHOP} create function stamp() returns trigger language plpgsql as $$ begin new.note := now(); return new; end $$;
      create trigger stamping before update on customers for each row execute function stamp();`,
    );
    const { id } = await here.call(db.call("update customers set name = 'x' where id = 3"));
    expect(await savedItems(here, id)).toBe(1);
    expect(await undo(here)).toEqual([]);
    expect(db.sql('select name, note from customers where id = 3')).toBe('Cy|third');
  });

  it('undoes on the server of the call, whatever the environment says by then', async () => {
    const { here, db, before } = start(engine, SHOP);
    await here.call(db.call('delete from orders'));
    await here.forgetLocalCopies();
    const elsewhere = { ...here.env, PGPORT: String(await freePort()), PGDATABASE: 'postgres', PGSERVICE: 'none' };
    expect((await here.newGuard({ env: elsewhere }).undo()).ok).toBe(true);
    expect(db.dump()).toBe(before);
  });

  it('changes nothing in a database whose undo fails half way', async () => {
    const { here, db } = start(engine, SHOP);
    await here.call(db.call('delete from orders; create table extra (id int)'));
    db.sql('create view needs_it as table extra');
    const after = db.dump();
    expect((await here.guard.undo()).ok).toBe(false);
    expect(db.dump()).toBe(after);
  });

  it('stops a call that destroys large objects', async () => {
    const { here, db } = start(engine, "select lo_from_bytea(70000, 'x')");
    for (const call of [db.call('select lo_unlink(70000)'), `dropdb ${db.name}`]) {
      const { action, gaps } = await here.call(call);
      expect([action, gaps.find(({ blocking }) => blocking)?.message]).toEqual([
        'ask',
        expect.stringContaining('large objects'),
      ]);
    }
  });

  it('allows for a search path in ~/.psqlrc', async () => {
    const { here, db, before } = start(engine, `${SHOP} create schema app; create table app.orders as table orders;`);
    fs.writeFileSync(`${here.home}/.psqlrc`, 'SET search_path = app;\n');
    await here.call('psql -c "delete from orders where id = 1"');
    expect(db.dump()).not.toBe(before);
    expect(await undo(here)).toEqual([]);
    expect(db.dump()).toBe(before);
  });

  const DJANGO_CALLS = ['python3 manage.py flush --noinput', 'python3 clean.py'];
  it.each(DJANGO_CALLS)("saves the database that only Django's settings name, before `%s`", async (command) => {
    const { here, db, before } = start(engine, SHOP);
    const settings = `{'ENGINE': 'django.db.backends.postgresql', 'NAME': '${db.name}', 'USER': 'admin', 'HOST': '127.0.0.1', 'PORT': ${engine.port}}`;
    fs.writeFileSync(`${here.cwd}/settings.py`, `DATABASES = {'default': ${settings}}\n`);
    fs.writeFileSync(`${here.cwd}/manage.py`, '');
    here.env.PGDATABASE = '';
    await here.call(command, { during: `psql ${db.name} -c 'truncate customers cascade'` });
    expect(await undo(here)).toEqual([]);
    here.env.PGDATABASE = db.name;
    expect(db.dump()).toBe(before);
  });

  describe('as an ordinary user with a password', () => {
    const PASSWORD = "p@ss w0rd'/x";
    function owned(more = '') {
      const { here, db } = start(engine, '');
      const user = `${db.name}_owner`;
      db.sql(`create role ${user} login password '${PASSWORD.replace("'", "''")}'; alter database ${db.name} owner to ${user};
        set role ${user}; ${SHOP} create table log (entry text);
        create function note() returns trigger language plpgsql as $$ begin insert into log values (tg_op); return null; end $$;
        create trigger noting after insert or delete on orders for each row execute function note(); ${more}`);
      const url = `postgres://${user}:${encodeURIComponent(PASSWORD).replace("'", '%27')}@127.0.0.1:${engine.port}/${db.name}`;
      return { here, db, user, url, before: db.dump() };
    }

    it('undoes a cascade without firing triggers, and stores only where the password was', async () => {
      const { here, db, url, before } = owned();
      here.env.APP_URL = url;
      const { id = '', gaps } = await here.call('psql "$APP_URL" -c "delete from customers where id = 1"');
      expect(gaps).toEqual([]);
      expect(await undo(here)).toEqual([]);
      expect(db.dump()).toBe(before);
      await here.guard.close();
      const shown = here.unregret(['show', id, '--json']);
      expect(shown.json().steps[0].target.connection.login).toEqual({ variable: 'APP_URL' });
      expect(shown.stdout).not.toMatch(/w0rd/);
      const { command } = withCommands(shown.json().steps[0]);
      expect(here.sh(command ?? '')).toContain('CREATE TABLE');
    });

    it('takes back what triggers write where it does not own their table', async () => {
      const { here, db, user, url } = owned();
      db.sql(`alter table orders owner to admin; grant all on orders to ${user}`);
      const before = db.dump();
      await here.call(`psql ${url} -c "delete from customers where id = 1"`);
      expect(await undo(here)).toEqual([]);
      expect(db.dump()).toBe(before);
    });

    it('keeps a password from the call out of `show` and of every argument list', async () => {
      const { here, user } = owned();
      const real = here.sh('command -v psql').trim();
      here.sh(
        `mkdir ~/bin; printf '#!/bin/sh\\ncat /proc/$$/cmdline /proc/$PPID/cmdline >>~/arguments\\nexec ${real} "$@"\\n' >~/bin/psql; chmod +x ~/bin/psql`,
      );
      here.env.PATH = `${here.home}/bin:${here.env.PATH}`;
      const command = `PGPASSWORD="${PASSWORD}" psql -U ${user} -c "delete from reviews"`;
      const { id = '', coverage } = await here.guard.before({ tool: 'shell', input: { command } });
      expect(coverage).toBe('full');
      await here.guard.close();
      expect(
        fs.readFileSync(`${here.home}/arguments`, 'utf8') + here.unregret(['show', id, '--json']).stdout,
      ).not.toMatch(/w0rd/);
    });

    it('names a failed login, and rows that row-level security may hide', async () => {
      const { here, user, url } = owned('alter table reviews enable row level security, force row level security;');
      const refused = await here.call(`PGPASSWORD=wrong psql -U ${user} -c "delete from orders"`);
      expect(refused).toMatchObject({
        action: 'ask',
        coverage: 'none',
        gaps: [{ message: expect.stringContaining('authentication failed') }],
      });
      const hidden = await here.call(`psql ${url} -c "truncate reviews"`);
      expect(hidden).toMatchObject({
        action: 'ask',
        gaps: [{ message: expect.stringContaining('row-level security') }],
      });
    });

    it('saves the database of a .env file before a test run, and does not read its rows again while nothing is written', async () => {
      const { here, db, url, before } = owned();
      const truncating = `psql -d ${db.name} -c 'truncate orders'`;
      fs.writeFileSync(
        `${here.cwd}/.env`,
        `\ufeff# local\r\nexport DATABASE_URL="${url}?schema=public"\r\nOTHER_URL=postgres://db.example.com/live\r\n`,
      );
      fs.writeFileSync(`${here.cwd}/suite.pl`, `system(${JSON.stringify(truncating)}) if $ARGV[0];`);
      const real = here.sh('command -v psql').trim();
      here.sh(
        `mkdir ~/bin; printf '#!/bin/bash\\nexec ${real} "$@" < <(tee -a ~/sent)\\n' >~/bin/psql; chmod +x ~/bin/psql`,
      );
      Object.assign(here.env, { PATH: `${here.home}/bin:${here.env.PATH}`, PGDATABASE: '' });
      const reads = () => fs.readFileSync(`${here.home}/sent`, 'utf8').split('FROM ONLY "public"."orders"').length - 1;
      await here.call('perl suite.pl');
      await here.call('perl suite.pl');
      expect(reads()).toBe(1);
      expect((await here.call('perl suite.pl wipe')).gaps.map(({ code }) => code)).toEqual(['opaque']);
      expect(await undo(here)).toEqual([]);
      here.env.PGDATABASE = db.name;
      expect(db.dump()).toBe(before);
    });
  });
});
