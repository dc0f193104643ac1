import { describe, expect, it } from 'vitest';
import { placeOf } from '../../../../shared/kinds/sql/connections.ts';
import type { SqlTarget } from '../../../../shared/kinds/sql/target.ts';
import { classify } from '../../../../shared/planner/classify.ts';
import { type Machine, planOn, saved } from '../../../support/planner.ts';

const database = (variable: string, host: string, usual: boolean) => ({
  connection: { engine: 'postgres' as const, database: 'app', settings: { host } },
  variable,
  usual,
  standing: host === 'localhost',
});

const MACHINE: Machine = {
  env: { URL: 'postgres://u:hunter2@db/app' },
  files: {
    'wipe.sql': '\\set ON_ERROR_STOP on\r\n\\i more.sql\r\n',
    'more.sql': 'TRUNCATE t;',
    'app.db': '',
    '.env': 'DB=mysql://x\nPGPASSWORD="hunter3"\n',
    'package.json': '{"scripts":{"db:push":"drizzle-kit push"}}',
  },
  databases: [database('DATABASE_URL', 'remote', true), database('TEST_URL', 'localhost', false)],
};

/** Each step as `place: what it does`. A precaution's place is in brackets. */
function steps(command: string): string[] {
  return planOn(command, MACHINE)
    .steps.filter(({ kind }) => kind === 'sql')
    .map(({ target, precaution, door = [] }) => {
      const { connection, effects } = target as SqlTarget;
      const place = [...door.map(({ via }) => via), placeOf(connection)].join(' ');
      return `${precaution ? `(${place})` : place}: ${effects.map((effect) => effect.does + (effect.filter ? ' some' : '')).join(', ')}`;
    });
}
const STANDING = '(postgres://localhost/app): anything';

describe('finding the statement and the database', () => {
  it.each([
    ['psql -h h -p 1 -U u app -c "delete from t where a"', ['postgres://h:1/app: delete some']],
    [
      'PGHOST=h psql -d "port=2 dbname=app" <<EOF\ndelete from t;\n\\c other\ndrop table u;\nEOF',
      ['postgres://h:2/app: delete', 'postgres://h:2/other: drop'],
    ],
    ['cat wipe.sql | psql app', ['postgres://localhost/app: truncate']],
    ['sudo -u postgres psql app < wipe.sql', ['sudo postgres://localhost/app: truncate']],
    ['ssh box dropdb app', ['ssh postgres://localhost/app: anything']],
    [
      'psql a -c "update t set x = 1 where y"; psql a -c "delete from t where x"',
      ['postgres://localhost/a: update some, delete'],
    ],
    ['pg_restore --clean -d app old.dump', ['postgres://localhost/app: anything']],
    ['gunzip -c old.gz | psql old', ['postgres://localhost/old: anything', STANDING]],
    ['psql app -c "select f()"', ['(postgres://localhost/app): call']],
    ['mysql -hh -uroot -psecret app -e "use b; delete from c.t where x"', ['mysql://h/c: delete some']],
    ['mysql -e "alter table shop.t drop c; drop view shop.v"', ['mysql://localhost/shop: alter, define, define']],
    ['mysql --connect_timeout=5 --ssl=0 -e "call b.wipe()"', ['mysql://localhost/b: anything']],
    ['while true; do psql a -c "delete from t where x"; done', ['postgres://localhost/a: delete some, delete']],
    [`echo 'delete from :t where id = :n' | psql a -v t=u -v n=1`, ['postgres://localhost/a: delete some']],
    [`echo 'select :n' | psql a -v 'n=1; truncate t'`, ['postgres://localhost/a: anything', STANDING]],
    [
      `psql a -c '\\c b bo' -c 'truncate t'`,
      ['postgres://localhost/a: anything', 'postgres://localhost/b: truncate', STANDING],
    ],
    ['mysqladmin -f drop app', ['mysql://localhost/app: anything']],
    ['sqlite3 -header app.db ".read more.sql"', ['sqlite:/home/dev/app/app.db: truncate']],
  ])('%s', (command, expected) => expect(steps(command)).toEqual(expected));

  it.each([
    'psql -c "select * from t" -c "\\dt+"',
    `psql -c '\\dt;' -c '\\COPY (select 1) to stdout'`,
    `psql <<'END'\n\\set n 3\nselect * from t where id = :n;\nEND`,
    'mysql app -e "show tables; select 1\\G"',
    'sqlite3 app.db .schema "select 1"',
  ])('holds up nothing for %s', (command) => expect(classify(command)).toBe('read-only'));

  it('takes a SQLite database that the call replaces as a file', () => {
    const plan = planOn('rm app.db && sqlite3 app.db "create table t (a)"', MACHINE);
    expect(plan.steps.map(({ kind }) => kind)).toEqual(['files']);
    expect(saved(plan)).toContain('app.db-wal');
  });

  it('stops a call that destroys rows of a database whose name is not known', () => {
    expect(planOn('psql "$(tool)" -c "delete from t"').gaps).toContainEqual(
      expect.objectContaining({ code: 'unresolved', blocking: true }),
    );
  });

  it.each([
    ['psql "$URL" -c "truncate t"', { variable: 'URL' }],
    ['set -a; . ./.env; psql -c "truncate t"', { variable: 'PGPASSWORD', file: '/home/dev/app/.env' }],
  ])('keeps only a reference to the password of %s', (command, login) => {
    const { steps } = planOn(command, MACHINE);
    expect(steps[0].target.connection.login).toEqual(login);
    expect(JSON.stringify(steps)).not.toContain('hunter');
  });
});

describe("the project's databases", () => {
  it('joins only a local one to the standing set', () => expect(steps('pytest')).toEqual([STANDING]));

  it.each([
    'npx prisma db push --force-reset',
    'npm run db:push',
    'npx knex migrate:rollback --all',
    'bin/rails db:reset',
    'python3 manage.py flush --noinput',
    'uv run alembic downgrade base',
    'php artisan migrate:fresh --seed',
  ])('%s names the remote one too', (command) =>
    expect(steps(command)).toEqual(['postgres://remote/app: anything', STANDING]),
  );

  it.each([
    ['alembic upgrade head', '(postgres://remote/app): anything'],
    ['DATABASE_URL=postgres://other/x prisma migrate reset', 'postgres://other/x: anything'],
    ['npx supabase db reset', 'postgres://127.0.0.1:54322/postgres: anything'],
  ])('%s', (command, expected) => expect(steps(command)).toEqual([expected, STANDING]));
});

it.each([
  [`docker exec db sh -c 'psql -U "$NAME" -c "truncate t"'`, [{ user: 'NAME' }]],
  [`docker exec db sh -c 'NAME=$(whoami); psql -U "$NAME" -c "truncate t"'`, []],
  [`docker exec db sh -c 'psql -U "$NAME"_test -c "truncate t"'`, []],
  [`ssh far 'sudo -u postgres psql -U "$NAME" -c "truncate t"'`, []],
])('`%s` takes %j from beyond its door', (command, beyond) => {
  const steps = planOn(command).steps.filter(({ kind }) => kind === 'sql');
  expect(steps.map(({ target }) => target.connection.beyond)).toEqual(beyond);
});
