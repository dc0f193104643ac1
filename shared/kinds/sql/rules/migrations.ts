import type { Connection } from '../../../protocol/servers/database.ts';
import { type Arg, glob, textOf } from '../../../shell/arg.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { referring } from '../../common/references.ts';
import { placeOf } from '../connections.ts';
import { isUsual, namedIn } from '../project.ts';
import { saveDatabasesIn } from './named-in-code.ts';
import { changeFiles } from './sqlite.ts';
import * as tools from './tool-settings.ts';

/** What a command does to the project's database, the gravest first. Each pattern is matched against its arguments. */
interface Commands {
  /** Commands known to remove data. The whole database is saved, or the call is blocked. */
  destroys: RegExp;
  /** Commands that often remove data. The whole database is saved if it is found. */
  rewrites?: RegExp;
  /** Commands that run the project's migrations or seeds, which may remove data. */
  migrates: RegExp;
}
type Gravity = keyof Commands;

interface Tool extends Commands {
  programs: readonly string[];
  /** What comes before the command, where the program runs many tools. */
  start?: string;
  find: tools.Finder;
}

const DJANGO = {
  destroys: /flush|reset_db|reset_schema|migrate(?: -\S+)* \w+ zero/,
  rewrites: /migrate \w+ \d\w*/,
  migrates: /migrate|loaddata/,
  find: tools.django,
};
const ALEMBIC = { destroys: /downgrade/, migrates: /upgrade|stamp/, find: tools.alembic };

const TOOLS: readonly Tool[] = [
  {
    programs: ['prisma'],
    destroys: /migrate reset|db push(?: \S+)* --(?:force-reset|accept-data-loss)/,
    rewrites: /migrate dev|db (?:push|execute)/,
    migrates: /migrate deploy|db seed/,
    find: tools.prisma,
  },
  {
    programs: ['drizzle-kit'],
    destroys: /push(?::\w+)?(?: \S+)* --force/,
    rewrites: /push(?::\w+)?/,
    migrates: /migrate/,
    find: tools.drizzle,
  },
  {
    programs: ['knex'],
    destroys: /migrate:(?:rollback|down)/,
    rewrites: /seed:run/,
    migrates: /migrate:(?:latest|up)/,
    find: tools.knex,
  },
  {
    programs: ['sequelize', 'sequelize-cli'],
    destroys: /db:(?:drop|(?:migrate|seed):undo\S*)/,
    migrates: /db:(?:migrate|seed(?::all)?)/,
    find: tools.sequelize,
  },
  {
    programs: ['typeorm', 'typeorm-ts-node-commonjs', 'typeorm-ts-node-esm'],
    destroys: /schema:drop|migration:revert/,
    rewrites: /schema:sync/,
    migrates: /migration:run/,
    find: tools.typeorm,
  },
  {
    programs: ['rails', 'rake'],
    destroys:
      /db:(?:drop|reset|purge|rollback|truncate_all|setup|(?:schema|structure):load|seed:replant|migrate:(?:reset|redo|down))\S*/,
    migrates: /db:(?:migrate(?::up)?|seed|prepare)/,
    find: tools.rails,
  },
  { programs: ['django-admin', 'manage.py'], ...DJANGO },
  { programs: ['python'], start: String.raw`(?:\S*manage\.py|-m django) `, ...DJANGO },
  { programs: ['alembic'], ...ALEMBIC },
  { programs: ['python'], start: String.raw`-m alembic (?:\S+ )*`, ...ALEMBIC },
  { programs: ['flask'], start: 'db ', ...ALEMBIC, find: tools.flask },
  {
    programs: ['php'],
    start: 'artisan ',
    destroys: /migrate:(?:fresh|refresh|reset|rollback)|db:wipe/,
    migrates: /migrate|db:seed/,
    find: tools.laravel,
  },
];

/** Options with which a command only shows what it would do. */
const SHOWS = /(?:^| )(?:--help|--dry-run|--sql|--plan|--pretend|--fake)(?: |$)/;
const SQLITE_FILES = ['.', 'db', 'database', 'instance', 'prisma', 'storage'].flatMap((folder) => [
  `${folder}/*.db`,
  `${folder}/*.sqlite`,
  `${folder}/*.sqlite3`,
]);
const SUPABASE_PORT = '54322';

export const migrationRules: Rule[] = [
  ...TOOLS.map((tool): Rule => {
    const patterns = (['destroys', 'rewrites', 'migrates'] as const).flatMap((gravity) => {
      const source = tool[gravity]?.source;
      return source ? [{ gravity, pattern: new RegExp(`(?:^| )${tool.start ?? ''}(?:${source})(?: |$)`) }] : [];
    });
    const gravityOf = (args: readonly Arg[]): Gravity | undefined =>
      patterns.find(({ pattern }) => pattern.test(lineOf(args)))?.gravity;
    return {
      programs: tool.programs,
      claims: (args) => gravityOf(args) !== undefined,
      apply(run) {
        const { connections, complete } = databasesOf(run, tool.find);
        report(run, connections, (!SHOWS.test(lineOf(run.args)) && gravityOf(run.args)) || 'migrates', complete);
      },
    };
  }),
  { programs: ['supabase'], claims: (args) => /(?:^| )db reset(?: |$)/.test(lineOf(args)), apply: supabase },
];

