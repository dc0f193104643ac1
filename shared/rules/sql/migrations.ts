import type { Connection } from '../../protocol/targets/sql.ts';
import { referring } from '../../references.ts';
import { type Arg, textOf } from '../../shell/arg.ts';
import { isUsual, namedIn } from '../../sql/project.ts';
import type { Invocation, Rule } from '../rule.ts';
import { saveDatabasesIn } from './named-in-code.ts';

/** A tool that changes the project's database. Each pattern is matched against its arguments, with spaces between. */
interface Tool {
  programs: readonly string[];
  /** It is known to remove data. */
  resets: RegExp;
  /** It runs the project's migrations or seeds, which may. */
  migrates: RegExp;
  /** Files that may spell out a database's URL. */
  settings?: string;
}

const DJANGO = { resets: /(?:flush|reset_db|migrate \w+ (?:zero|\d\w*))/, migrates: /(?:migrate|loaddata)/ };
const ALEMBIC = { resets: /downgrade/, migrates: /(?:upgrade|stamp)/, settings: 'alembic.ini' };
const behind = (start: string, { resets, migrates, settings }: Omit<Tool, 'programs'>): Omit<Tool, 'programs'> => ({
  resets: new RegExp(`${start} ${resets.source}`),
  migrates: new RegExp(`${start} ${migrates.source}`),
  settings,
});

const TOOLS: readonly Tool[] = [
  {
    programs: ['prisma'],
    resets: /migrate (?:reset|dev)|db (?:push|execute)/,
    migrates: /migrate deploy|db seed/,
    settings: 'prisma/schema.prisma prisma.config.ts',
  },
  {
    programs: ['drizzle-kit'],
    resets: /push(?::\w+)?/,
    migrates: /migrate/,
    settings: 'drizzle.config.ts drizzle.config.js drizzle.config.json',
  },
  {
    programs: ['knex'],
    resets: /migrate:(?:rollback|down)|seed:run/,
    migrates: /migrate:(?:latest|up)/,
    settings: 'knexfile.js knexfile.ts knexfile.cjs knexfile.mjs',
  },
  {
    programs: ['sequelize', 'sequelize-cli'],
    resets: /db:(?:drop|(?:migrate|seed):undo\S*)/,
    migrates: /db:(?:migrate|seed(?::all)?)/,
    settings: 'config/config.json config/config.js',
  },
  { programs: ['typeorm'], resets: /schema:(?:drop|sync)|migration:revert/, migrates: /migration:run/ },
  {
    programs: ['rails', 'rake'],
    resets:
      /db:(?:drop|reset|purge|rollback|truncate_all|setup|schema:load|seed:replant|migrate:(?:reset|redo|down))\S*/,
    migrates: /db:(?:migrate(?::up)?|seed|prepare)/,
    settings: 'config/database.yml',
  },
  { programs: ['django-admin'], ...DJANGO },
  { programs: ['python'], ...behind(String.raw`(?:\S*manage\.py|-m django)`, DJANGO) },
  { programs: ['alembic'], ...ALEMBIC },
  { programs: ['python'], ...behind('-m alembic', ALEMBIC) },
  { programs: ['flask'], ...behind('db', ALEMBIC) },
  {
    programs: ['php'],
    ...behind('artisan', {
      resets: /(?:migrate:(?:fresh|refresh|reset|rollback)|db:wipe)/,
      migrates: /(?:migrate|db:seed)/,
    }),
  },
];

const SUPABASE_PORT = '54322';

export const migrationRules: Rule[] = [
  ...TOOLS.map(({ programs, resets, migrates, settings }): Rule => {
    const [resetting, migrating] = [resets, migrates].map(
      ({ source }) => new RegExp(`(?:^| )(?:${source})(?: |$)`),
    ) as [RegExp, RegExp];
    return {
      programs,
      claims: (args) => resetting.test(lineOf(args)) || migrating.test(lineOf(args)),
      apply(run) {
        const connections = databasesOf(run);
        const files = connections.length > 0 ? [] : (settings?.split(' ') ?? []);
        for (const file of files) saveDatabasesIn(run.read(file) ?? '', run);
        report(run, connections, resetting.test(lineOf(run.args)));
      },
    };
  }),
  { programs: ['supabase'], claims: (args) => /(?:^| )db reset(?: |$)/.test(lineOf(args)), apply: supabase },
];

function lineOf(args: readonly Arg[]): string {
  return args.map((arg) => textOf(arg) ?? '?').join(' ');
}

/** What the call itself names, in a variable or an option, takes the place of what the project does. */
function databasesOf(run: Invocation): Connection[] {
  const assigned = [...run.assigned].flatMap(([name, value]) =>
    value && isUsual(name) ? [[name, value] as const] : [],
  );
  const given = run.args.map((arg, at) => [`_${at}`, textOf(arg)?.replace(/^--[\w-]+=/, '') ?? ''] as const);
  const named = namedIn(new Map([...assigned, ...given])).filter(({ name }) => name !== 'PGDATABASE');
  if (named.length > 0) return named.map(({ connection }) => referring(run.facts, connection));
  return (run.databases() ?? []).filter(({ usual }) => usual).map(({ connection }) => connection);
}

function report(run: Invocation, connections: Connection[], resets: boolean): void {
  run.opaque(`${run.program} runs the project's own code and settings`);
  const reason = `${run.program} may ${resets ? 'remove data from' : 'migrate'} the project's database`;
  for (const connection of connections) {
    run.step({ kind: 'sql', target: { connection, effects: [{ does: 'anything' }] }, reason, precaution: !resets });
  }
  if (connections.length > 0) return;
  const message = `${reason}, and no variable or .env file names a server. A SQLite file in the workspace is saved with it`;
  run.gap('unresolved', message, false);
}

function supabase(run: Invocation): void {
  if (/--(?:linked|db-url)/.test(lineOf(run.args))) {
    const named = run.args.some((arg) => textOf(arg)?.includes('://')) ? databasesOf(run) : [];
    if (named.length > 0) report(run, named, true);
    else run.gap('unresolved', 'supabase resets a hosted database, whose address is not known', true);
    return;
  }
  const port = /^\[db\][^[]*?^port\s*=\s*(\d+)/m.exec(run.read('supabase/config.toml') ?? '')?.[1] ?? SUPABASE_PORT;
  // Its local server always has this login.
  const settings = { host: '127.0.0.1', port, user: 'postgres' };
  report(run, [{ engine: 'postgres', database: 'postgres', settings, password: 'postgres' }], true);
}
