import path from 'node:path';
import { readDotenv } from '../../../shared/kinds/sql/dotenv.ts';
import { textIn } from '../../kinds/common/config-files.ts';
import type { Env } from '../../system/doors/door.ts';
import { quietly } from '../../system/errors.ts';
import { userHome } from '../../system/home.ts';
import { LOGINS } from './logins.ts';
import { ghWord, wordsOf } from './words.ts';

const DOTENV_FILES = ['', '.local', '.development', '.development.local', '.test', '.test.local', '.testing']
  .map((ending) => `.env${ending}`)
  .concat('prisma/.env');

/** The services that issue the tokens in these variables. */
const ISSUERS: [variables: RegExp, hosts: RegExp][] = [
  [/^(?:GH|GITHUB)_(?!ENTERPRISE)/, /^(?:(?:api|uploads)\.)?github\.com$/],
  [/^(?:GL|GITLAB)_/, /^gitlab\.com$/],
  [/^(?:CF|CLOUDFLARE)_/, /^api\.cloudflare\.com$/],
  [/^(?:DO|DIGITALOCEAN)_/, /^api\.digitalocean\.com$/],
  [/^HCLOUD_/, /^api\.hetzner\.cloud$/],
  [/^HEROKU_/, /^api\.heroku\.com$/],
  [/^NETLIFY_/, /^api\.netlify\.com$/],
  [/^NOTION_/, /^api\.notion\.com$/],
  [/^STRIPE_/, /^api\.stripe\.com$/],
  [/^VERCEL_/, /^api\.vercel\.com$/],
];

/** Where one entry of a settings file ends: a `.netrc` machine, a section, or a line of `.pgpass` or of URLs. */
const ENTRY_END: [file: RegExp, end: RegExp][] = [
  [/netrc$/, /\s(?=machine\s|default\b)/],
  [/(?:pgpass|credentials|known_hosts)$/, /\n/],
  [/hosts\.yml$/, /\n(?=\S)/],
  [/./, /\n(?=\[|Host\s)/],
];

/** The agent's environment, and each dotenv file of the project. A file's `${NAME}` gets no secret from outside it. */
export function variableSets(env: Env, folders: readonly string[]): Env[] {
  const files = [...new Set(folders)].flatMap((folder) => DOTENV_FILES.map((name) => path.join(folder, name)));
  return [env, ...files.map((file) => Object.fromEntries(readDotenv(settingsIn(file))))];
}

/** The words that the user's own settings send to a host, whatever a call says. */
export function standingWords(host: string, env: Env, sets: readonly Env[]): Set<string> {
  const words = [...sets.flatMap((variables) => fromVariables(host, variables, env)), ...fromFiles(host, env)];
  if (/^(?:(?:api|uploads)\.)?github\.com$/.test(host)) words.push(ghWord('github.com'), 'web login', 'git login');
  if (env.GH_HOST === host) words.push(ghWord(host));
  return new Set(words);
}

/** Variables belong together if their names start alike, as `VAULT_ADDR` and `VAULT_TOKEN` do. */
function fromVariables(host: string, variables: Env, env: Env): string[] {
  const all = Object.entries(variables).map(([name, value = '']) => ({ name, value }));
  const groupOf = (name: string): string => /^PG|^[^_]*/.exec(name)?.[0] ?? name;
  const naming = all.filter(({ name, value }) => !/proxy/i.test(name) && names(value, host));
  const groups = new Set(naming.map(({ name }) => groupOf(name)));
  const issued = all.filter(({ name }) => ISSUERS.some(([own, hosts]) => own.test(name) && hosts.test(host)));
  const logins = LOGINS.filter(({ passwords }) => variables === env || passwords?.every((name) => !env[name])).filter(
    (login) => naming.some(({ name, value }) => login.variables.test(`${name}=${value}`)),
  );
  return [
    ...[...all.filter(({ name }) => groups.has(groupOf(name))), ...issued].flatMap(({ value }) => wordsOf(value)),
    ...logins.map(({ word }) => word),
    ...(issued.length > 0 ? ['web login', 'git login'] : []),
  ];
}

function fromFiles(host: string, env: Env): string[] {
  return LOGINS.flatMap(({ word, files }) =>
    files.flatMap((file) => {
      const [, end = /\n/] = ENTRY_END.find(([name]) => name.test(file)) ?? [];
      const entries = settingsIn(path.join(userHome(env), file)).split(end);
      const own = entries.filter((entry) => names(entry, host));
      const gh = file.endsWith('hosts.yml') ? [ghWord(host)] : [];
      return own.flatMap((entry) => [word, ...gh, ...wordsOf(entry.replace(/[[\]]/g, ' '))]);
    }),
  );
}

function names(text: string, host: string): boolean {
  const lower = text.toLowerCase();
  return lower.includes(host) && (host.includes(':') || lower.split(/[^\w.-]+/).includes(host));
}

/** An unreadable settings file counts as empty, and so allows nothing. */
function settingsIn(file: string): string {
  return quietly(() => textIn(file)) ?? '';
}