function lineOf(args: readonly Arg[]): string {
  return args.map((arg) => textOf(arg) ?? '?').join(' ');
}

/** The databases that the call itself names, in a variable or an option. */
function namedBy(run: Invocation): Connection[] {
  const assigned = [...run.assigned].flatMap(([name, value]) =>
    value && isUsual(name) ? [[name, value] as const] : [],
  );
  const given = run.args.map((arg, at) => [`_${at}`, textOf(arg)?.replace(/^--[\w-]+=/, '') ?? ''] as const);
  const named = namedIn(new Map([...assigned, ...given])).filter(({ name }) => name !== 'PGDATABASE');
  return named.map(({ connection }) => referring(run.facts, connection));
}

/** What the tool's settings name, and what the call or else the project does. `complete`: no other can be meant. */
function databasesOf(run: Invocation, find: tools.Finder): { connections: Connection[]; complete: boolean } {
  const own = namedBy(run);
  const usual = own.length > 0 ? own : (run.databases() ?? []).flatMap((each) => (each.usual ? each.connection : []));
  const project = new tools.Project(run);
  // A URL among the arguments takes the place of the settings.
  const candidates = own.length > 0 && lineOf(run.args).includes('://') ? [] : find(project);
  const found = candidates.flatMap((each) =>
    each && !usual.some((one) => placeOf(one) === placeOf(each)) ? each : [],
  );
  const connections = [...usual, ...found.map((each) => referring(run.facts, each))];
  if (usual.length > 0 || (found.length > 0 && !candidates.includes(undefined))) return { connections, complete: true };

  const text = [...project.texts.values()].join('\n');
  saveDatabasesIn(text, run);
  // A SQLite file is often left over from before a project had a server, so it counts only if no server may be meant.
  const mayBeServer = /postgres|mysql|maria|mssql|sqlserver|oracle|mongo|DATABASE_UR/i.test(
    text.replace(/^[ \t]*(?:#|\/\/).*/gm, ''),
  );
  const isSqlite = !mayBeServer && (candidates.length === 0 || /sqlite/i.test(text));
  const files = isSqlite ? sqliteFilesOf(run) : [];
  return { connections: [...connections, ...files], complete: files.length > 0 };
}

function sqliteFilesOf(run: Invocation): Connection[] {
  const paths = SQLITE_FILES.flatMap((pattern) => run.expand(glob(pattern)) ?? []).filter(
    (path) => !path.includes('*'),
  );
  return paths.map((database) => ({ engine: 'sqlite', database, settings: {} }));
}

function report(run: Invocation, connections: Connection[], gravity: Gravity, complete = true): void {
  run.opaque(`${run.program} runs the project's own code and settings`);
  const precaution = gravity === 'migrates';
  const reason = `${run.program} may ${precaution ? 'migrate' : 'remove data from'} the project's database`;
  for (const connection of connections) {
    const { engine, database = '' } = connection;
    const isStanding = run.databases()?.some((each) => each.connection.database === database);
    if (engine !== 'sqlite' || isStanding) {
      run.step({ kind: 'sql', target: { connection, effects: [{ does: 'anything' }] }, reason, precaution });
    } else if (database === ':memory:') continue;
    else if (precaution) run.mention(database);
    else changeFiles(run, database);
  }
  if (complete) return;
  const remedy = 'Name it with DATABASE_URL in .env or before the command, or back it up by hand first';
  const message = `${reason}, which cannot be found from the tool's settings, a variable or a .env file. ${remedy}`;
  run.gap(gravity === 'destroys' ? 'unresolved' : 'unreachable', message, gravity === 'destroys');
}

function supabase(run: Invocation): void {
  if (/--(?:linked|db-url)/.test(lineOf(run.args))) {
    const named = run.args.some((arg) => textOf(arg)?.includes('://')) ? namedBy(run) : [];
    if (named.length > 0) report(run, named, 'destroys');
    else run.gap('unresolved', 'supabase resets a hosted database, whose address is not known', true);
    return;
  }
  const port = /^\[db\][^[]*?^port\s*=\s*(\d+)/m.exec(run.read('supabase/config.toml') ?? '')?.[1] ?? SUPABASE_PORT;
  // Supabase's local server always has this login.
  const settings = { host: '127.0.0.1', port, user: 'postgres' };
  report(run, [{ engine: 'postgres', database: 'postgres', settings, password: 'postgres' }], 'destroys');
}
