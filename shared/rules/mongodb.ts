import { type Address, addressOfUrl, withPort } from '../mongodb/address.ts';
import { readScript } from '../mongodb/script.ts';
import type { MongoEffect } from '../protocol/targets/mongodb.ts';
import { referring } from '../references.ts';
import { isLiteral, textOf } from '../shell/arg.ts';
import { type Options, parseOptions } from './options.ts';
import type { Invocation, Rule } from './rule.ts';
import { loginOf } from './sql/script.ts';
import { understood } from './wrappers/plain.ts';

/** Each but the first four is also the name of an option in a URL. */
const SERVER = {
  host: '--host=',
  port: '--port=',
  user: '-u= --username=',
  password: '-p= --password=',
  authSource: '--authenticationDatabase=',
  authMechanism: '--authenticationMechanism=',
  tls: '--tls --ssl',
  tlsCAFile: '--tlsCAFile= --sslCAFile=',
  tlsCertificateKeyFile: '--tlsCertificateKeyFile= --sslPEMKeyFile=',
  tlsInsecure: '--tlsInsecure',
  tlsAllowInvalidCertificates: '--tlsAllowInvalidCertificates --sslAllowInvalidCertificates',
  tlsAllowInvalidHostnames: '--tlsAllowInvalidHostnames --sslAllowInvalidHostnames',
};

const SHELL = {
  ...SERVER,
  code: '--eval=',
  file: '-f= --file=',
  stays: '--shell',
  stops: '--version -h --help --build-info',
  other: '--quiet --no-quiet --norc --verbose --ipv6 --json[=] --retryWrites[=] --apiVersion= --apiStrict',
};

const TOOL = {
  ...SERVER,
  host: '-h= --host=',
  url: '--uri=',
  database: '-d= --db=',
  collection: '-c= --collection=',
  drops: '--drop',
  stops: '--version --help --dryRun',
};

const MONGORESTORE = {
  ...TOOL,
  included: '--nsInclude=',
  renamed: '--nsTo=',
  replays: '--oplogReplay --oplogFile= --oplogLimit=',
  users: '--restoreDbUsersAndRoles',
  other: `--archive[=] --dir= --gzip --quiet -v --verbose[=] --nsExclude= --nsFrom= --objcheck --noIndexRestore -j=
    --noOptionsRestore --keepIndexVersion --maintainInsertionOrder --numParallelCollections= --stopOnError --preserveUUID
    --numInsertionWorkersPerCollection= --writeConcern= --bypassDocumentValidation --convertLegacyIndexes`,
};

const MONGOIMPORT = {
  ...TOOL,
  file: '--file=',
  replaces: '--mode= --upsert --upsertFields=',
  other: `--type= --headerline -f= --fields= --fieldFile= --jsonArray --legacy --ignoreBlanks --columnsHaveTypes --quiet -v
    --verbose[=] --parseGrace= --useArrayIndexFields --maintainInsertionOrder --stopOnError -j= --numInsertionWorkers=
    --writeConcern= --bypassDocumentValidation --batchSize=`,
};

const DEFAULT_DATABASE = 'test';
/** Past this many effects, a plan would cost more than it saves. */
const MOST_EFFECTS = 2000;

export const mongodbRules: Rule[] = [
  { programs: ['mongosh', 'mongo'], apply: shell },
  { programs: ['mongorestore'], apply: mongorestore },
  { programs: ['mongoimport'], apply: mongoimport },
];

function shell(run: Invocation): void {
  const options = parseOptions(run.args, SHELL, { exact: true });
  if (!understood(run, options.unknown) || options.has('stops')) return;
  const [first, ...rest] = options.operands;
  const startsWithFile = isLiteral(first) && /\.(?:js|mongodb)$/.test(first) && !first.startsWith('mongodb');
  const files = [...(startsWithFile ? [first] : []), ...rest, ...options.values('file')];
  const spelled = startsWithFile || first === undefined ? '' : textOf(first);
  const address = spelled === undefined ? undefined : addressOf(run, options, spelled);

  const given = [...options.values('code').map(textOf), ...files.map((file) => run.read(file))];
  const texts = [...given, ...(given.length === 0 || options.has('stays') ? [run.stdin()] : [])];
  const start = address?.database ?? DEFAULT_DATABASE;
  const { effects, databases, doubt } = readScript(texts.map((text) => text ?? '').join('\n;\n'), start);
  const why = doubt ?? (texts.includes(undefined) ? `the text of a script for ${run.program} is not known` : undefined);
  report(run, address, effects);
  if (why === undefined) return;
  run.opaque(why);
  // Text that is not known may turn to any database.
  const suspects = texts.includes(undefined) ? [undefined] : databases;
  const wider = suspects.map((database): MongoEffect => ({ does: 'anything', database }));
  report(run, address, wider, { precaution: true });
}

