import type { Connection } from '../../../protocol/servers/database.ts';
import { type Arg, isLiteral } from '../../../shell/arg.ts';
import { understood } from '../../../shell/rules/arguments.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { connectionOfName, POSTGRES_SETTINGS } from '../connections.ts';
import { unreadable } from '../statement.ts';
import type { Effect } from '../target.ts';
import { type Token, textOf } from '../tokens.ts';
import { assignedSettings, loginOf, reportEffects, Script } from './script.ts';

const SERVER = {
  host: '-h= --host=',
  port: '-p= --port=',
  user: '-U= --username=',
  asks: '-w --no-password -W --password',
};

const FILES = ['passfile', 'sslcert', 'sslkey', 'sslrootcert'];

const PSQL = {
  ...SERVER,
  database: '-d= --dbname=',
  command: '-c= --command=',
  file: '-f= --file=',
  output: '-o= --output= -L= --log-file=',
  lists: '-l --list -V --version --help[=]',
  variable: '-v= --set= --variable=',
  singleLine: '-S --single-line',
  plain: '-X --no-psqlrc',
  other: `-1 --single-transaction -a --echo-all -b --echo-errors -e --echo-queries
    -E --echo-hidden -n --no-readline -q --quiet -A --no-align --csv -F= --field-separator= -H --html -P= --pset= -R=
    --record-separator= -t --tuples-only -T= --table-attr= -x --expanded -z --field-separator-zero -0`,
};

const DATABASE_TOOL = {
  ...SERVER,
  maintenance: '--maintenance-db=',
  other: `-e --echo -f --force -i --interactive --if-exists -D= --tablespace= -E= --encoding= -l= --locale= --lc-collate=
    --lc-ctype= --icu-locale= --locale-provider= -O= --owner= -S= --strategy= -T= --template=`,
};

const PG_RESTORE = {
  ...SERVER,
  database: '-d= --dbname=',
  output: '-f= --file=',
  creates: '-C --create',
  other: `-a --data-only -c --clean -e --exit-on-error -F= --format= -I= --index= -j= --jobs= -l --list -L= --use-list= -n=
    --schema= -N= --exclude-schema= -O --no-owner -P= --function= -s --schema-only -S= --superuser= -t= --table= -T=
    --trigger= -v --verbose -x --no-privileges --no-acl -1 --single-transaction --disable-triggers --if-exists
    --no-comments --no-tablespaces --no-publications --no-subscriptions --role= --section=`,
};

/**
 * psql commands that only display or format output. With a backtick or a second backslash, any command may run another.
 */
const SHOWING =
  /^\\(?:(?:d[a-zA-Z]*|l|list|z|s[fv]|x|a|t|pset|timing|q?echo|warn|conninfo|set|unset|gset|(?:un)?restrict|h|\?|q|f|H|C|T|p|errverbose)\+?(?:[\s;][^`\\]*)?|gx?|o|encoding)$/;

export const postgresRules: Rule[] = [
  { programs: ['psql'], apply: psql },
  { programs: ['dropdb', 'createdb'], apply: wholeDatabase },
  { programs: ['dropuser'], apply: dropUser },
  { programs: ['pg_restore'], apply: pgRestore },
];

function dropUser(run: Invocation): void {
  if (run.args.every((arg) => arg === '--help' || arg === '--version')) return;
  run.gap('unsupported', 'dropuser destroys a role, which no backup holds', true);
}

function psql(run: Invocation): void {
  const options = parseOptions(run.args, PSQL);
  if (!understood(run, options.unknown) || options.has('lists')) return;
  if (options.uncertain) run.opaque('an argument of psql is known only when it runs');
  for (const path of options.values('output')) run.change(path, { follow: true });

  const variables = new Map<string, string>();
  for (const pair of options.values('variable')) {
    const [, name = '', value = ''] = /^(\w+)=(.*)$/s.exec(isLiteral(pair) ? pair : '') ?? [];
    if (isLiteral(pair)) variables.set(name, value);
    else variables.clear();
  }
  const script = new Script(run, 'postgres', (tokens, script) => ownCommand(tokens, script, variables));
  const sources = options.given.filter(({ name }) => name === 'command' || name === 'file');
  if (options.has('singleLine')) script.add(unreadable('SQL in which a line ends a statement'));
  if (sources.length === 0) script.text(run.input());
  for (const { name, value = '' } of sources) {
    if (name === 'command') script.text(value);
    else if (value === '-') script.text(run.input());
    else script.file(value);
  }
  if (!script.writes) return;
  const operands = [...options.operands];
  const connection = connect(run, options, options.value('database') ?? operands.shift(), operands[0]);
  script.report(connection, options.has('plain') ? [] : startup(run));
}

/** What `~/.psqlrc` does to the session. A search path there changes which tables the call's names mean. */
function startup(run: Invocation): Effect[] {
  const home = run.door.length === 0 ? run.env('HOME') : undefined;
  const file = home && (run.env('PSQLRC')?.replace(/^~/, () => home) || `${home}/.psqlrc`);
  const text = (file && run.read(file)) || '';
  if (/^[ \t]*\\(?:c|connect|ir?|include\w*)\s/m.test(text))
    run.opaque(`${file} connects elsewhere, or reads other files`);
  return /^[ \t]*(?:set|select)\s/im.test(text) ? [{ does: 'set' }] : [];
}

function ownCommand(tokens: readonly Token[], script: Script, variables: Map<string, string>): boolean {
  const { kind, text = '' } = tokens[0] ?? {};
  if (kind !== 'command') return interpolated(tokens, script, variables);
  const [, name = '', argument, second] = /^\\(\w+)\s+([^\s'"`\\:=]+?)(?:\s+([\w.-]+))?;?$/.exec(text) ?? [];
  const [, quoted] = /^\\c(?:onnect)?\s+"([^"=:]+)";?$/.exec(text) ?? [];
  const database = quoted ?? (!second && (name === 'c' || name === 'connect') ? argument : undefined);
  if (name === 'set' && argument && second) variables.set(argument, second);
  // Any of these may give a variable a value that only the run knows.
  else if (/^\\(?:g?set|unset)/.test(text) || !SHOWING.test(text)) variables.clear();

  if (argument && !second && (name === 'i' || name === 'include')) script.file(argument);
  else if (argument && !second && (name === 'o' || name === 'out') && !argument.includes('|'))
    script.run.change(argument, { follow: true });
  else if (database) script.add({ effects: [], use: database === '-' ? undefined : database });
  else if (/^\\copy /i.test(text)) script.text(text.slice(1));
  else if (text.startsWith('\\! ')) script.run.script(text.slice(3));
  else if (!SHOWING.test(text)) {
    script.add(unreadable(`psql's ${/^\\\w{0,16}/.exec(text)?.[0]}`));
    // As another user, it still goes to the database that it names.
    if (argument && argument !== '-' && (name === 'c' || name === 'connect'))
      script.add({ effects: [], use: argument });
  }
  return true;
}

