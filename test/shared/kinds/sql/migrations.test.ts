import { describe, expect, it } from 'vitest';
import { placeOf } from '../../../../shared/kinds/sql/connections.ts';
import type { SqlTarget } from '../../../../shared/kinds/sql/target.ts';
import { type Machine, planOn, saved } from '../../../support/planner.ts';

/** What is saved whole, and the gaps. */
function outcome(command: string, files: Machine['files'] = {}, env: Machine['env'] = {}) {
  const plan = planOn(command, { files, env });
  const servers = plan.steps.filter(({ kind, precaution }) => kind === 'sql' && !precaution);
  return [
    ...servers.map(({ target }) => placeOf((target as SqlTarget).connection)),
    ...saved(plan).filter((path) => !/-(wal|shm|journal)$/.test(path)),
    ...plan.gaps.filter(({ code }) => code !== 'opaque').map(({ code, blocking }) => (blocking ? 'stopped' : code)),
  ];
}

const MANAGE = `#!/usr/bin/env python\nimport os\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "site.settings")\n`;
const POSTGRES = `{"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "HOST": "localhost", "PORT": 5433}`;
const django = (settings: string, more = {}) => ({ 'manage.py': MANAGE, 'site/settings.py': settings, ...more });

describe('a database that cannot be found', () => {
  it.each([
    'python3 manage.py flush --noinput',
    './manage.py flush --noinput',
    'django-admin migrate shop zero',
    'docker compose exec web python manage.py flush',
    'bin/rails db:reset',
    'bundle exec rake db:drop',
    'alembic downgrade base',
    'python -m alembic -c other.ini downgrade -1',
    'flask db downgrade',
    'php artisan migrate:fresh',
    'npx prisma migrate reset --force',
    'npx prisma db push --force-reset',
    'npx drizzle-kit push --force',
    'npx knex migrate:rollback',
    'npx sequelize-cli db:drop',
    'npx typeorm schema:drop',
  ])('stops %s', (command) => expect(outcome(command, { 'manage.py': MANAGE })).toEqual(['stopped']));

  it.each(['python manage.py migrate', 'npx prisma migrate dev', 'rails db:migrate', 'alembic downgrade base --sql'])(
    'lets %s pass with a gap',
    (command) => expect(outcome(command)).toEqual(['unreachable']),
  );
});

describe("Django's settings", () => {
  it.each([
    [
      `\ufeff"""It's made by startproject."""\r\nfrom pathlib import Path\r\nBASE_DIR = Path(__file__).resolve().parent.parent\r\nDATABASES = {\r\n  'default': {  # it's local\r\n    'ENGINE': 'django.db.backends.sqlite3',\r\n    'NAME': BASE_DIR / 'db.sqlite3',\r\n  }\r\n}\r\n`,
      ['db.sqlite3'],
    ],
    [
      `BASE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))\nDATABASES = {'default': {'ENGINE': 'x.sqlite3', 'NAME': os.path.join(BASE, '..', 'a.db')}}`,
      ['~/a.db'],
    ],
    [`DATABASES = {"default": ${POSTGRES}}\n@cache\ndef f(): pass`, ['postgres://localhost:5433/shop']],
    [
      `DATABASES = {"default": {**${POSTGRES}, "NAME": f"shop_{os.environ['STAGE']}", "HOST": os.getenv("NONE") or "db", "AGE": 1 if DEBUG else 2}}`,
      ['postgres://db:5433/shop_dev'],
    ],
    [`DATABASES = {"default": dj_database_url.config(default="mysql://u@db/shop")}`, ['mysql://db/shop']],
    [`DATABASES = {"default": env.db("NONE", default="sqlite:///a.db")}`, ['a.db']],
    [
      `if CI:\n  DATABASES = {"default": ${POSTGRES}}\nelse:\n  DATABASES = {"default": env.db(default="sqlite:///a.db")}`,
      ['postgres://localhost:5433/shop', 'a.db'],
    ],
    [`DATABASES = {"default": {"ENGINE": "sqlite3", "NAME": place()}}`, ['old.sqlite3']],
    [`DATABASES = {"default": {"ENGINE": "postgresql", "NAME": secret()}}`, ['stopped']],
    [
      `DATABASES = {"default": ${POSTGRES}}\nDATABASES["default"]["HOST"] = far()`,
      ['postgres://localhost:5433/shop', 'stopped'],
    ],
    [`DATABASES = {"default": {"ENGINE": "django.db.backends.oracle", "NAME": "x"}}`, ['stopped']],
    ['A = A\nDATABASES = A', ['stopped']],
  ])('%j', (settings, expected) => {
    const files = django(settings, { 'old.sqlite3': '' });
    expect(outcome('python manage.py flush', files, { STAGE: 'dev' })).toEqual(expected);
  });

  it('follows imports, options and a dotenv file that they load', () => {
    const files = django(`load_dotenv()\nNAME = os.environ["SHOP"]\nDATABASES = {"default": ${POSTGRES}}`, {
      'site/dev.py': `from .settings import *\nDATABASES["other"] = {"ENGINE": "mysql", "NAME": NAME}`,
      '.env': 'SHOP=second',
    });
    expect(outcome('python manage.py flush --settings=site.dev', files)).toEqual(['postgres://localhost:5433/shop']);
    const both = 'DJANGO_SETTINGS_MODULE=site.dev python manage.py flush --database other';
    expect(outcome(both, files)).toEqual(['mysql://localhost/second']);
  });
});