function mongorestore(run: Invocation): void {
  const options = parseOptions(run.args, MONGORESTORE, { exact: true });
  if (!understood(run, options.unknown) || options.has('stops')) return;
  if (options.has('users')) run.opaque('no backup holds the users and roles that mongorestore replaces');
  const address = addressOfTool(run, options);
  const patterns = [...options.values('included'), ...options.values('renamed')].map((each) => textOf(each) ?? '*');
  // A name with a wildcard in it stands for any.
  const plain = (name: string | undefined): string | undefined => (name && !/[*$\\]/.test(name) ? name : undefined);
  const named = patterns.map((pattern) => /^([^.]*)\.?(.*)$/s.exec(pattern)?.slice(1).map(plain) ?? []);
  const chosen = [address?.database, options.has('renamed') ? undefined : textOf(options.value('collection'))];
  const own = address?.database !== undefined || !options.has('included') ? [chosen] : [];
  const places = options.has('replays') ? [[]] : [...own, ...named];
  const does = options.has('drops') || options.has('replays') ? 'anything' : 'insert';
  const effects = places.map(([database, collection]): MongoEffect => ({ does, database, collection }));
  report(run, address, effects);
}

function mongoimport(run: Invocation): void {
  const options = parseOptions(run.args, MONGOIMPORT, { exact: true });
  if (!understood(run, options.unknown) || options.has('stops')) return;
  const address = addressOfTool(run, options);
  const file = textOf(options.value('file') ?? options.operands.find((each) => !isUrl(textOf(each))));
  const collection = options.has('collection')
    ? textOf(options.value('collection'))
    : file?.replace(/^.*\/|\.[^./]*$/g, '');
  const does = options.has('drops') || options.has('replaces') ? 'anything' : 'insert';
  report(run, address, [{ does, database: address?.database ?? DEFAULT_DATABASE, collection }]);
}

function isUrl(text: string | undefined): boolean {
  return /^mongodb(?:\+srv)?:\/\//.test(text ?? '');
}

function addressOfTool(run: Invocation, options: Options<string>): Address | undefined {
  const url = options.value('url') ?? options.operands.find((each) => isUrl(textOf(each))) ?? '';
  const database = options.value('database') ?? '';
  if (!isLiteral(url) || !isLiteral(database) || (url === '' && options.uncertain)) return undefined;
  return addressOf(run, options, url, database || undefined);
}

/** `spelled` is a URL, `host:port/database` or a part of that. The options count for more. */
function addressOf(run: Invocation, options: Options<string>, spelled: string, chosen?: string): Address | undefined {
  const { beyond } = loginOf(run, { user: options.value('user'), password: options.value('password') }) ?? {};
  const given = options.given.filter(({ name }) => Object.hasOwn(SERVER, name) && !(beyond && name in beyond));
  const values = given.map(({ name, value = 'true' }) => [
    name,
    /File$/.test(name) ? run.resolve(value) : textOf(value),
  ]);
  if (values.some(([, value]) => value === undefined)) return undefined;
  const { host, port, user, password, ...settings } = Object.fromEntries(values) as Record<string, string>;

  const place = spelled.includes('/') ? spelled : /[.:]/.test(spelled) ? `${spelled}/` : `/${spelled}`;
  const [, replicaSet, listed = ''] = /^(?:([^/]+)\/)?(.*)$/s.exec(isUrl(host) ? '' : (host ?? '')) ?? [];
  const hosts = (listed || place.split('/')[0] || '127.0.0.1').split(',').map((each) => withPort(each, port));
  const url = [spelled, host].find(isUrl) ?? `mongodb://${hosts.join()}/${place.split('/')[1]}`;
  const { connection, database: named } = addressOfUrl(url) ?? {};
  if (!connection) return undefined;
  const login = { ...connection, ...(user && { user }), ...(password && { password }), ...(beyond && { beyond }) };
  const database = chosen ?? named;
  // DNS names the database that holds the users of a cluster with an SRV name.
  const authSource = (login.password ?? beyond?.password) && !login.srv && (named ?? database);
  const all = { ...(authSource && { authSource }), ...(replicaSet && { replicaSet }), ...login.options, ...settings };
  return { connection: { ...login, options: all }, database };
}

function report(run: Invocation, address: Address | undefined, all: MongoEffect[], { precaution = false } = {}): void {
  if (all.length === 0) return;
  if (!address) {
    const destroys = !precaution && all.some(({ does }) => does !== 'insert');
    run.gap('unresolved', `${run.program} changes a server that is known only when it runs`, destroys);
    return;
  }
  // A filter would be asked before the earlier commands have run.
  const filtered = run.afterChanges || all.length > MOST_EFFECTS ? all.map(({ filter: _, ...effect }) => effect) : all;
  const effects = [...new Map(filtered.map((effect) => [JSON.stringify(effect), effect])).values()];
  const target = { connection: referring(run.facts, address.connection), effects };
  const reason = `${run.program} ${precaution ? 'may change' : 'changes'} a database`;
  run.step({ kind: 'mongodb', target, reason, precaution });
}