/** Reads a statement with `:name` in it, if it is one. Only a value that is a single plain word is filled in. */
function interpolated(tokens: readonly Token[], script: Script, variables: ReadonlyMap<string, string>): boolean {
  const isVariable = (at: number): boolean =>
    tokens[at]?.is === ':' && tokens[at + 1]?.kind === 'word' && !tokens[at + 1]?.spaced;
  if (!tokens.some((_, at) => isVariable(at))) return false;
  const filled = tokens.map((token, at) => {
    if (isVariable(at)) return { ...token, text: '' };
    const value = isVariable(at - 1) ? /^\w+$/.exec(variables.get(token.text) ?? '')?.[0] : token.text;
    return value === undefined ? undefined : { ...token, text: value };
  });
  if (filled.every((token) => token !== undefined)) script.text(textOf(filled));
  else script.add(unreadable("SQL with psql's variables in it"));
  return true;
}

function wholeDatabase(run: Invocation): void {
  const options = parseOptions(run.args, DATABASE_TOOL);
  if (!understood(run, options.unknown)) return;
  const [database] = options.operands;
  const server = connect(run, options, options.value('maintenance'));
  const drops = run.program === 'dropdb';
  if (server && isLiteral(database)) reportEffects(run, { ...server, database }, [{ does: 'anything', drops }]);
  else run.gap('unresolved', `${run.program} names a database that is not known`, drops);
}

function pgRestore(run: Invocation): void {
  const options = parseOptions(run.args, PG_RESTORE);
  if (!understood(run, options.unknown)) return;
  for (const path of options.values('output')) if (path !== '-') run.change(path, { follow: true });
  if (!options.has('database')) return;
  const connection = connect(run, options, options.value('database'));
  const database = options.has('creates')
    ? databaseIn(run, options.operands[0] ?? run.stdinFile)
    : connection?.database;
  if (options.has('creates') && database === undefined) {
    run.gap('unresolved', 'pg_restore --create replaces a database whose name cannot be read from its archive', true);
  } else reportEffects(run, connection && { ...connection, database }, [{ does: 'anything' }]);
}

function databaseIn(run: Invocation, archive: Arg | undefined): string | undefined {
  if (archive === undefined || run.changed(archive)) return undefined;
  return /^; +dbname: (.+)$/m.exec(run.output(['pg_restore', '--list', archive]) ?? '')?.[1];
}

/** As libpq ranks them: what a database name spells out, then options, then the environment. */
function connect(run: Invocation, options: Options<string>, name?: Arg, user?: Arg): Connection | undefined {
  const assigned = assignedSettings(run, { ...POSTGRES_SETTINGS, database: 'PGDATABASE', password: 'PGPASSWORD' });
  const flags = { host: options.value('host'), port: options.value('port'), user: options.value('user') ?? user };
  const login = loginOf(run, { ...flags, database: name });
  if (!assigned || !login) return undefined;
  const { database, password, ...settings } = assigned;
  // A capture does not run in the call's folder.
  for (const name of FILES.filter((each) => settings[each] && settings[each] !== 'system')) {
    settings[name] = run.resolve(settings[name] as string) ?? (settings[name] as string);
  }
  const { database: spelled = '', ...given } = login.texts;
  const named = connectionOfName(spelled);
  return {
    ...(database && !login.beyond?.database && { database }),
    ...(password && { password }),
    ...named,
    settings: { ...settings, ...given, ...named.settings },
    ...(login.beyond && { beyond: login.beyond }),
  };
}
