import type { Connection } from '../../../protocol/servers/database.ts';
import { type Arg, isLiteral, textOf } from '../../../shell/arg.ts';
import { understood } from '../../../shell/rules/arguments.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { MYSQL_SETTINGS } from '../connections.ts';
import { unreadable } from '../statement.ts';
import { type Token, textOf as textOfTokens } from '../tokens.ts';
import { assignedSettings, loginOf, reportEffects, Script } from './script.ts';

const SWITCHES = ['no-defaults', 'ssl', 'skip-ssl', 'ssl-verify-server-cert', 'skip-ssl-verify-server-cert'];
const FILES = ['defaults-file', 'defaults-extra-file', 'ssl-ca', 'ssl-cert', 'ssl-key'];
const SHORT: Record<string, string> = { host: '-h= ', port: '-P= ', socket: '-S= ', user: '-u= ' };

const MYSQL = {
  ...Object.fromEntries(
    Object.keys(MYSQL_SETTINGS).map((name) => [
      name,
      `${SHORT[name] ?? ''}--${name}${SWITCHES.includes(name) ? '' : '='}`,
    ]),
  ),
  password: '-p[=] --password[=]',
  database: '-D= --database=',
  command: '-e= --execute= --init-command=',
  stops: '-V --version -? --help -I',
  other: `-A --no-auto-rehash -B --batch -c --comments -C --compress -E --vertical -f --force -H --html -N --skip-column-names
    --column-names -n --unbuffered -q --quick -r --raw -s --silent -t --table -U --safe-updates -v --verbose -w --wait -X
    --xml --default-character-set= --connect-timeout= --show-warnings --binary-mode --binary-as-hex --local-infile[=]
    --max-allowed-packet= -b --no-beep -L --skip-line-numbers --skip-pager --no-pager --skip-comments --skip-reconnect
    --reconnect --skip-auto-rehash --sigint-ignore --get-server-public-key`,
};

export const mysqlRules: Rule[] = [
  { programs: ['mysql', 'mariadb'], apply: client },
  {
    programs: ['mysqladmin', 'mariadb-admin'],
    claims: (args) => args.includes('drop') || args.includes('create'),
    apply: admin,
  },
];

/** The clients take `_` for `-` in an option's name, and several ways to turn a switch off. */
function optionsOf({ args }: Invocation): Options<string> {
  const usual = (arg: string): string =>
    arg
      .replace(/^--\w[\w-]*(?==|$)/, (name) => name.replaceAll('_', '-'))
      .replace(/^--(?:disable-([\w-]+)|(ssl)=(?:0|off|false))$/i, '--skip-$1$2');
  return parseOptions<string>(
    args.map((arg) => (isLiteral(arg) ? usual(arg) : arg)),
    MYSQL,
    { exact: true },
  );
}

function client(run: Invocation): void {
  const options = optionsOf(run);
  if (!understood(run, options.unknown) || options.has('stops')) return;
  if (options.uncertain) run.opaque(`an argument of ${run.program} is known only when it runs`);
  const script = new Script(run, 'mysql', ownCommand);
  for (const text of options.values('command')) script.text(text);
  if (!options.given.some(({ spelling }) => spelling === '-e' || spelling === '--execute')) script.text(run.input());
  if (script.writes) script.report(connect(run, options, options.operands[0] ?? options.value('database')));
}

function ownCommand(tokens: readonly Token[], script: Script): boolean {
  const [first, ...rest] = tokens;
  const text = textOfTokens(rest);
  if (first?.kind === 'command') {
    // A dump starts with `\-`, which only restricts the client.
    if (!/^\\(?:[gGqsWw]$|-)/.test(first.text)) script.add(unreadable(`the client's ${first.text.slice(0, 2)}`));
  } else if (first?.is === 'source' && /^\S+$/.test(text)) script.file(text);
  // Without a semicolon, USE ends with its line.
  else if (first?.is === 'use' && rest.length > 1) {
    script.text(textOfTokens(tokens.slice(0, 2)));
    script.text(textOfTokens(rest.slice(1)));
  } else return tokens.length === 1 && (first?.is === 'exit' || first?.is === 'quit');
  return true;
}

function admin(run: Invocation): void {
  const options = optionsOf(run);
  if (!understood(run, options.unknown)) return;
  const words = [...options.operands];
  for (let verb = words.shift(); verb !== undefined; verb = words.shift()) {
    if (verb === 'drop' || verb === 'create')
      reportEffects(run, connect(run, options, words.shift()), [{ does: 'anything', drops: verb === 'drop' }]);
    else run.opaque(`no rule knows all that ${run.program} is asked to do`);
  }
}

/** The client reads its option files by itself, for the capture as for the call. */
function connect(run: Invocation, options: Options<string>, name: Arg | undefined): Connection | undefined {
  const assigned = assignedSettings(run, { ...MYSQL_SETTINGS, password: 'MYSQL_PWD' });
  const parts = ['host', 'port', 'user', 'password'].map((part) => [part, options.value(part)]);
  const login = loginOf(run, { ...Object.fromEntries(parts), database: name });
  if (!assigned || !login) return undefined;
  const { texts, beyond } = login;
  for (const { name: setting, value = '' } of options.given) {
    if (beyond && Object.hasOwn(beyond, setting)) continue;
    if (setting !== 'password' && !Object.hasOwn(MYSQL_SETTINGS, setting)) continue;
    const text = FILES.includes(setting) ? run.resolve(value) : textOf(value);
    if (text === undefined) return undefined;
    assigned[setting] = text;
  }
  const { password, ...settings } = assigned;
  const client = run.program.startsWith('mysql') ? 'mysql' : 'mariadb';
  const { database } = texts;
  return {
    engine: 'mysql',
    client,
    settings,
    ...(database && { database }),
    ...(password && { password }),
    ...(beyond && { beyond }),
  };
}
