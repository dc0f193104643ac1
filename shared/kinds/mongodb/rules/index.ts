import { isLiteral, textOf } from '../../../shell/arg.ts';
import { doubtStartupFile, understood } from '../../../shell/rules/arguments.ts';
import { parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { referring } from '../../common/references.ts';
import type { Address } from '../address.ts';
import { readScript } from '../script.ts';
import type { MongoEffect } from '../target.ts';
import { addressOf, addressOfTool, isUrl, SERVER } from './server.ts';

const SHELL = {
  ...SERVER,
  code: '--eval=',
  file: '-f= --file=',
  stays: '--shell',
  plain: '--norc',
  stops: '--version -h --help --build-info',
  other: '--quiet --no-quiet --verbose --ipv6 --json[=] --retryWrites[=] --apiVersion= --apiStrict',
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
/** Limit on effects. Past it, a detailed plan would cost more than it saves. */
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
  const { effects, databases, doubt, dropsLogin } = readScript(texts.map((text) => text ?? '').join('\n;\n'), start);
  const why = doubt ?? (texts.includes(undefined) ? `the text of a script for ${run.program} is not known` : undefined);
  report(run, address, effects);
  if (effects.length > 0 && !options.has('plain')) doubtStartupFile(run, '.mongoshrc.js');
  if (dropsLogin) run.gap('unsupported', `${run.program} destroys a user or a role, which no backup holds`, true);
  if (why === undefined) return;
  run.opaque(why);
  // Unknown script text may switch to any database.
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

function report(run: Invocation, address: Address | undefined, all: MongoEffect[], { precaution = false } = {}): void {
  if (all.length === 0) return;
  if (!address) {
    const destroys = !precaution && all.some(({ does }) => does !== 'insert');
    run.gap('unresolved', `${run.program} changes a server that is known only when it runs`, destroys);
    return;
  }
  // Drop filters after earlier changes: a capture would evaluate them before those commands have run.
  const filtered = run.afterChanges || all.length > MOST_EFFECTS ? all.map(({ filter: _, ...effect }) => effect) : all;
  const effects = [...new Map(filtered.map((effect) => [JSON.stringify(effect), effect])).values()];
  const target = { connection: referring(run.facts, address.connection), effects };
  const reason = `${run.program} ${precaution ? 'may change' : 'changes'} a database`;
  run.step({ kind: 'mongodb', target, reason, precaution });
}