const RAILS = `default: &default\n  adapter: postgresql\n  pool: <%= ENV.fetch("THREADS") { 5 } %>\n  host: <%= ENV.fetch("HOST", "db") %>
development:\n  <<: *default\n  database: shop\ntest:\n  adapter: sqlite3\n  database: storage/test.sqlite3
production:\n  <<: *default\n  database: <%= Secrets.name %>`;
const INI =
  '[alembic]\nscript_location = %(here)s/migrations\nsqlalchemy.url = postgresql+psycopg://app@localhost/shop\n';

it.each([
  ['rails db:reset', { 'config/database.yml': RAILS }, ['postgres://db/shop', 'storage/test.sqlite3']],
  ['rails db:reset RAILS_ENV=test', { 'config/database.yml': RAILS }, ['storage/test.sqlite3']],
  ['RAILS_ENV=production rails db:drop', { 'config/database.yml': RAILS }, ['stopped']],
  ['alembic downgrade base', { 'alembic.ini': INI }, ['postgres://localhost/shop']],
  [
    'alembic downgrade base',
    { 'alembic.ini': INI, 'migrations/env.py': 'c.set_main_option("sqlalchemy.url", app.url)' },
    ['stopped'],
  ],
  [
    'flask db downgrade',
    { 'app.py': 'app.config["SQLALCHEMY_DATABASE_URI"] = "sqlite:///a.db"' },
    ['a.db', 'instance/a.db'],
  ],
  ['php artisan migrate:fresh', { '.env': 'DB_CONNECTION=sqlite' }, ['database/database.sqlite']],
  [
    'prisma migrate reset',
    {
      'prisma/schema.prisma': 'datasource db {\n  provider = "sqlite"\n  url = env("FILE")\n}',
      '.env': 'FILE="file:./dev.db"',
    },
    ['dev.db', 'prisma/dev.db'],
  ],
  [
    'drizzle-kit push --force',
    {
      'drizzle.config.ts':
        "export default defineConfig({ dialect: 'sqlite', dbCredentials: { url: process.env.FILE! as string } })",
      '.env': 'FILE=a.db',
    },
    ['a.db'],
  ],
  [
    'knex migrate:rollback',
    { 'knexfile.js': "module.exports = { connection: 'postgres://app@127.0.0.1/shop' }" },
    ['postgres://127.0.0.1/shop'],
  ],
  [
    'knex migrate:down --env test',
    {
      'knexfile.ts':
        "const config: Config = { test: { client: 'pg', connection: { database: 't' } } };\nexport default config;",
    },
    ['postgres://localhost/t'],
  ],
  [
    'sequelize db:drop',
    { 'config/config.json': '{"development": {"dialect": "mysql", "database": "d", "host": "h"}}' },
    ['mysql://h/d'],
  ],
  [
    'typeorm schema:drop -d db.ts',
    { 'db.ts': "export const db = new DataSource({ type: 'sqlite', database: 'a.db' })" },
    ['a.db'],
  ],
])('%s with %j', (command, files, expected) => expect(outcome(command, files)).toEqual(expected));

describe("a database that only a tool's settings name", () => {
  const SHOP = django(`DATABASES = {"default": ${POSTGRES}}`);
  const precautions = (command: string, files: Machine['files']) =>
    planOn(command, { files })
      .steps.filter(({ kind, precaution }) => kind === 'sql' && precaution)
      .map(({ target }) => placeOf((target as SqlTarget).connection));
  const url = 'postgres://localhost:5433/shop';

  it.each([
    ['python manage.py shell -c "Product.objects.all().delete()"', SHOP],
    ['./manage.py purge_orders', SHOP],
    ['python manage.py migrate', SHOP],
    ['python clean.py', SHOP],
    ['.venv/bin/pytest -c other.ini', SHOP],
    ['python -m pytest', SHOP],
    ['python -c "import app"', { 'alembic.ini': `[alembic]\nsqlalchemy.url = ${url}\n` }],
    ['rails runner Order.delete_all', { 'config/database.yml': `development:\n  url: ${url}\n` }],
    ['node seed.js', { 'knexfile.js': `module.exports = { client: 'pg', connection: '${url}' }` }],
  ])('is saved before %s', (command, files) => expect(precautions(command, files)).toEqual([url]));

  it('is left alone on another machine, and by a call that runs none of the code', () => {
    const remote = django(`DATABASES = {"default": ${POSTGRES.replace('localhost', 'db.example.com')}}`);
    expect([precautions('python clean.py', remote), precautions('rm a; ./unknown', SHOP)]).toEqual([[], []]);
  });

  it("takes no method of Python's environment for a variable", () => {
    expect(planOn('python manage.py test', { files: SHOP }).gaps.map(({ message }) => message)).toEqual([
      'python runs code, of which only plain file operations are understood',
    ]);
  });
});
