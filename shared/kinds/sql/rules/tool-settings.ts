import { parseDocument } from 'yaml';
import { withoutMark } from '../../../format/text.ts';
import { escapePattern } from '../../../pattern.ts';
import type { Connection } from '../../../protocol/servers/database.ts';
import { glob, textOf } from '../../../shell/arg.ts';
import { collapse } from '../../../shell/paths.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { readDotenv } from '../dotenv.ts';
import { namedIn } from '../project.ts';
import { connectionIn } from '../settings.ts';
import { assignmentTo, type Code, codeOf, parentOf, type Setting, SettingsCode } from '../settings-code.ts';

/** For each database that a tool's settings may mean, what `connectionIn` makes of it. */
export type Candidates = (Connection | null | undefined)[];
export type Finder = (project: Project) => Candidates;

const MOST_FILES = 12;
const NOT_KNOWN = 'unregret-not-known';

/** The files and variables that one run of a tool reads. */
export class Project {
  /** The settings that were read, by path. */
  readonly texts = new Map<string, string>();
  readonly words: string[];

  constructor(
    readonly run: Invocation,
    args = run.args,
  ) {
    this.words = args.map((arg) => textOf(arg) ?? NOT_KNOWN);
  }

  option(...names: string[]): string | undefined {
    const at = this.words.findLastIndex((word) => names.includes(word.split('=')[0] ?? ''));
    const word = this.words[at];
    return word?.includes('=') ? word.slice(word.indexOf('=') + 1) : word && this.words[at + 1];
  }

  /** The first of these that exists. All are asked for at once. */
  file(...paths: string[]): Code | undefined {
    const found = paths.map((path) => ({ path: this.run.resolve(path), text: this.run.read(path) }));
    const { path, text } = found.find((each) => each.text !== null) ?? {};
    if (path === undefined || typeof text !== 'string' || this.texts.size >= MOST_FILES) return undefined;
    this.texts.set(collapse(path), text);
    return { path: collapse(path), text: withoutMark(text) };
  }

  /** `dotenv` are the files that the tool falls back on. The project's usual database is saved anyway, and needs none. */
  variable(name: string, dotenv: string[]): string | null | undefined {
    const { run } = this;
    const own = run.env(name);
    if (own !== null || dotenv.length === 0) return own;
    if (/UR[LI]$/.test(name) && run.databases()?.some(({ variable, usual }) => usual && variable === name))
      return undefined;
    const texts = dotenv.map((path) => run.read(path));
    if (texts.includes(undefined)) return undefined;
    return texts.flatMap((text) => readDotenv(text ?? '').get(name) ?? [])[0] ?? null;
  }

  /** A dotenv file counts if the tool, or some code that was read, loads one. */
  code(files: Code[], loadsDotenv = false): SettingsCode {
    const loads = loadsDotenv || [...this.texts.values()].some((text) => /dotenv|decouple|read_env/.test(text));
    const folders = ['.', ...files.flatMap(({ path }) => [parentOf(path), parentOf(parentOf(path))])];
    const dotenv = loads ? [...new Set(folders)].map((folder) => `${folder}/.env`) : [];
    return new SettingsCode(
      files.map(({ path, text }) => codeOf(path, text)),
      (name) => this.variable(name, dotenv),
    );
  }

  /** What a file of JavaScript or JSON exports. */
  exported(file: Code | undefined, loadsDotenv = false): Setting[] {
    const start = file?.path.endsWith('.json') ? /^/g : /^[ \t]*(?:module\.exports *=|export default)/gm;
    return file ? this.code([file], loadsDotenv).after(start) : [];
  }
}

function fieldOf(setting: Setting, key: string): Setting {
  return typeof setting === 'object' && setting !== null ? setting[key] : undefined;
}

/** Tools differ on what a SQLite file's path starts from, so each place counts. */
function alsoFrom(folder: string, found: Candidates): Candidates {
  return found.flatMap((each) =>
    each?.engine === 'sqlite' && !/^[/:]/.test(each.database ?? '')
      ? [each, { ...each, database: `${folder}/${each.database}` }]
      : [each],
  );
}

function withEndings(name: string, endings: string): string[] {
  return endings.split(' ').map((ending) => `${name}.${ending}`);
}

/** A Python module, after those that it takes every name from. */
function modulesOf(project: Project, root: string, name: string, from = root): Code[] {
  const [, dots = '', rest = ''] = /^(\.*)(.*)$/.exec(name) ?? [];
  const path = `${dots ? from + '/..'.repeat(dots.length - 1) : root}/${rest.replaceAll('.', '/')}`;
  const seen = new Set(project.texts.keys());
  const file = project.file(`${path}.py`, `${path}/__init__.py`);
  if (!file || seen.has(file.path)) return [];
  // An import splits the file, because it overrides what is above it.
  return file.text
    .split(/^[ \t]*from +([\w.]+) +import +\*/m)
    .flatMap((part, at) =>
      at % 2 === 0 ? { path: file.path, text: part } : modulesOf(project, root, part, parentOf(file.path)),
    );
}

