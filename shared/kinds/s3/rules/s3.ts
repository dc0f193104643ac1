import { type Arg, after, baseName, isLiteral, prefixOf } from '../../../shell/arg.ts';
import { wordsOf } from '../../../shell/rules/arguments.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { type AwsLine, awsConnection } from '../../aws/line.ts';
import { endsInSlash, inside } from '../../files/rules/location.ts';
import { ALL_SETTINGS } from '../bucket-settings.ts';
import type { Range } from '../target.ts';
import { below, inFolder, oneObject, type Place, placeIn, saveBucket, settledFolder } from './buckets.ts';

const OPTIONS = {
  recursive: '--recursive',
  delete: '--delete',
  dry: '--dryrun',
  force: '--force',
  include: '--include=',
  exclude: '--exclude=',
  sourceRegion: '--source-region=',
  other: `--quiet --follow-symlinks --no-follow-symlinks --no-guess-mime-type --only-show-errors --no-progress --size-only
    --exact-timestamps --ignore-glacier-warnings --force-glacier-transfer --validate-same-s3-paths --no-overwrite
    --progress-multiline --progress-frequency= --acl= --grants= --sse= --sse-c= --sse-c-key= --sse-kms-key-id= --tags=
    --sse-c-copy-source= --sse-c-copy-source-key= --storage-class= --website-redirect= --content-type= --cache-control=
    --content-disposition= --content-encoding= --content-language= --expires= --metadata= --metadata-directive=
    --copy-props= --expected-size= --page-size= --request-payer= --checksum-mode= --checksum-algorithm=
    --case-conflict= --index-document= --error-document=`,
};
type Given = Options<keyof typeof OPTIONS>;

const SCHEME = 's3://';
/** Options whose value is optional. */
const BARE = new Set(['--sse', '--sse-c', '--sse-c-copy-source', '--request-payer']);
const THEIR_VALUES = /^(AES256|aws:\w+(:\w+)?|requester)$/;

/** `aws s3`: the commands that treat a bucket as a folder. */
export function s3(run: Invocation, line: AwsLine): void {
  const { operation = '', rest } = line;
  if (operation === 'ls' || operation === 'presign') return;
  const name = `aws s3 ${operation}`;
  const words = rest.filter((word, at) => !BARE.has(word as string) || THEIR_VALUES.test(prefixOf(rest[at + 1] ?? '')));
  const options = parseOptions(wordsOf(run, words), OPTIONS);
  if (options.unknown.length > 0) run.opaque(`no rule knows ${name} ${options.unknown[0]}`);
  if (options.has('dry')) return;

  const connection = awsConnection(run, line);
  // The further values of `--grants` and `--tags` are among the operands.
  const operands = options.operands.filter((word) => !/^(read|readacl|writeacl|full)=/.test(prefixOf(word)));
  const [first = '', second] = operands;
  const vague = options.uncertain && operands.some((word) => !isLiteral(word) && !isRemote(word));
  const place = (path: Arg): Place => placeIn(connection, isRemote(path) ? after(path, SCHEME.length) : path);
  const destroys = ['rm', 'rb', 'mv'].includes(operation) || options.has('delete');
  const cause = { name, destroys };

  if (operation === 'mb') saveBucket(run, place(first), {}, { ...cause, precaution: true });
  else if (operation === 'website') saveBucket(run, place(first), { settings: ['website'] }, cause);
  else if (operation === 'rb') {
    const objects = options.has('force') || vague ? below('') : {};
    saveBucket(run, place(first), { ...objects, settings: ALL_SETTINGS }, cause);
  } else if (operation === 'rm') {
    const { key } = place(first);
    const many = below(key, { filters: vague ? undefined : filtersOf(options) });
    const stake = options.has('recursive') ? many : { ...(vague && many), ...oneObject(key) };
    saveBucket(run, place(first), stake, cause);
  } else if (!['cp', 'mv', 'sync'].includes(operation)) run.opaque(`no rule knows ${name}`);
  else if (second === undefined || operands.length > 2 || !sidesAreKnown(first, second)) {
    run.gap('unresolved', `what ${name} copies, and where to, is known only when it runs`, destroys);
  } else transfer({ run, operation, options, place }, first, second);
}

interface Transfer {
  run: Invocation;
  operation: string;
  options: Given;
  place(path: Arg): Place;
}

function transfer({ run, operation, options, place }: Transfer, source: Arg, destination: Arg): void {
  const name = `aws s3 ${operation}`;
  const many = operation === 'sync' || options.has('recursive');
  const destroys = options.has('delete');
  // Within one bucket, a pattern for one side can match keys of the other.
  const within = isRemote(source) && isRemote(destination) && place(source).bucket === place(destination).bucket;
  const filters = within ? undefined : filtersOf(options);

  if (isRemote(destination)) {
    const { key } = place(destination);
    const namesIn = many && !destroys && !isRemote(source) ? settledFolder(run, source) : undefined;
    const single = key === '' || (isLiteral(key) && key.endsWith('/')) ? inFolder(key, source) : key;
    saveBucket(run, place(destination), many ? below(key, { filters, namesIn }) : oneObject(single), {
      name,
      destroys,
    });
  } else if (many) run.change(destination, { recursive: true, follow: true, destroys });
  else if (destination !== '-') {
    const kind = endsInSlash(destination) ? 'folder' : run.kindOf(destination);
    if (kind === 'folder' || kind === undefined) run.change(inside(destination, baseName(source)));
    if (kind !== 'folder') run.change(destination, { follow: true });
  }

  if (operation !== 'mv') return;
  if (!isRemote(source)) {
    run.change(source, { recursive: many, follow: many, destroys: true });
    return;
  }
  const from = place(source);
  const region = options.value('sourceRegion');
  const connection = from.connection && isLiteral(region) ? { ...from.connection, region } : from.connection;
  const stake = many ? below(from.key, { filters }) : oneObject(from.key);
  saveBucket(run, { ...from, connection }, stake, { name, destroys: true });
}

function isRemote(path: Arg): boolean {
  return prefixOf(path).startsWith(SCHEME);
}

/** A source whose text is not known is taken for a file: it is only read, or else `mv` makes it a gap. */
function sidesAreKnown(source: Arg, destination: Arg): boolean {
  const mayBeRemote = !isLiteral(destination) && SCHEME.startsWith(prefixOf(destination).slice(0, SCHEME.length));
  return isRemote(destination) || (isRemote(source) && !mayBeRemote);
}

/** `undefined` where they narrow nothing, or cannot be relied on to. */
function filtersOf({ given }: Given): Range['filters'] {
  const filters = given.filter(({ name }) => name === 'include' || name === 'exclude');
  const plain = filters.flatMap(({ name, value }) =>
    isLiteral(value) && !/^\/|[[\\]/.test(value) ? [{ include: name === 'include', pattern: value }] : [],
  );
  return plain.length > 0 && plain.length === filters.length ? plain : undefined;
}