/** Where nothing names the module, it is `settings`, or the one of that name in a package. */
function onlySettings({ run }: Project, root: string): string {
  const [only = '', ...more] = run.expand(glob(`${escapePattern(root)}/*/settings.py`)) ?? [];
  const [, name] = /(\w+)\/settings\.py$/.exec(only) ?? [];
  return name && more.length === 0 && run.kindOf(`${root}/settings.py`) === null ? `${name}.settings` : 'settings';
}

export const django: Finder = (project) => {
  const manage = project.file(project.words.find((word) => word.endsWith('manage.py')) ?? 'manage.py');
  const root = manage ? parentOf(manage.path) : '.';
  const [, usual] = /DJANGO_SETTINGS_MODULE['"]\]?\s*[,=]\s*['"]([\w.]+)/.exec(manage?.text ?? '') ?? [];
  const given = project.option('--settings') ?? project.run.env('DJANGO_SETTINGS_MODULE');
  if (given === undefined) return [undefined];
  const files = modulesOf(project, root, given ?? usual ?? onlySettings(project, root));
  const code = project.code(files);
  const alias = (project.option('--database') ?? 'default').replace(/\W/g, '.');
  const entry = String.raw`DATABASES\[['"]${alias}['"]\]`;
  const wholes = code.after(assignmentTo('DATABASES')).map((each) => fieldOf(each, alias));
  const entries = [...code.after(assignmentTo(entry)), ...code.after(new RegExp(`^[ \\t]*${entry}\\.update\\(`, 'gm'))];
  const edits = code.after(assignmentTo(`${entry}\\[['"](?:ENGINE|NAME|HOST|PORT)['"]\\]`));
  const found = [...wholes.filter((each) => each !== undefined || entries.length === 0), ...entries];
  return [...found.map((each) => connectionIn(each)), ...edits.map(() => undefined)];
};

export const alembic: Finder = (project) => {
  const ini = project.file(project.option('-c', '--config') ?? project.run.env('ALEMBIC_CONFIG') ?? 'alembic.ini');
  if (!ini) return [];
  const setting = (name: string): string | undefined =>
    new RegExp(`^${name} *[=:] *(.*?)\\s*$`, 'im')
      .exec(ini.text)?.[1]
      ?.replace(/%\(here\)s|%%/g, (found) => (found === '%%' ? '%' : parentOf(ini.path)));
  const scripts = setting('script_location');
  const env = scripts ? project.file(`${scripts}/env.py`) : undefined;
  // Alembic's `env.py` often takes the URL from elsewhere.
  const elsewhere =
    /set_main_option\(\s*['"]sqlalchemy\.url['"]\s*,|\[['"]sqlalchemy\.url['"]\] *=|create_(?:async_)?engine\((?![\s\w.]*get_main_option)/g;
  const others = env ? project.code([env]).after(elsewhere) : [];
  const url = setting('sqlalchemy\\.url');
  const own = connectionIn(url?.includes('%(') ? undefined : url);
  return others.length > 0 ? others.map((each) => (each === null ? own : connectionIn(each))) : [own];
};

export const flask: Finder = (project) => {
  const files = ['config.py', 'app.py', 'app/config.py', 'app/__init__.py'].flatMap((path) => project.file(path) ?? []);
  const urls = project.code(files, true).after(/^.*?\bSQLALCHEMY_DATABASE_URI(?:['"]\])? *=/gm);
  return alsoFrom(
    'instance',
    urls.map((url) => connectionIn(url)),
  );
};

export const rails: Finder = (project) => {
  const file = project.file('config/database.yml');
  const given = project.option('RAILS_ENV') ?? project.run.env('RAILS_ENV');
  if (!file || given === undefined) return [];
  const stage = given ?? 'development';
  const dotenv = (): string[] =>
    project.run.read('Gemfile')?.includes('dotenv')
      ? [`.env.${stage}.local`, '.env.local', `.env.${stage}`, '.env']
      : [];
  if (project.variable('DATABASE_URL', dotenv()) !== null)
    return [connectionIn(project.run.env('DATABASE_URL') ?? undefined)];
  const lookUp =
    /^ENV(?:\[|\.fetch\() *['"](\w+)['"] *[\])]? *(?:(?:,|\{|\|\|) *(?:['"]([^'"#]*)['"]|(\d+)|nil) *[)}]?)?$/;
  // Each tag becomes a plain word, which is looked up only if a database needs it.
  const tags: string[] = [];
  const text = file.text.replace(/<%=(.*?)%>/g, (_, code: string) => `${NOT_KNOWN}${tags.push(code.trim())}_`);
  const filled = (value: unknown): Setting => {
    if (value === null || typeof value === 'object') return value === null ? null : undefined;
    const whole = String(value).replace(new RegExp(`${NOT_KNOWN}(\\d+)_`, 'g'), (tag, number) => {
      const [, name, quoted, digits] = lookUp.exec(tags[number - 1] ?? '') ?? [];
      const found = name === undefined ? undefined : project.variable(name, dotenv());
      return found === null ? (quoted ?? digits ?? '') : (found ?? tag);
    });
    return whole.includes(NOT_KNOWN) ? undefined : whole || null;
  };
  const stages = /^[^#\n]*<%[^#]/m.test(text) ? undefined : yamlOf(text);
  // In development most tasks take the test database too.
  const entries = [stages?.[stage], ...(stage === 'development' && stages?.test ? [stages.test] : [])];
  return entries.flatMap((entry) => {
    if (typeof entry !== 'object' || entry === null) return [undefined];
    const all = 'adapter' in entry || 'url' in entry ? [entry] : Object.values(entry);
    const fields = ['adapter', 'url', 'database', 'host', 'port', 'socket', 'username', 'password'];
    return all.map((one) =>
      connectionIn(Object.fromEntries(fields.map((name) => [name, filled(one?.[name] ?? null)]))),
    );
  });
};

function yamlOf(text: string): Record<string, unknown> | undefined {
  try {
    const document = parseDocument(text, { merge: true, uniqueKeys: false });
    return document.errors.length === 0 ? document.toJS() : undefined;
  } catch {
    return undefined;
  }
}

export const laravel: Finder = (project) => {
  const { run } = project;
  const stage = project.option('--env') ?? run.env('APP_ENV');
  if (project.option('--database')) return [undefined];
  if (!stage && run.databases()?.some(({ usual }) => usual)) return [];
  const dotenv = [...(stage ? [`.env.${stage}`] : []), '.env'];
  const names = ['CONNECTION', 'DATABASE', 'HOST', 'PORT', 'USERNAME', 'PASSWORD'].map((name) => `DB_${name}`);
  const variables = new Map(names.map((name) => [name, project.variable(name, dotenv) ?? '']));
  const usual = /'default' *=> *env\('DB_CONNECTION', *'(\w+)'/.exec(run.read('config/database.php') ?? '')?.[1];
  if ((variables.get('DB_CONNECTION') || usual) !== 'sqlite') return [namedIn(variables)[0]?.connection];
  return [connectionIn(variables.get('DB_DATABASE') || 'database/database.sqlite', 'sqlite')];
};

export const prisma: Finder = (project) => {
  const named = project.option('--schema');
  const schema = project.file(
    ...(named ? [named] : ['prisma/schema.prisma', 'schema.prisma', 'prisma/schema/schema.prisma']),
  );
  const block = /^[ \t]*datasource\s+\w+\s*\{[^}]*/m.exec(schema?.text ?? '')?.[0] ?? '';
  const urls = schema ? project.code([{ ...schema, text: block }], true).after(/^[ \t]*url\s*=/gm) : [];
  const config =
    urls.length > 0 ? [] : project.exported(project.file(project.option('--config') ?? 'prisma.config.ts'));
  return alsoFrom(
    schema ? parentOf(schema.path) : '.',
    [...urls, ...config].map((each) => connectionIn(each)),
  );
};

export const drizzle: Finder = (project) => {
  const named = project.option('--config');
  const file = project.file(...(named ? [named] : withEndings('drizzle.config', 'ts js json')));
  return project.exported(file, true).map((each) => connectionIn(each));
};

/** The settings of the stage that the call runs in, where there are stages. */
function staged(project: Project, file: Code | undefined): Setting[] {
  const stage = project.option('--env') ?? project.run.env('NODE_ENV') ?? 'development';
  return project.exported(file).map((each) => fieldOf(each, stage) ?? each);
}

export const knex: Finder = (project) => {
  const named = project.option('--knexfile');
  const file = project.file(...(named ? [named] : withEndings('knexfile', 'js ts cjs mjs')));
  return alsoFrom(
    file ? parentOf(file.path) : '.',
    staged(project, file).map((each) => connectionIn(each)),
  );
};

export const sequelize: Finder = (project) => {
  const named = project.option('--config');
  // `.sequelizerc` may point to another settings file.
  if (!named && project.run.kindOf('.sequelizerc') !== null) {
    const [moved] = project.exported(project.file('.sequelizerc')).map((each) => fieldOf(each, 'config'));
    if (typeof moved === 'string') return sequelizeIn(project, [moved]);
  }
  return sequelizeIn(project, named ? [named] : withEndings('config/config', 'json js'));
};

function sequelizeIn(project: Project, paths: string[]): Candidates {
  return staged(project, project.file(...paths)).map((each) => {
    const variable = fieldOf(each, 'use_env_variable');
    return connectionIn(typeof variable === 'string' ? project.variable(variable, ['.env']) : each);
  });
}

export const typeorm: Finder = (project) => {
  const named = project.option('-d', '--dataSource');
  const file = named ? project.file(named, ...withEndings(named, 'ts js')) : undefined;
  return file
    ? project
        .code([file])
        .after(/new DataSource\(/g)
        .map((each) => connectionIn(each))
    : [];
};
